#include "runtime/job/spill/private_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/connectors/folder.h"

#define PREFIX "weir-rocksdb-"

static int open_locked(int parent, const char *name, int waiting)
{
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (folder < 0 || (fstat(folder, &status) == 0 && status.st_uid == geteuid() &&
                       flock(folder, LOCK_EX | waiting) == 0))
        return folder;
    close(folder);
    return -1;
}

/* Says whether there were any. A signal handler may call this, so it has no DIR. */
static bool remove_files(int folder)
{
    _Alignas(struct dirent64) char entries[4096];
    bool any = false;
    for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;)
        for (char *at = entries; at < entries + size; at += ((struct dirent64 *)at)->d_reclen)
            any |= unlinkat(folder, ((struct dirent64 *)at)->d_name, 0) == 0;
    return any;
}

static void remove_own(const void *context)
{
    const RtPrivateFolder *folder = context;
    remove_files(folder->descriptor);
    rmdir(folder->path);
}

bool rt_private_folder_open(RtPrivateFolder *folder, RtIo *io, const char *parent)
{
    if (!rt_folder_make(io, parent) || !rt_folder_path(io, parent, PREFIX "XXXXXX", folder->path))
        return false;
    folder->descriptor = mkdtemp(folder->path) ? open_locked(AT_FDCWD, folder->path, 0) : -1;
    if (folder->descriptor < 0)
        return rt_io_cannot(io, "spill to", parent);
    folder->will = (RtLastWill){remove_own, folder};
    rt_set_scratch_will(&folder->will);
    return true;
}

void rt_private_folder_close(RtPrivateFolder *folder)
{
    if (!folder->will.carry_out)
        return;
    rt_set_scratch_will(NULL);
    remove_own(folder);
    close(folder->descriptor);
}

/* One that is empty may be about to be locked. */
void rt_remove_abandoned_folders(const char *parent)
{
    DIR *list = opendir(parent);
    int above = list ? dirfd(list) : -1;
    for (const struct dirent *entry; above >= 0 && (entry = readdir(list));) {
        int folder = fnmatch(PREFIX "??????", entry->d_name, 0) == 0
                         ? open_locked(above, entry->d_name, LOCK_NB)
                         : -1;
        if (folder < 0)
            continue;
        if (remove_files(folder))
            unlinkat(above, entry->d_name, AT_REMOVEDIR);
        close(folder);
    }
    if (list)
        closedir(list);
}
