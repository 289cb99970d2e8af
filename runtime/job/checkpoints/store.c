#include "runtime/job/checkpoints/store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/connectors/folder.h"
#include "runtime/core/snapshot/format.h"
#include "runtime/job/checkpoints/files.h"

#define COMPLETE RT_MANIFEST_NAME
#define PENDING "checkpoint.pending"
#define UNNAMED "checkpoint.new"
#define STATE "state-"

/* The last run may have ended before a manifest's name was on the disk, and this one acts on it. */
int rt_store_lock(RtIo *io, const char *folder)
{
    if (!rt_folder_make(io, folder))
        return -1;
    int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0 && fsync(lock) == 0)
        return lock;
    if (errno == EWOULDBLOCK)
        rt_io_fail(io, "another run is using the checkpoints in %s", folder);
    rt_io_cannot(io, "lock", folder);
    if (lock >= 0)
        close(lock);
    return -1;
}

/* ---- Manifests ---- */

/* 0 for any other name. */
static uint64_t state_number(const char *name)
{
    const char *digits = name + strlen(STATE);
    bool is_state = !strncmp(name, STATE, strlen(STATE)) && !digits[strspn(digits, "0123456789")];
    return is_state ? strtoull(digits, NULL, 10) : 0;
}

static bool has_state(const char *folder)
{
    DIR *listing = opendir(folder);
    const struct dirent *entry = NULL;
    while (listing && (entry = readdir(listing)) && !state_number(entry->d_name)) {
    }
    if (listing)
        closedir(listing);
    return entry;
}

static bool read_if_there(RtIo *io, const char *folder, const char *name, RtManifest *manifest)
{
    char path[PATH_MAX];
    return rt_folder_path(io, folder, name, path) &&
           ((access(path, F_OK) != 0 && errno == ENOENT) || rt_manifest_read(io, manifest, path));
}

bool rt_store_read(RtIo *io, const char *folder, RtManifest *complete, RtManifest *pending)
{
    if (!read_if_there(io, folder, COMPLETE, complete) ||
        !read_if_there(io, folder, PENDING, pending))
        return false;
    return complete->number || !(pending->number || has_state(folder)) ||
           rt_io_fail(io, "%s/" COMPLETE " is missing, though the folder holds state", folder);
}

bool rt_store_is_undecided(RtIo *io, const char *folder)
{
    char path[PATH_MAX];
    return rt_folder_path(io, folder, PENDING, path) && access(path, F_OK) == 0;
}

static bool move(RtIo *io, const char *folder, const char *from, const char *to)
{
    char old_path[PATH_MAX], path[PATH_MAX];
    return rt_folder_path(io, folder, from, old_path) && rt_folder_path(io, folder, to, path) &&
           (rename(old_path, path) == 0 || rt_io_cannot(io, "write to", path)) &&
           rt_folder_sync(io, folder);
}

/* The first sync is for the name of its state. */
bool rt_store_put(RtIo *io, const char *folder, const RtManifest *manifest, bool is_pending)
{
    char path[PATH_MAX];
    return rt_folder_path(io, folder, UNNAMED, path) && rt_manifest_write(io, manifest, path) &&
           rt_folder_sync(io, folder) && move(io, folder, UNNAMED, is_pending ? PENDING : COMPLETE);
}

bool rt_store_decide(RtIo *io, const char *folder, bool counts)
{
    char path[PATH_MAX];
    if (counts)
        return move(io, folder, PENDING, COMPLETE);
    return rt_folder_path(io, folder, PENDING, path) &&
           (unlink(path) == 0 || rt_io_cannot(io, "remove", path)) && rt_folder_sync(io, folder);
}

/* ---- State ---- */

void rt_store_tidy(const char *folder, const RtManifest *manifest)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    int descriptor = dirfd(listing);
    for (const struct dirent *entry; descriptor >= 0 && (entry = readdir(listing));) {
        uint64_t number = state_number(entry->d_name);
        if (number &&
            (!manifest->first_layer || number < manifest->first_layer || number > manifest->number))
            unlinkat(descriptor, entry->d_name, 0);
    }
    closedir(listing);
}

bool rt_state_path(RtIo *io, const char *folder, uint64_t number, char path[PATH_MAX])
{
    char name[sizeof STATE + 20];
    snprintf(name, sizeof name, STATE "%" PRIu64, number);
    return rt_folder_path(io, folder, name, path);
}

bool rt_state_map(RtMappedState *state, RtIo *io, const char *folder, const RtManifest *manifest)
{
    state->count = 0;
    for (uint64_t number = manifest->first_layer; number && number <= manifest->number; number++) {
        char path[PATH_MAX];
        weir_bytes *layer = &state->layers[state->count];
        if (!rt_state_path(io, folder, number, path) || !rt_map_file(io, path, layer))
            return false;
        state->count++;
        RtBlockReader reader;
        const char *bytes = layer->size ? layer->bytes : "";
        const char *problem =
            rt_blocks_open_watched(&reader, &rt_snapshot_file, (RtSpan){bytes, bytes + layer->size},
                                   (RtBlockWatcher){rt_state_release_pages, state});
        if (!problem && number == manifest->number && reader.checksum != manifest->state_checksum)
            problem = "is the state of another checkpoint";
        if (problem)
            return rt_io_fail(io, "%s %s", path, problem);
    }
    return true;
}

void rt_state_release_pages(void *state)
{
    enum { LEAST_BYTES = 1 << 20 };
    const RtMappedState *own = state;
    for (const weir_bytes *layer = own->layers; layer < own->layers + own->count; layer++)
        if (layer->size >= LEAST_BYTES)
            madvise((void *)layer->bytes, layer->size, MADV_DONTNEED);
}

void rt_state_unmap(RtMappedState *state)
{
    while (state->count)
        rt_unmap_file(state->layers[--state->count]);
}
