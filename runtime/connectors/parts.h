/* A table's part files, committed in two phases. A part is *sealed* once it has all its bytes.
 * Preparing puts the sealed parts on the disk, still hidden; publishing gives them their names.
 * Parts are numbered within a folder, so that name order is the order in which they were added. */
#pragma once

#include "runtime/connectors/drafts.h"
#include "runtime/core/buffer.h"

/* A folder that gains parts. */
typedef struct {
    const char *path;
    uint64_t last_part; /* the highest number known to be taken; 0 before any is looked for */
} RtPartFolder;

typedef struct {
    RtDrafts drafts;
    const char *extension;
    RtBuffer sealed;
} RtParts;

/* The parts can be closed even if this fails. */
bool rt_parts_open(RtParts *parts, RtIo *io, const char *table_path, const char *extension);

/* Borrows the folder, which is made only when a part is published in it. */
bool rt_parts_seal(RtParts *parts, uint64_t draft, RtPartFolder *folder);

/* Has an empty file published after the parts sealed so far, unless it is there already. */
bool rt_parts_mark(RtParts *parts, const char *name, RtPartFolder *folder);

bool rt_parts_prepare(RtParts *parts);

/* If this fails, none is left published. */
bool rt_parts_publish(RtParts *parts);

/* One of these two follows: the first takes the published parts back, the second lets them be. */
void rt_parts_withdraw(RtParts *parts);
void rt_parts_settle(RtParts *parts);

/* Removes all that is not published. */
void rt_parts_close(RtParts *parts);
