/* A folder that holds a job's last checkpoint, or one savepoint.
 *
 *     checkpoint           the manifest, replaced by a rename once all that it names is synced
 *     checkpoint.pending   the next, while a sink's transaction has yet to decide if it counts
 *     state-N              a snapshot, or the changes since state-(N-1)
 */
#pragma once

#include "runtime/job/checkpoints/manifest.h"

#define RT_MANIFEST_NAME "checkpoint"

/* Makes it if need be, and keeps other runs out of it until the descriptor is closed. -1 on
 * failure. */
int rt_store_lock(RtIo *io, const char *folder);

/* Either is left as none if there is none. State with no manifest is an error. */
bool rt_store_read(RtIo *io, const char *folder, RtManifest *complete, RtManifest *pending);

bool rt_store_is_undecided(RtIo *io, const char *folder);

bool rt_store_put(RtIo *io, const char *folder, const RtManifest *manifest, bool is_pending);

/* Makes the pending one the complete one, or removes it. */
bool rt_store_decide(RtIo *io, const char *folder, bool counts);

/* Removes the state that the manifest does not name. */
void rt_store_tidy(const char *folder, const RtManifest *manifest);

bool rt_state_path(RtIo *io, const char *folder, uint64_t number, char path[PATH_MAX]);

/* A manifest's state. All zeros can be closed. */
typedef struct {
    weir_bytes layers[RT_MOST_LAYERS];
    size_t count;
} RtMappedState;

/* Checks each file, and names one that is damaged. */
bool rt_state_map(RtMappedState *state, RtIo *io, const char *folder, const RtManifest *manifest);
/* Lets go of the pages that have been read, which would count as the process's memory. */
void rt_state_release_pages(void *state);
void rt_state_unmap(RtMappedState *state);
