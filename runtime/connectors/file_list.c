#include "runtime/connectors/file_list.h"

#include <errno.h>
#include <fts.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/connectors/filesystem.h"
#include "runtime/connectors/globs.h"

typedef struct {
    RtFileList *list;
    RtIo *io;
    const char *path;
    bool is_watched; /* so files may come and go meanwhile */
    bool has_match;
    RtFileList links; /* still to be followed */
    void *folders;    /* a search tree of those that have been entered */
} Lister;

int rt_compare_paths(const void *a, const void *b)
{
    return strcmp(((const RtListedFile *)a)->path, ((const RtListedFile *)b)->path);
}

static void sort(RtFileList *list)
{
    if (list->count)
        qsort(list->files, list->count, sizeof *list->files, rt_compare_paths);
}

static bool add_entry(RtIo *io, RtFileList *list, const FTSENT *entry)
{
    if (list->count == list->capacity) {
        size_t capacity = 2 * list->capacity + 1;
        RtListedFile *files = reallocarray(list->files, capacity, sizeof *files);
        if (!files)
            return rt_io_no_memory(io);
        *list = (RtFileList){files, list->count, capacity};
    }
    char *path = strdup(entry->fts_path);
    if (!path)
        return rt_io_no_memory(io);
    list->files[list->count++] = (RtListedFile){path, (uint64_t)entry->fts_statp->st_size,
                                                rt_milliseconds_of(entry->fts_statp->st_mtim)};
    return true;
}

/* ---- Walking ---- */

typedef struct {
    uint64_t device, inode;
} FolderId;

static int compare_ids(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(FolderId));
}

/* A link to a neighbour, such as `latest`, must not double its rows. */
static bool enter_once(Lister *lister, FTS *walk, FTSENT *folder)
{
    FolderId id = {folder->fts_statp->st_dev, folder->fts_statp->st_ino};
    if (tfind(&id, &lister->folders, compare_ids))
        return fts_set(walk, folder, FTS_SKIP) == 0;
    FolderId *kept = malloc(sizeof id);
    if (kept && tsearch(memcpy(kept, &id, sizeof id), &lister->folders, compare_ids))
        return true;
    free(kept);
    return rt_io_no_memory(lister->io);
}

static bool may_be_missed(const Lister *lister, const char *path)
{
    return (errno == ENOENT && lister->is_watched && strcmp(path, lister->path) != 0) ||
           rt_io_cannot(lister->io, "read", path);
}

static bool visit(Lister *lister, FTS *walk, FTSENT *entry)
{
    if (entry->fts_level > FTS_ROOTLEVEL && strchr("._", entry->fts_name[0]))
        return fts_set(walk, entry, FTS_SKIP) == 0;
    switch (entry->fts_info) {
    case FTS_F: return add_entry(lister->io, lister->list, entry);
    case FTS_SL: return add_entry(lister->io, &lister->links, entry);
    case FTS_D: return enter_once(lister, walk, entry);
    case FTS_DP:
    case FTS_DC: return true;
    case FTS_DEFAULT:
        return rt_io_fail(lister->io,
                          "cannot read %s: a pipe or a device must be a table's only file",
                          entry->fts_path);
    case FTS_SLNONE: /* fts does not say why it leads nowhere */
        return access(entry->fts_path, F_OK) == 0 || may_be_missed(lister, entry->fts_path);
    default: errno = entry->fts_errno; return may_be_missed(lister, entry->fts_path);
    }
}

static bool walk_tree(Lister *lister, const char *root, int options)
{
    FTS *walk =
        fts_open((char *[]){(char *)root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | options, NULL);
    if (!walk)
        return rt_io_cannot(lister->io, "list", root);
    bool listed = true;
    for (FTSENT *entry; listed && (errno = 0, entry = fts_read(walk));)
        listed = visit(lister, walk, entry);
    listed = listed && (!errno || rt_io_cannot(lister->io, "list", root));
    fts_close(walk);
    return listed;
}

static bool add_tree(void *user, const char *root)
{
    Lister *lister = user;
    lister->has_match = true;
    return walk_tree(lister, root, 0);
}

/* Links come last, so that a folder goes by its own name, which may be a partition's. */
static bool follow_links(Lister *lister)
{
    bool listed = true;
    while (listed && lister->links.count) {
        RtFileList links = lister->links;
        lister->links = (RtFileList){0};
        sort(&links);
        for (size_t i = 0; listed && i < links.count; i++)
            listed = walk_tree(lister, links.files[i].path, FTS_COMFOLLOW);
        rt_file_list_free(&links);
    }
    return listed;
}

static bool add_all(Lister *lister)
{
    const char *path = lister->path;
    if (!(rt_is_glob(path) ? rt_glob(lister->io, path, add_tree, lister) : add_tree(lister, path)))
        return false;
    if (!lister->has_match && !lister->is_watched)
        return rt_io_fail(lister->io, "no file matches %s", path);
    return follow_links(lister);
}

/* ---- Lists ---- */

bool rt_file_list_keep(RtFileList *list, RtFileJudge *judge, void *user)
{
    size_t kept = 0;
    bool judged = true;
    for (size_t i = 0; i < list->count; i++) {
        bool keeps = false;
        judged = judged && judge(user, &list->files[i], &keeps);
        if (keeps)
            list->files[kept++] = list->files[i];
        else
            free(list->files[i].path);
    }
    list->count = kept;
    return judged;
}

/* A glob can find a file twice. */
static bool differs_from_last(void *user, const RtListedFile *file, bool *keeps)
{
    const char **last = (const char **)user;
    *keeps = strcmp(*last, file->path) != 0;
    *last = *keeps ? file->path : *last;
    return true;
}

bool rt_path_names_many(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 &&
           (rt_is_glob(path) || (stat(path, &status) == 0 && S_ISDIR(status.st_mode)));
}

bool rt_file_list(RtFileList *list, RtIo *io, const weir_table *table)
{
    const char *pattern = rt_option_text(table, RT_PATTERN_OPTION);
    Lister lister = {list, io, rt_local_path(table, "path"),
                     rt_option_text(table, RT_MONITOR_OPTION)};
    *list = (RtFileList){0};
    bool listed = add_all(&lister);
    rt_file_list_free(&lister.links);
    tdestroy(lister.folders, free);
    if (!listed)
        return false;
    sort(list);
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
