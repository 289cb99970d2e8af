#include "runtime/job/run.h"

#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#include "runtime/connectors/connector.h"
#include "runtime/connectors/stream.h"
#include "runtime/core/query.h"
#include "runtime/job/report.h"
#include "runtime/job/signals.h"
#include "runtime/job/table.h"

enum { QUIET_TICK_MILLISECONDS = 50 };

typedef struct {
    RtIo *io;
    RtSource *source; /* NULL if the query has no input */
    weir_query *query;
    RtSink *sink;
    uint64_t rows_read;
    RtLateRows late_rows;
} Run;

static int64_t nanoseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static bool on_batch(void *user, uint32_t output, const weir_batch *results)
{
    Run *run = user;
    (void)output;
    return run->sink->kind->write(run->sink, results);
}

static bool on_late_row(void *user, const weir_late_row *late)
{
    Run *run = user;
    rt_late_rows_count(&run->late_rows, late, run->source);
    return !run->source->late_rows_path || run->source->kind->keep_late_row(run->source, late->row);
}

/* If a callback stopped the query, its own failure came first and stands. */
static bool succeeded(Run *run, weir_status status)
{
    return status == WEIR_OK || rt_io_fail(run->io, "%s", weir_message(run->query));
}

static bool feed(Run *run, const weir_batch *batch)
{
    run->rows_read += batch->rows;
    weir_status status = weir_feed_batch(run->query, 0, batch);
    if (status == WEIR_OK || weir_failed_row(run->query) < 0)
        return succeeded(run, status);
    RtRowOrigin origin =
        run->source->kind->origin(run->source, (size_t)weir_failed_row(run->query));
    return rt_io_fail(run->io, "%s:%" PRIu64 ": %s", origin.place, origin.line,
                      weir_message(run->query));
}

static bool flush(Run *run)
{
    return succeeded(run, weir_flush(run->query)) && run->sink->kind->flush(run->sink);
}

static bool advance_clock(Run *run)
{
    return succeeded(run, weir_advance_clock(run->query, nanoseconds(CLOCK_REALTIME) / 1000000));
}

/* Shows all that is decided, and keeps processing time moving for as long as the source is quiet.
 */
static bool wait_for_input(Run *run)
{
    while (flush(run)) {
        if (run->source->kind->wait(run->source, QUIET_TICK_MILLISECONDS))
            return true;
        if (!advance_clock(run))
            break;
    }
    return false;
}

static bool read_input(Run *run)
{
    RtSource *source = run->source;
    return (!source->live || wait_for_input(run)) && source->kind->read(source) &&
           advance_clock(run);
}

static bool pump(Run *run)
{
    while (!run->source->ended) {
        weir_batch batch;
        if (!run->source->kind->next(run->source, &batch)) {
            weir_flush(run->query); /* results before a bad row must not depend on how reads fell */
            return false;
        }
        if (batch.rows ? !feed(run, &batch) : !run->source->ended && !read_input(run))
            return false;
    }
    return true;
}

static bool execute(Run *run, const weir_program *program)
{
    weir_options options = {.on_batch = on_batch, .on_late_row = on_late_row, .user = run};
    weir_status status = weir_open(program, &options, &run->query);
    if (!run->query)
        return rt_io_no_memory(run->io);
    run->query->calls.call.user = NULL; /* a script's functions have no host here */
    if (succeeded(run, status) && advance_clock(run) && (!run->source || pump(run)) &&
        succeeded(run, weir_finish(run->query)))
        return run->sink->kind->commit(run->sink);
    run->sink->kind->flush(run->sink);
    return false;
}

static RtSink *open_sink(RtIo *io, const weir_table *table, const RtJobFlags *flags)
{
    static const RtEncoderKind *const kinds[] = {
        [RT_PRINT_TABLE] = &rt_table_encoder,
        [RT_PRINT_CSV] = &rt_csv_result_encoder,
        [RT_PRINT_JSON] = &rt_json_encoder,
    };
    if (table->name)
        return rt_connector_of(table)->open_sink(io, table);
    RtEncoder *encoder =
        rt_encoder_open(&io->memory, kinds[flags->format], table, flags->changelog);
    return rt_stream_open(io, STDOUT_FILENO, "standard output", encoder);
}

/* The source comes first: if it is missing, no folder is made, and a folder that is both read and
 * written is listed before it gains a file. */
static bool open_connectors(Run *run, const weir_program *program, const RtJobFlags *flags)
{
    const weir_table *input = weir_input(program, 0);
    if (input) {
        run->source = rt_connector_of(input)->open_source(run->io, input);
        if (!run->source)
            return false;
    }
    run->sink = open_sink(run->io, weir_output(program, 0), flags);
    if (run->sink)
        rt_remove_if_interrupted(run->sink->draft_path);
    return run->sink;
}

static void close_connectors(Run *run)
{
    rt_remove_if_interrupted(NULL);
    if (run->sink)
        run->sink->kind->close(run->sink);
    if (run->source)
        run->source->kind->close(run->source);
}

bool rt_run_query(RtIo *io, const weir_program *program, const RtJobFlags *flags,
                  uint32_t statement)
{
    int64_t start = nanoseconds(CLOCK_MONOTONIC);
    Run run = {.io = io};
    bool done = open_connectors(&run, program, flags) && execute(&run, program);
    double seconds = (double)(nanoseconds(CLOCK_MONOTONIC) - start) / 1e9;
    close_connectors(&run);
    rt_report_late_rows(&run.late_rows);
    if (flags->stats && done)
        rt_report_stats(run.query,
                        &(RtRunStats){statement, run.rows_read, seconds, io->memory.peak});
    weir_close(run.query);
    return done;
}
