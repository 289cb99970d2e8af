#include "runtime/job/final_table.h"

#include <inttypes.h>
#include <stdlib.h>

#include "runtime/core/fold.h"
#include "runtime/job/report.h"

typedef struct {
    RtSink base;
    RtIo *io;
    RtSink *shown;
    RtFold fold;
} FinalTable;

static bool take_changes(RtSink *sink, const weir_batch *batch)
{
    FinalTable *table = (FinalTable *)sink;
    return rt_fold_apply(&table->fold, batch) || rt_io_no_memory(table->io);
}

static bool show_nothing_yet(RtSink *sink)
{
    (void)sink;
    return true;
}

static bool show(RtSink *sink)
{
    FinalTable *table = (FinalTable *)sink;
    if (table->fold.unmatched)
        rt_report("warning: %" PRIu64 " of the changes took back a row that was not in the table, "
                  "as when a column reads the clock; --changelog shows them all",
                  table->fold.unmatched);
    for (weir_batch batch; (batch = rt_fold_next(&table->fold)).rows;)
        if (!table->shown->kind->write(table->shown, &batch))
            return false;
    return table->shown->kind->finish(table->shown);
}

static void close_table(RtSink *sink)
{
    FinalTable *table = (FinalTable *)sink;
    table->shown->kind->close(table->shown);
    rt_fold_close(&table->fold);
    free(table);
}

RtSink *rt_final_table_open(RtIo *io, const weir_table *table, RtSink *shown)
{
    static const RtSinkKind kind = {take_changes, show_nothing_yet, show, close_table};
    FinalTable *sink = shown ? rt_io_allocate(io, sizeof *sink) : NULL;
    if (!sink) {
        if (shown)
            shown->kind->close(shown);
        return NULL;
    }
    *sink = (FinalTable){{.kind = &kind}, io, shown};
    if (rt_fold_open(&sink->fold, &io->memory, table->fields, table->field_count))
        return &sink->base;
    close_table(&sink->base);
    rt_io_no_memory(io);
    return NULL;
}
