/* The files that a sink has not yet shown. They go by number, in one hidden folder within the
 * table's. At most one is open at a time, so there can be any number of them. */
#pragma once

#include "runtime/connectors/io.h"

typedef struct {
    RtIo *io;
    const char *table_path;
    char path[PATH_MAX];
    int folder, file; /* or -1 */
    uint64_t open_draft;
} RtDrafts;

/* Makes the table's folder too. The drafts can be closed even if this fails. */
bool rt_drafts_open(RtDrafts *drafts, RtIo *io, const char *table_path);

/* Adds to a draft. With `is_new` it creates it first. */
bool rt_draft_append(RtDrafts *drafts, uint64_t draft, bool is_new, RtBytes bytes);

/* Puts one draft on the disk; or all, with every name that the table has gained. */
bool rt_draft_sync(RtDrafts *drafts, uint64_t draft);
bool rt_drafts_sync_all(RtDrafts *drafts);

/* Moves a draft to a path, unless something is there: then it sets *taken and succeeds. */
bool rt_draft_move(RtDrafts *drafts, uint64_t draft, const char *path, bool *taken);

/* Removes them all, with their folder. A signal handler may call this. */
void rt_drafts_remove(const RtDrafts *drafts);

/* Removes them too. */
void rt_drafts_close(RtDrafts *drafts);
