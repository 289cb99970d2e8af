#include "runtime/job/checkpoints/barrier.h"

#include <stdlib.h>

/* A pipe has no place to go back to, and must not stop checkpoints for ever. */
bool rt_inputs_can_be_marked(const RtJobInputs *inputs)
{
    for (const RtJobInput *input = inputs->items; input < inputs->items + inputs->count; input++)
        if (!input->source->kind->mark && !input->source->live && !input->finished &&
            input->rows_read)
            return false;
    return true;
}

bool rt_mark_inputs(RtManifest *manifest, RtIo *io, const RtJobInputs *inputs)
{
    RtBuffer bookmarks = {&io->memory};
    bool marked = true;
    for (uint32_t i = 0; marked && i < inputs->count; i++) {
        const RtJobInput *input = &inputs->items[i];
        RtSource *source = input->source;
        bookmarks.size = 0;
        marked = !source->kind->mark ||
                 source->kind->mark(source, input->batch.rows - input->fed, &bookmarks);
        rt_manifest_add_table(manifest, RT_OF_SOURCE, input->table, &bookmarks);
    }
    rt_buffer_free(&bookmarks);
    return marked;
}

static bool prepare(RtSink *sink, const RtManifest *manifest, RtBuffer *bookmarks,
                    RtCommit **commit)
{
    const RtSinkKind *kind = sink->kind;
    if (kind->prepare)
        return kind->prepare(sink, manifest->number, manifest->is_finished, bookmarks, commit);
    return (manifest->is_finished ? kind->finish : kind->flush)(sink);
}

bool rt_barrier_prepare_sinks(RtBarrier *barrier, RtIo *io, const weir_program *program,
                              RtOutputs *outputs)
{
    barrier->commits = (RtCommit **)rt_io_allocate(io, (outputs->count + 1) * sizeof(RtCommit *));
    RtBuffer bookmarks = {&io->memory};
    bool prepared = barrier->commits;
    for (uint32_t i = 0; prepared && i < outputs->count; i++) {
        RtCommit *commit = NULL;
        bookmarks.size = 0;
        prepared = prepare(outputs->sinks[i], &barrier->manifest, &bookmarks, &commit);
        if (commit)
            barrier->commits[barrier->commit_count++] = commit;
        rt_manifest_add_table(&barrier->manifest,
                              commit && commit->decides ? RT_OF_DECIDING_SINK : RT_OF_SINK,
                              &program->outputs[i], &bookmarks);
    }
    rt_buffer_free(&bookmarks);
    outputs->may_lack_rows |= !prepared;
    return prepared;
}

static bool apply_commits(const RtBarrier *barrier, RtIo *io, bool deciding)
{
    for (uint32_t i = 0; i < barrier->commit_count; i++) {
        RtCommit *commit = barrier->commits[i];
        if (commit->decides == deciding && commit->apply && !commit->apply(commit, io))
            return false;
    }
    return true;
}

bool rt_barrier_commit(RtBarrier *barrier, RtIo *io)
{
    const char *folder = barrier->folder;
    bool is_pending = false;
    for (uint32_t i = 0; i < barrier->commit_count; i++) {
        RtCommit *commit = barrier->commits[i];
        is_pending |= commit->decides;
        if (commit->secure && !commit->secure(commit, io))
            return false;
    }
    if (!rt_new_file_finish(&barrier->state, io))
        return false;
    barrier->may_be_stored = folder;
    if ((folder && !rt_store_put(io, folder, &barrier->manifest, is_pending)) ||
        !apply_commits(barrier, io, true) ||
        (folder && is_pending && !rt_store_decide(io, folder, true)))
        return false;
    if (folder)
        rt_store_tidy(folder, &barrier->manifest);
    return apply_commits(barrier, io, false);
}

void rt_barrier_close(RtBarrier *barrier)
{
    for (uint32_t i = 0; i < barrier->commit_count; i++)
        barrier->commits[i]->close(barrier->commits[i], barrier->may_be_stored);
    free((void *)barrier->commits);
    rt_new_file_close(&barrier->state);
    rt_manifest_free(&barrier->manifest);
    *barrier = (RtBarrier){0};
}
