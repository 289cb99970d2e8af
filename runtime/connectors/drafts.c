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

bool rt_drafts_open(RtDrafts *drafts, RtIo *io, const char *table_path)
{
    *drafts = (RtDrafts){io, table_path, .folder = -1, .file = -1};
    if (rt_is_glob(
            table_path)) /* a folder of that name would hide from readers all that it matches */
        return rt_io_fail(io,
                          "cannot insert into %s: it is a glob, and a table is written to one "
                          "folder; if that is its very name, make it first",
                          table_path);
    if (!rt_folder_make(io, table_path) ||
        !rt_folder_path(io, table_path, ".draft-XXXXXX", drafts->path))
        return false;
    if (!mkdtemp(drafts->path))
        return cannot_write(drafts);
    drafts->folder = open(drafts->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (drafts->folder >= 0)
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
    return turn_to(drafts, draft, is_new ? O_CREAT | O_EXCL : 0) &&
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

void rt_drafts_close(RtDrafts *drafts)
{
    if (drafts->file >= 0)
        close(drafts->file);
    rt_drafts_remove(drafts);
    if (drafts->folder >= 0)
        close(drafts->folder);
}
