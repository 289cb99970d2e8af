#include "runtime/connectors/parts.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/connectors/folder.h"

#define PART_PREFIX "part-"
enum {
    PART_DIGITS = 10,
    FEW_PARTS = 32, /* more are synced sooner with their whole file system than one by one */
};

static bool add_sealed(RtParts *parts, RtSealed sealed)
{
    rt_buffer_add(&parts->sealed, &sealed, sizeof sealed);
    return !parts->sealed.failed || rt_io_no_memory(parts->drafts.io);
}

bool rt_parts_seal(RtParts *parts, uint64_t draft, RtPartFolder *folder)
{
    return add_sealed(parts, (RtSealed){folder, .draft = draft});
}

bool rt_parts_mark(RtParts *parts, const char *name, RtPartFolder *folder)
{
    return add_sealed(parts, (RtSealed){folder, name});
}

bool rt_parts_prepare(RtParts *parts)
{
    if (rt_parts_count(parts) > FEW_PARTS)
        return rt_drafts_sync_all(&parts->drafts);
    for (size_t i = 0; i < rt_parts_count(parts); i++)
        if (!rt_parts_at(parts, i)->mark &&
            !rt_draft_sync(&parts->drafts, rt_parts_at(parts, i)->draft))
            return false;
    return true;
}

/* ---- Publishing ---- */

/* 0 for a name that no part has. */
static uint64_t part_number(const char *name)
{
    if (strncmp(name, PART_PREFIX, strlen(PART_PREFIX)) != 0)
        return 0;
    const char *digits = name + strlen(PART_PREFIX);
    return strspn(digits, "0123456789") == PART_DIGITS ? strtoull(digits, NULL, 10) : 0;
}

static bool find_last_part(RtIo *io, RtPartFolder *folder)
{
    DIR *listing = opendir(folder->path);
    if (!listing)
        return rt_io_cannot(io, "list", folder->path);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        uint64_t number = part_number(entry->d_name);
        folder->last_part = number > folder->last_part ? number : folder->last_part;
    }
    closedir(listing);
    return true;
}

static bool find_path(RtParts *parts, const RtSealed *sealed, char path[PATH_MAX])
{
    char name[NAME_MAX];
    snprintf(name, sizeof name, PART_PREFIX "%0*" PRIu64 ".%s", PART_DIGITS, sealed->number,
             parts->extension);
    return rt_folder_path(parts->drafts.io, sealed->folder->path,
                          sealed->mark ? sealed->mark : name, path);
}

static bool is_partition(const RtParts *parts, const RtPartFolder *folder)
{
    return strcmp(folder->path, parts->drafts.table_path) != 0;
}

/* Another run may be adding parts too, and may have just taken a number. */
static bool publish_part(RtParts *parts, RtSealed *part)
{
    RtIo *io = parts->drafts.io;
    RtPartFolder *folder = part->folder;
    if (is_partition(parts, folder) && !rt_folder_make_unsynced(io, folder->path))
        return false;
    if (!folder->last_part && !find_last_part(io, folder))
        return false;
    for (bool taken = true; taken;) {
        char path[PATH_MAX];
        part->number = ++folder->last_part;
        if (!find_path(parts, part, path) ||
            !rt_draft_move(&parts->drafts, part->draft, path, &taken))
            return false;
    }
    return part->is_ours = true;
}

static bool publish_mark(RtParts *parts, RtSealed *mark)
{
    char path[PATH_MAX];
    if (!find_path(parts, mark, path))
        return false;
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (file < 0) /* the partition may have been removed while this waited */
        return errno == EEXIST || errno == ENOENT || rt_io_cannot(parts->drafts.io, "create", path);
    close(file);
    return mark->is_ours = true;
}

/* A partition's folder may be new, and so may each between it and the table's. */
static bool sync_folders(RtParts *parts, const RtPartFolder *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", folder->path);
    for (char *below = path + strlen(parts->drafts.table_path); *below;) {
        if (!rt_folder_sync(parts->drafts.io, path))
            return false;
        char *slash = strrchr(below, '/');
        *(slash ? slash : below) = '\0';
    }
    return true;
}

static bool sync_names(RtParts *parts)
{
    if (rt_parts_count(parts) > FEW_PARTS)
        return rt_drafts_sync_all(&parts->drafts);
    for (size_t i = 0; i < rt_parts_count(parts); i++)
        if (rt_parts_at(parts, i)->is_ours && !sync_folders(parts, rt_parts_at(parts, i)->folder))
            return false;
    return !rt_parts_count(parts) || rt_folder_sync(parts->drafts.io, parts->drafts.table_path);
}

bool rt_parts_name(RtParts *parts)
{
    bool are_named = true;
    for (size_t i = 0; are_named && i < rt_parts_count(parts); i++) {
        RtSealed *sealed = rt_parts_at(parts, i);
        are_named = sealed->mark ? publish_mark(parts, sealed) : publish_part(parts, sealed);
    }
    return are_named;
}

bool rt_parts_publish(RtParts *parts)
{
    if (rt_parts_name(parts) && sync_names(parts))
        return true;
    if (!parts->drafts.io->job) /* the run fails, so running it again must not double the rows */
        rt_parts_withdraw(parts);
    return false;
}

void rt_parts_withdraw(RtParts *parts)
{
    for (size_t i = rt_parts_count(parts); i-- > 0;) {
        char path[PATH_MAX];
        if (rt_parts_at(parts, i)->is_ours && find_path(parts, rt_parts_at(parts, i), path))
            unlink(path);
    }
    rt_parts_settle(parts);
}

void rt_parts_settle(RtParts *parts)
{
    parts->sealed.size = 0;
}

void rt_parts_close(RtParts *parts)
{
    rt_drafts_close(&parts->drafts);
    rt_buffer_free(&parts->sealed);
}
