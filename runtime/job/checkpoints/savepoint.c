#include "runtime/job/checkpoints/savepoint.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/connectors/folder.h"
#include "runtime/core/query.h"
#include "runtime/job/checkpoints/barrier.h"
#include "runtime/job/report.h"

static bool fill(RtIo *io, const char *folder, RtManifest *manifest, weir_query *query)
{
    char path[PATH_MAX];
    RtNewFile state;
    if (!rt_state_path(io, folder, manifest->number, path) || !rt_new_file_open(&state, io, path))
        return false;
    bool is_written = !weir_snapshot(query, &(weir_snapshot_options){rt_new_file_write, &state}) ||
                      rt_io_fail(io, "%s", weir_message(query));
    manifest->state_checksum = query->snapshot.writer.checksum;
    if (rt_new_file_finish(&state, io) && is_written && rt_store_put(io, folder, manifest, false))
        return true;
    unlink(path);
    return false;
}

/* Names sort by time. The folder is hidden until it is whole. */
bool rt_savepoint_write(RtIo *io, const RtRecovery *recovery, const RtJobInputs *inputs,
                        weir_query *query)
{
    const char *parent = recovery->settings.savepoint_folder;
    RtManifest manifest = {io->job,
                           .number = 1,
                           .statement = recovery->statement,
                           .taken_at = rt_epoch_milliseconds(),
                           .first_layer = 1,
                           .tables = {&io->memory}};
    char time[32], name[64], hidden[PATH_MAX], path[PATH_MAX];
    strftime(time, sizeof time, "%Y%m%d-%H%M%S",
             gmtime_r(&(time_t){manifest.taken_at / 1000}, &(struct tm){0}));
    snprintf(name, sizeof name, ".savepoint-%s.%03d-XXXXXX", time, (int)(manifest.taken_at % 1000));
    if (!rt_folder_make(io, parent) || !rt_folder_path(io, parent, name, hidden))
        return false;
    if (!mkdtemp(hidden))
        return rt_io_cannot(io, "write a savepoint in", parent);
    bool is_saved = rt_mark_inputs(&manifest, io, inputs) && fill(io, hidden, &manifest, query) &&
                    rt_folder_path(io, parent, strrchr(hidden, '/') + 2, path) &&
                    (rename(hidden, path) == 0 || rt_io_cannot(io, "create", path)) &&
                    rt_folder_sync(io, parent);
    rt_manifest_free(&manifest);
    if (is_saved)
        rt_report("savepoint: %s", path);
    else
        rmdir(hidden);
    return is_saved;
}
