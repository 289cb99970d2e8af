#include "runtime/connectors/drafts.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/connectors/folder.h"
#include "runtime/connectors/globs.h"

#define PREFIX ".draft-"

typedef struct {
    char text[sizeof "18446744073709551615"];
} Name;

static Name name_of(uint64_t draft)
{
    Name name;
    snprintf(name.text, sizeof name.text, "%" PRIu64, draft);
    return name;
}

static bool cannot_write(RtDrafts *drafts)
{
    return rt_io_cannot(drafts->io, "write to", drafts->table_path);
}

/* What the names of a job's folders begin with. */
typedef struct {
    char text[sizeof PREFIX "0123456789abcdef-"];
} Prefix;

static Prefix prefix_of(uint64_t job)
{
    Prefix prefix = {PREFIX};
    if (job)
        snprintf(prefix.text, sizeof prefix.text, PREFIX "%016" PRIx64 "-", job);
    return prefix;
}

static bool open_folder(RtDrafts *drafts)
{
    drafts->folder = open(drafts->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return drafts->folder >= 0;
}

bool rt_drafts_reopen(RtDrafts *drafts, const char *name, bool *is_found)
{
    *is_found = false;
    if (strncmp(name, PREFIX, strlen(PREFIX)) != 0)
        return true;
    if (!rt_folder_path(drafts->io, drafts->table_path, name, drafts->path))
        return false;
    *is_found = open_folder(drafts);
    return *is_found || errno == ENOENT || rt_io_cannot(drafts->io, "open", drafts->path);
}

static bool remove_leftovers(RtIo *io, const char *table_path)
{
    DIR *listing = opendir(table_path);
    if (!listing)
        return rt_io_cannot(io, "list", table_path);
    Prefix prefix = prefix_of(io->job);
    bool are_removed = true;
    for (const struct dirent *entry; are_removed && (entry = readdir(listing));) {
        if (strncmp(entry->d_name, prefix.text, strlen(prefix.text)) != 0)
            continue;
        RtDrafts leftovers = rt_no_drafts(io, table_path);
        are_removed = rt_drafts_reopen(&leftovers, entry->d_name, &(bool){0});
        rt_drafts_close(&leftovers);
    }
    closedir(listing);
    return are_removed;
}

bool rt_drafts_open(RtDrafts *drafts)
{
    RtIo *io = drafts->io;
    const char *path = drafts->table_path;
    if (rt_is_glob(path)) /* a folder of that name would hide from readers all that it matches */
        return rt_io_fail(io,
                          "cannot insert into %s: it is a glob, and a table is written to one "
                          "folder; if that is its very name, make it first",
                          path);
    return rt_folder_make(io, path) &&
           (io->job ? remove_leftovers(io, path) : rt_drafts_make(drafts));
}

bool rt_drafts_make(RtDrafts *drafts)
{
    if (drafts->folder >= 0)
        return true;
    char name[sizeof(Prefix) + sizeof "XXXXXX"];
    snprintf(name, sizeof name, "%sXXXXXX", prefix_of(drafts->io->job).text);
    if (!rt_folder_path(drafts->io, drafts->table_path, name, drafts->path))
        return false;
    if (!mkdtemp(drafts->path))
        return cannot_write(drafts);
    if (open_folder(drafts))
        return true;
    cannot_write(drafts);
    rmdir(drafts->path);
    return false;
}

/* Over a network, it may be only here that a full disk shows. */
static bool close_file(RtDrafts *drafts)
{
    int file = drafts->file;
    drafts->file = -1;
    return file < 0 || close(file) == 0 || cannot_write(drafts);
}

static bool turn_to(RtDrafts *drafts, uint64_t draft, int creation)
{
    if (drafts->file >= 0 && drafts->open_draft == draft)
        return true;
    if (!close_file(drafts))
        return false;
    drafts->open_draft = draft;
    drafts->file = openat(drafts->folder, name_of(draft).text,
                          O_WRONLY | O_APPEND | O_CLOEXEC | creation, DEFFILEMODE);
    if (drafts->file < 0)
        cannot_write(drafts);
    return drafts->file >= 0;
}

bool rt_draft_append(RtDrafts *drafts, uint64_t draft, bool is_new, RtBytes bytes)
{
    return rt_drafts_make(drafts) && turn_to(drafts, draft, is_new ? O_CREAT | O_EXCL : 0) &&
           rt_io_write(drafts->io, drafts->file, drafts->table_path, bytes);
}

bool rt_draft_sync(RtDrafts *drafts, uint64_t draft)
{
    return turn_to(drafts, draft, 0) && (fsync(drafts->file) == 0 || cannot_write(drafts)) &&
           close_file(drafts);
}

bool rt_drafts_sync_all(RtDrafts *drafts)
{
    return close_file(drafts) && (syncfs(drafts->folder) == 0 || cannot_write(drafts));
}

bool rt_drafts_sync_names(RtDrafts *drafts)
{
    return (fsync(drafts->folder) == 0 || cannot_write(drafts)) &&
           rt_folder_sync(drafts->io, drafts->table_path);
}

/* FAT has no links, and NFS no rename that refuses to replace. */
static bool move(int folder, const char *name, const char *path)
{
    if (renameat2(folder, name, AT_FDCWD, path, RENAME_NOREPLACE) == 0)
        return true;
    if ((errno != EINVAL && errno != ENOSYS) || linkat(folder, name, AT_FDCWD, path, 0) != 0)
        return false;
    unlinkat(folder, name, 0);
    return true;
}

bool rt_draft_move(RtDrafts *drafts, uint64_t draft, const char *path, bool *taken)
{
    *taken = !move(drafts->folder, name_of(draft).text, path);
    return !*taken || errno == EEXIST || rt_io_cannot(drafts->io, "create", path);
}

/* A run may have ended between the link and the unlink. A backup makes links too, so the second
 * name must be in the part's own folder. */
bool rt_draft_has_moved(const RtDrafts *drafts, uint64_t draft, const char *folder)
{
    struct stat status;
    if (fstatat(drafts->folder, name_of(draft).text, &status, 0) != 0)
        return errno == ENOENT;
    DIR *listing = status.st_nlink > 1 ? opendir(folder) : NULL;
    if (!listing)
        return false;
    const struct dirent *entry;
    while ((entry = readdir(listing)) && entry->d_ino != status.st_ino) {
    }
    closedir(listing);
    return entry;
}

/* Not readdir, which allocates. */
void rt_drafts_remove(const RtDrafts *drafts)
{
    if (drafts->folder < 0)
        return;
    alignas(struct dirent64) char entries[4096];
    lseek(drafts->folder, 0, SEEK_SET);
    for (ssize_t size; (size = getdents64(drafts->folder, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            unlinkat(drafts->folder, entry->d_name, 0);
            at += entry->d_reclen;
        }
    }
    rmdir(drafts->path);
}

void rt_drafts_leave(RtDrafts *drafts)
{
    if (drafts->file >= 0)
        close(drafts->file);
    if (drafts->folder >= 0)
        close(drafts->folder);
    drafts->file = drafts->folder = -1;
}

void rt_drafts_close(RtDrafts *drafts)
{
    if (drafts->file >= 0) /* NFS keeps a name for a file that is open */
        close(drafts->file);
    drafts->file = -1;
    rt_drafts_remove(drafts);
    rt_drafts_leave(drafts);
}
