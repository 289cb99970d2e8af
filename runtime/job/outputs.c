#include "runtime/job/outputs.h"

#include <stdlib.h>
#include <unistd.h>

#include "runtime/connectors/connector.h"
#include "runtime/connectors/stream.h"
#include "runtime/job/final_table.h"
#include "runtime/job/signals.h"
#include "runtime/job/table.h"

static bool comes_as_final_table(const weir_program *program)
{
    for (const RtNodeSpec *node = program->nodes; node < program->nodes + program->node_count;
         node++)
        if (node->role == RT_OUTPUT)
            return node->takes_final_rows;
    return false;
}

static RtSink *open_result(RtOutputs *outputs, RtIo *io, const weir_program *program,
                           const RtJobFlags *flags, bool live)
{
    const weir_table *table = weir_output(program, outputs->count);
    static const RtEncoderKind *const kinds[] = {
        [RT_PRINT_TABLE] = &rt_table_encoder,
        [RT_PRINT_CSV] = &rt_csv_result_encoder,
        [RT_PRINT_JSON] = &rt_json_encoder,
    };
    bool changelog = flags->changelog || (table->updating && live);
    RtSink *sink =
        rt_stream_open(io, STDOUT_FILENO, "standard output",
                       rt_encoder_open(&io->memory, kinds[flags->format], table, changelog));
    outputs->wants_final_table = !changelog;
    return table->updating && !changelog && !comes_as_final_table(program)
               ? rt_final_table_open(io, table, sink)
               : sink;
}

bool rt_outputs_open(RtOutputs *outputs, RtIo *io, const weir_program *program,
                     const RtJobFlags *flags, bool live)
{
    *outputs = (RtOutputs){
        (RtSink **)rt_io_allocate(io, program->output_count * sizeof(RtSink *)),
        (const char **)rt_io_allocate(io, (program->output_count + 1) * sizeof(char *))};
    if (!outputs->sinks || !outputs->drafts)
        return false;
    rt_remove_if_interrupted(outputs->drafts);
    const char **draft = outputs->drafts;
    for (const weir_table *table; (table = weir_output(program, outputs->count));) {
        RtSink *sink = table->name ? rt_connector_of(table)->open_sink(io, table)
                                   : open_result(outputs, io, program, flags, live);
        if (!sink)
            return false;
        outputs->sinks[outputs->count++] = sink;
        if (sink->draft_path)
            *draft++ = sink->draft_path;
    }
    return true;
}

bool rt_outputs_flush(RtOutputs *outputs)
{
    bool flushed = true;
    for (uint32_t i = 0; i < outputs->count; i++)
        flushed &= outputs->sinks[i]->kind->flush(outputs->sinks[i]);
    return flushed;
}

/* The run fails if one cannot be published, so running it again must not double the others. */
static bool publish(RtOutputs *outputs)
{
    RtSink **sinks = outputs->sinks;
    uint32_t done = 0;
    while (done < outputs->count &&
           (!sinks[done]->kind->publish || sinks[done]->kind->publish(sinks[done])))
        done++;
    if (done == outputs->count)
        return true;
    while (done-- > 0)
        if (sinks[done]->kind->withdraw)
            sinks[done]->kind->withdraw(sinks[done]);
    return false;
}

bool rt_outputs_commit(RtOutputs *outputs)
{
    for (uint32_t i = 0; i < outputs->count; i++)
        if (!outputs->sinks[i]->kind->finish(outputs->sinks[i]))
            return false;
    sigset_t before = rt_defer_interruptions();
    bool published = publish(outputs);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return published;
}

void rt_outputs_close(RtOutputs *outputs)
{
    rt_remove_if_interrupted(NULL);
    for (uint32_t i = 0; i < outputs->count; i++)
        outputs->sinks[i]->kind->close(outputs->sinks[i]);
    free((void *)outputs->sinks);
    free((void *)outputs->drafts);
}
