#include "runtime/connectors/event_times.h"

#include <stdlib.h>

#include "runtime/core/query.h"
#include "runtime/values/type.h"

static bool reads(const RtTiming *timing, uint32_t column)
{
    return timing->program ? !timing->program->inputs[0].fields[column].unused
                           : timing->column == column;
}

weir_table rt_table_with_time(const weir_table *table, bool is_wanted, weir_field *fields)
{
    for (uint32_t i = 0; i < table->field_count; i++) {
        fields[i] = table->fields[i];
        fields[i].unused &= !(is_wanted && reads(table->timing, i));
    }
    weir_table copy = *table;
    copy.fields = fields;
    return copy;
}

bool rt_event_times_open(RtEventTimes *finder, RtIo *io, const weir_table *table)
{
    *finder = (RtEventTimes){io, table,
                             .slice = rt_io_allocate(io, table->field_count * sizeof(weir_column))};
    return finder->slice;
}

void rt_event_times_close(RtEventTimes *finder)
{
    weir_close(finder->query);
    free(finder->slice);
}

static void add_times(RtEventTimes *finder, const weir_column *column, size_t rows)
{
    const int64_t *times = column->values;
    for (size_t row = 0; row < rows; row++)
        *finder->end++ = rt_column_is_null(column, row) ? INT64_MIN : times[row];
}

static bool on_batch(void *user, uint32_t output, const weir_batch *results)
{
    (void)output;
    add_times(user, &results->columns[0], results->rows);
    return true;
}

static weir_status start_query(RtEventTimes *finder)
{
    weir_options options = {.on_batch = on_batch, .user = finder};
    weir_status status = weir_open(finder->table->timing->program, &options, &finder->query);
    if (!status)
        finder->query->calls.call.user = NULL; /* a script's functions have no host here */
    return status;
}

/* A query gives its results up to a row that fails, and then a new one has to take over. */
static bool compute(RtEventTimes *finder, const weir_batch *batch, const int64_t *times)
{
    const weir_table *input = weir_input(finder->table->timing->program, 0);
    for (size_t done; (done = (size_t)(finder->end - times)) < batch->rows;) {
        weir_batch rest = rt_slice(&(weir_batch){batch->columns}, done, batch->rows - done,
                                   input->fields, input->field_count, finder->slice);
        weir_status status = finder->query ? WEIR_OK : start_query(finder);
        if (!status)
            status = weir_push_batch(finder->query, 0, &rest);
        if (!status)
            break;
        if (status != WEIR_BAD_DATA && status != WEIR_LIMIT)
            return finder->query ? rt_io_fail(finder->io, "%s", weir_message(finder->query))
                                 : rt_io_no_memory(finder->io);
        *finder->end++ = INT64_MIN;
        weir_close(finder->query);
        finder->query = NULL;
    }
    return true;
}

const int64_t *rt_event_times(RtEventTimes *finder, const weir_batch *batch, int64_t *room)
{
    const RtTiming *timing = finder->table->timing;
    finder->end = room;
    if (timing->program)
        return compute(finder, batch, room) ? room : NULL;
    const weir_column *column = &batch->columns[timing->column];
    if (rt_rows_before_null(column, batch->rows) == batch->rows)
        return column->values;
    add_times(finder, column, batch->rows);
    return room;
}
