#include "runtime/connectors/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && entry->d_name[0] != '_';
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

bool rt_folder_list(RtIo *io, const char *folder, RtListing *listing)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_visible, by_name);
    *listing = count < 0 ? (RtListing){0} : (RtListing){entries, count};
    return count >= 0 || rt_io_cannot(io, "list", folder);
}

void rt_listing_free(RtListing *listing)
{
    for (int i = 0; i < listing->count; i++)
        free(listing->entries[i]);
    free((void *)listing->entries);
}

bool rt_folder_path(RtIo *io, const char *folder, const char *name, char path[PATH_MAX])
{
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    return snprintf(path, PATH_MAX, "%s%s%s", folder, slash, name) < PATH_MAX ||
           rt_io_fail(io, "the path is too long: %s", folder);
}

bool rt_folder_make(RtIo *io, const char *folder)
{
    char path[PATH_MAX];
    if (!rt_folder_path(io, folder, "", path))
        return false;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, ACCESSPERMS) != 0 && errno != EEXIST)
            return rt_io_cannot(io, "make the folder", path);
        *slash = '/';
    }
    struct stat status;
    if (stat(folder, &status) != 0)
        return rt_io_cannot(io, "make the folder", folder);
    return S_ISDIR(status.st_mode) || rt_io_fail(io,
                                                 "cannot insert into %s: it is a file, and the "
                                                 "path of a table that is written must be a folder",
                                                 folder);
}

bool rt_folder_sync(RtIo *io, const char *folder)
{
    int file = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (file < 0)
        return rt_io_cannot(io, "open", folder);
    bool synced = fsync(file) == 0 || rt_io_cannot(io, "write to", folder);
    close(file);
    return synced;
}
