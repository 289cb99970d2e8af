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

/* With no folder yet. They can be closed whatever fails. */
static inline RtDrafts rt_no_drafts(RtIo *io, const char *table_path)
{
    return (RtDrafts){io, table_path, .folder = -1, .file = -1};
}

/* Makes the table's folder. With checkpoints, it removes all of the job's drafts from that, and so
 * leaves the making of its own until the job's other sinks have opened too. */
bool rt_drafts_open(RtDrafts *drafts);

/* Makes their folder, unless they have one. */
bool rt_drafts_make(RtDrafts *drafts);

/* Takes up an earlier run's folder, if the table has it. */
bool rt_drafts_reopen(RtDrafts *drafts, const char *name, bool *is_found);

/* Adds to a draft. With `is_new` it creates it first. */
bool rt_draft_append(RtDrafts *drafts, uint64_t draft, bool is_new, RtBytes bytes);

/* Puts one draft on the disk; or all, with every name that the table has gained. */
bool rt_draft_sync(RtDrafts *drafts, uint64_t draft);
bool rt_drafts_sync_all(RtDrafts *drafts);

/* Puts their names on the disk, and their folder's. */
bool rt_drafts_sync_names(RtDrafts *drafts);

/* Moves a draft to a path, unless something is there: then it sets *taken and succeeds. */
bool rt_draft_move(RtDrafts *drafts, uint64_t draft, const char *path, bool *taken);
bool rt_draft_has_moved(const RtDrafts *drafts, uint64_t draft, const char *folder);

/* Removes them all, with their folder. A signal handler may call this. */
void rt_drafts_remove(const RtDrafts *drafts);

/* Lets go of them, so that they stay for a later run. */
void rt_drafts_leave(RtDrafts *drafts);

/* Removes them too. */
void rt_drafts_close(RtDrafts *drafts);
