#include "runtime/connectors/part_commit.h"

#include <stdio.h>
#include <stdlib.h>

#include "runtime/connectors/bookmarks.h"
#include "runtime/connectors/file_list.h"
#include "runtime/connectors/filesystem.h"
#include "runtime/connectors/folder.h"

#define PARTS "parts"
#define DRAFT "draft"
#define SUCCESS "success file"

typedef struct {
    RtCommit base;
    RtParts parts;
    bool is_applied;
} Commit;

static bool secure(RtCommit *base, RtIo *io)
{
    RtParts *parts = &((Commit *)base)->parts;
    parts->drafts.io = io;
    return rt_parts_prepare(parts) && rt_drafts_sync_names(&parts->drafts);
}

static bool apply(RtCommit *base, RtIo *io)
{
    Commit *commit = (Commit *)base;
    commit->parts.drafts.io = io;
    return commit->is_applied = rt_parts_publish(&commit->parts);
}

static void close_commit(RtCommit *base, bool may_be_stored)
{
    Commit *commit = (Commit *)base;
    if (may_be_stored && !commit->is_applied)
        rt_drafts_leave(&commit->parts.drafts);
    rt_parts_close(&commit->parts);
    free(commit);
}

/* ---- Bookmarks: the folder of drafts, and then each file that is to appear ---- */

const char *rt_partition_name(const RtParts *parts, const RtPartFolder *folder)
{
    const char *name = folder->path + strlen(parts->drafts.table_path);
    return name + (*name == '/');
}

static void mark_file(const RtParts *parts, const RtSealed *sealed, RtBuffer *bookmarks)
{
    const char *partition = rt_partition_name(parts, sealed->folder);
    char name[PATH_MAX + NAME_MAX];
    snprintf(name, sizeof name, "%s%s%s%s", partition, *partition ? "/" : "",
             sealed->mark ? "" : "*.", sealed->mark ? sealed->mark : parts->extension);
    RtFact fact = sealed->mark ? (RtFact){SUCCESS, true} : (RtFact){DRAFT, (int64_t)sealed->draft};
    rt_add_bookmark(bookmarks, name, (RtFact[]){fact, {0}});
}

bool rt_parts_hand_over(RtParts *parts, RtBuffer *bookmarks, RtCommit **commit)
{
    RtIo *io = parts->drafts.io;
    size_t count = rt_parts_count(parts);
    if (!count)
        return true;
    char *path = rt_drafts_make(&parts->drafts) ? rt_absolute_path(io, parts->drafts.path) : NULL;
    Commit *taker = path ? rt_io_allocate(io, sizeof *taker) : NULL;
    if (taker) {
        rt_add_bookmark(bookmarks, path, (RtFact[]){{PARTS, (int64_t)count}, {0}});
        for (size_t i = 0; i < count; i++)
            mark_file(parts, rt_parts_at(parts, i), bookmarks);
        *taker = (Commit){{secure, apply, close_commit}, *parts};
        *parts = rt_no_parts(io, parts->drafts.table_path, parts->extension);
        *commit = &taker->base;
    }
    free(path);
    return taker;
}

/* ---- In a later run ---- */

static bool publish_again(RtParts *parts, const RtBookmark *file)
{
    RtIo *io = parts->drafts.io;
    char path[PATH_MAX];
    if (!rt_folder_path(io, parts->drafts.table_path, file->name, path))
        return false;
    char *name = strrchr(path, '/');
    *name++ = '\0';
    RtPartFolder folder = {strchr(file->name, '/') ? path : parts->drafts.table_path};
    uint64_t draft = (uint64_t)rt_bookmark_fact(file, DRAFT, 0);
    if (draft && rt_draft_has_moved(&parts->drafts, draft, folder.path))
        return true;
    parts->extension = name + strspn(name, "*.");
    rt_parts_settle(parts);
    return (draft ? rt_parts_seal(parts, draft, &folder) : rt_parts_mark(parts, name, &folder)) &&
           rt_parts_name(parts);
}

/* Sets *is_found if the drafts are in that table. An earlier run may have ended between naming a
 * part and syncing its folder, so all is synced before they go. */
static bool settle_in(RtIo *io, const char *table_path, const char *drafts, RtWire files,
                      bool *is_found)
{
    RtParts parts = rt_no_parts(io, table_path, NULL);
    bool is_settled = rt_drafts_reopen(&parts.drafts, drafts, is_found);
    for (RtBookmark file; is_settled && *is_found && rt_next_bookmark(&files, &file);)
        if (rt_bookmark_fact(&file, DRAFT, 0) || rt_bookmark_fact(&file, SUCCESS, false))
            is_settled = publish_again(&parts, &file);
    is_settled = is_settled && (!*is_found || rt_drafts_sync_all(&parts.drafts));
    if (!is_settled)
        rt_drafts_leave(&parts.drafts);
    rt_parts_close(&parts);
    return is_settled;
}

/* The table may have been moved with its drafts, or given a new path without them. */
bool rt_file_sink_settle(RtIo *io, const weir_table *table, RtSpan bookmarks)
{
    RtWire rest = rt_wire_of(bookmarks);
    RtBookmark first;
    if (!rt_next_bookmark(&rest, &first) || !rt_bookmark_fact(&first, PARTS, 0))
        return true;
    const char *drafts = basename(first.name);
    char old_path[PATH_MAX];
    snprintf(old_path, sizeof old_path, "%.*s", (int)(drafts - first.name), first.name);
    bool is_found = false;
    return (!table || settle_in(io, rt_local_path(table, "path"), drafts, rest, &is_found)) &&
           (is_found || !*old_path || settle_in(io, old_path, drafts, rest, &is_found));
}
