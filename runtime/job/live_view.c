#include "runtime/job/live_view.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/connectors/stream.h"
#include "runtime/core/fold.h"
#include "runtime/job/table.h"
#include "runtime/job/terminal.h"
#include "runtime/values/nested.h"

enum {
    FRAME_MILLISECONDS = 100,
    REST_FACTOR = 10, /* a large table takes longer to draw, and is drawn more seldom */
    LINES_BELOW = 2,  /* the count of rows, and the cursor's */
};

typedef struct {
    RtValue value;
    bool is_null;
} Cell;

typedef struct {
    RtSink base;
    RtIo *io;
    const weir_table *table;
    RtFold fold;
    RtBuffer cells; /* the rows that stand, one after another */
    size_t rows;
    bool has_changed;
    int64_t next_frame_at;
    weir_column columns[];
} LiveView;

static Cell *row_at(const LiveView *view, size_t row)
{
    return (Cell *)view->cells.bytes + row * view->table->field_count;
}

static RtElement element_of(const weir_type *type, const Cell *cell, RtValue *room)
{
    return cell->is_null ? (RtElement){0} : rt_element_of(type, &cell->value, room);
}

/* A table with no key goes by all of its columns. */
static int compare_rows(const void *a, const void *b, void *context)
{
    const weir_table *table = context;
    int order = 0;
    for (uint32_t i = 0; !order && i < (table->has_key ? table->key_count : table->field_count);
         i++) {
        uint32_t column = table->has_key ? table->key[i] : i;
        const weir_type *type = &table->fields[column].type;
        RtValue rooms[2];
        order = rt_element_compare(type, element_of(type, (const Cell *)a + column, &rooms[0]),
                                   element_of(type, (const Cell *)b + column, &rooms[1]));
    }
    return order;
}

static void copy_row(LiveView *view, const weir_batch *batch, size_t row)
{
    for (uint32_t i = 0; i < view->table->field_count; i++) {
        weir_type type = view->table->fields[i].type;
        Cell cell = {.is_null = rt_column_is_null(&batch->columns[i], row)};
        memcpy(&cell.value, rt_column_value(&batch->columns[i], type, row), rt_type_size(type));
        rt_buffer_add(&view->cells, &cell, sizeof cell);
    }
    view->rows++;
}

static bool sort_rows(LiveView *view)
{
    view->cells.size = view->rows = 0;
    rt_fold_rewind(&view->fold);
    for (weir_batch batch; (batch = rt_fold_next(&view->fold)).rows;)
        for (size_t row = 0; row < batch.rows; row++)
            copy_row(view, &batch, row);
    if (view->cells.failed)
        return rt_io_no_memory(view->io);
    if (view->rows)
        qsort_r(view->cells.bytes, view->rows, view->table->field_count * sizeof(Cell),
                compare_rows, (void *)view->table);
    return true;
}

static weir_batch batch_of(LiveView *view, size_t row)
{
    const Cell *cells = row_at(view, row);
    for (uint32_t i = 0; i < view->table->field_count; i++)
        view->columns[i] = (weir_column){&cells[i].value, &cells[i].is_null};
    return (weir_batch){view->columns, 1};
}

static RtEncoder *open_encoder(LiveView *view)
{
    return rt_encoder_open(&view->io->memory, &rt_terminal_table_encoder, view->table, false);
}

/* A row may take several lines. */
static void keep_lines(RtBuffer *text, size_t lines)
{
    size_t size = 0;
    while (lines && size < text->size)
        lines -= text->bytes[size++] == '\n';
    text->size = size;
}

static bool draw(LiveView *view)
{
    RtTerminal terminal = rt_terminal_of(STDOUT_FILENO);
    size_t lines = terminal.lines > LINES_BELOW ? terminal.lines - LINES_BELOW : 0;
    RtEncoder *encoder = open_encoder(view);
    if (!encoder)
        return rt_io_no_memory(view->io);
    for (size_t row = 0; row < view->rows && row < lines && !encoder->out.failed; row++) {
        weir_batch batch = batch_of(view, row);
        rt_encode_row(encoder, &batch, 0);
    }
    rt_encode_flush(encoder, true);
    keep_lines(&encoder->out, lines);
    char count[100];
    snprintf(count, sizeof count, "%s%zu row%s so far; Ctrl-C stops%s\n",
             terminal.has_colour ? RT_FAINT : "", view->rows, view->rows == 1 ? "" : "s",
             terminal.has_colour ? RT_PLAIN : "");
    rt_buffer_add_string(&encoder->out, count);
    bool drawn = !encoder->out.failed;
    if (drawn)
        rt_sketch_draw(STDOUT_FILENO, (RtBytes){encoder->out.bytes, encoder->out.size});
    rt_encoder_close(encoder);
    return drawn || rt_io_no_memory(view->io);
}

static bool take_changes(RtSink *sink, const weir_batch *batch)
{
    LiveView *view = (LiveView *)sink;
    view->has_changed = true;
    return rt_fold_apply(&view->fold, batch) || rt_io_no_memory(view->io);
}

static bool refresh(RtSink *sink)
{
    LiveView *view = (LiveView *)sink;
    int64_t start = rt_milliseconds();
    bool has_failed = view->io->failure[0];
    if (has_failed || (!view->has_changed && rt_sketch_is_drawn()) || start < view->next_frame_at)
        return true;
    view->has_changed = false;
    if (!sort_rows(view) || !draw(view))
        return false;
    view->next_frame_at = start + FRAME_MILLISECONDS + REST_FACTOR * (rt_milliseconds() - start);
    return true;
}

static bool print_all(RtSink *sink)
{
    LiveView *view = (LiveView *)sink;
    RtSink *out = rt_stream_open(view->io, STDOUT_FILENO, "standard output", open_encoder(view));
    if (!out)
        return false;
    bool printed = sort_rows(view);
    for (size_t row = 0; printed && row < view->rows; row++) {
        weir_batch batch = batch_of(view, row);
        printed = out->kind->write(out, &batch);
    }
    printed = printed && out->kind->finish(out);
    out->kind->close(out);
    return printed;
}

static void close_view(RtSink *sink)
{
    LiveView *view = (LiveView *)sink;
    rt_fold_close(&view->fold);
    rt_buffer_free(&view->cells);
    free(view);
}

RtSink *rt_live_view_open(RtIo *io, const weir_table *table)
{
    static const RtSinkKind kind = {take_changes, refresh, print_all, close_view,
                                    .stop = print_all};
    LiveView *view = rt_io_allocate(io, sizeof *view + table->field_count * sizeof(weir_column));
    if (!view)
        return NULL;
    *view = (LiveView){{&kind}, io, table, .cells.memory = &io->memory};
    if (rt_fold_open(&view->fold, &io->memory, table->fields, table->field_count))
        return &view->base;
    close_view(&view->base);
    rt_io_no_memory(io);
    return NULL;
}
