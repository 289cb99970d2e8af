#include "runtime/connectors/file_list.h"

#include <errno.h>
#include <fts.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/connectors/filesystem.h"

typedef struct {
    RtFileList *list;
    RtIo *io;
    bool is_watched; /* so files may come and go meanwhile */
} Lister;

static bool add_file(Lister *lister, const FTSENT *entry)
{
    RtFileList *list = lister->list;
    if (list->count == list->capacity) {
        size_t capacity = 2 * list->capacity + 1;
        RtListedFile *files = reallocarray(list->files, capacity, sizeof *files);
        if (!files)
            return rt_io_no_memory(lister->io);
        *list = (RtFileList){files, list->count, capacity};
    }
    char *path = strdup(entry->fts_path);
    if (!path)
        return rt_io_no_memory(lister->io);
    list->files[list->count++] = (RtListedFile){path, (uint64_t)entry->fts_statp->st_size};
    return true;
}

static bool visit(Lister *lister, FTS *walk, FTSENT *entry)
{
    if (entry->fts_level > FTS_ROOTLEVEL && strchr("._", entry->fts_name[0]))
        return fts_set(walk, entry, FTS_SKIP) == 0;
    switch (entry->fts_info) {
    case FTS_F: return add_file(lister, entry);
    case FTS_D:
    case FTS_DP:
    case FTS_DC: return true; /* a link back up leads only to files that are listed anyway */
    case FTS_DEFAULT:
        return rt_io_fail(lister->io,
                          "cannot read %s: a pipe or a device must be a table's only file",
                          entry->fts_path);
    default:
        errno = entry->fts_info == FTS_SLNONE ? ENOENT : entry->fts_errno;
        return (errno == ENOENT && lister->is_watched && entry->fts_level > FTS_ROOTLEVEL) ||
               rt_io_cannot(lister->io, "read", entry->fts_path);
    }
}

static bool add_tree(Lister *lister, const char *root)
{
    FTS *walk = fts_open((char *[]){(char *)root, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return rt_io_cannot(lister->io, "list", root);
    bool listed = true;
    for (FTSENT *entry; listed && (errno = 0, entry = fts_read(walk));)
        listed = visit(lister, walk, entry);
    listed = listed && (!errno || rt_io_cannot(lister->io, "list", root));
    fts_close(walk);
    return listed;
}

static bool is_glob(const char *path)
{
    return strpbrk(path, "*?[{") && access(path, F_OK) != 0;
}

/* glob() itself hides names that begin with a dot. */
static int count_underscored(const char *path)
{
    int count = *path == '_';
    for (; (path = strstr(path, "/_")); path++)
        count++;
    return count;
}

/* A match's neighbour that is a file, or is gone, is no reason to stop. */
static int stops_glob(const char *path, int error)
{
    (void)path;
    return error != ENOENT && error != ENOTDIR;
}

static bool add_glob(Lister *lister, const char *pattern)
{
    if (strstr(pattern, "**"))
        return rt_io_fail(lister->io,
                          "cannot read %s: weir does not support ** yet; a folder is read to any "
                          "depth, and '" RT_PATTERN_OPTION "' picks among its files",
                          pattern);
    glob_t found;
    int result = glob(pattern, GLOB_BRACE | GLOB_NOSORT, stops_glob, &found);
    if (result == GLOB_NOMATCH)
        return lister->is_watched || rt_io_fail(lister->io, "no file matches %s", pattern);
    bool listed = !result || rt_io_cannot(lister->io, "list", pattern);
    for (size_t i = 0; listed && i < found.gl_pathc; i++)
        if (count_underscored(found.gl_pathv[i]) <= count_underscored(pattern))
            listed = add_tree(lister, found.gl_pathv[i]);
    globfree(&found);
    return listed;
}

static int by_path(const void *a, const void *b)
{
    return strcmp(((const RtListedFile *)a)->path, ((const RtListedFile *)b)->path);
}

bool rt_file_list_keep(RtFileList *list, RtFileJudge *judge, void *user)
{
    size_t kept = 0;
    bool judged = true;
    for (size_t i = 0; i < list->count; i++) {
        bool keeps = false;
        judged = judged && judge(user, list->files[i].path, &keeps);
        if (keeps)
            list->files[kept++] = list->files[i];
        else
            free(list->files[i].path);
    }
    list->count = kept;
    return judged;
}

/* Alternatives in braces can find a file twice. */
static bool differs_from_last(void *user, const char *path, bool *keeps)
{
    const char **last = (const char **)user;
    *keeps = strcmp(*last, path) != 0;
    *last = *keeps ? path : *last;
    return true;
}

bool rt_path_names_many(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 &&
           (is_glob(path) || (stat(path, &status) == 0 && S_ISDIR(status.st_mode)));
}

bool rt_file_list(RtFileList *list, RtIo *io, const weir_table *table)
{
    const char *path = rt_local_path(table, "path");
    const char *pattern = rt_option_text(table, RT_PATTERN_OPTION);
    Lister lister = {list, io, rt_option_text(table, RT_MONITOR_OPTION)};
    *list = (RtFileList){0};
    if (!(is_glob(path) ? add_glob : add_tree)(&lister, path))
        return false;
    if (list->count)
        qsort(list->files, list->count, sizeof *list->files, by_path);
    rt_file_list_keep(list, differs_from_last, (void *)&(const char *){""});
    return !pattern || rt_path_filters[0]->apply(list, io, pattern);
}

void rt_file_list_free(RtFileList *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->files[i].path);
    free(list->files);
    *list = (RtFileList){0};
}

char *rt_absolute_path(RtIo *io, const char *path)
{
    char folder[PATH_MAX] = "", *absolute = NULL;
    if (*path != '/' && !getcwd(folder, sizeof folder)) {
        rt_io_cannot(io, "find", "the working directory");
        return NULL;
    }
    while (strncmp(path, "./", strlen("./")) == 0)
        path += 1 + strspn(path + 1, "/");
    if (asprintf(&absolute, "%s%s%s", folder, strlen(folder) > 1 ? "/" : "", path) >= 0)
        return absolute;
    rt_io_no_memory(io);
    return NULL;
}
