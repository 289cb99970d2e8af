/* Rows as the structs of the generated header. */
#include "runtime/core/query.h"
#include "runtime/values/type.h"

enum { CHUNK_ROWS = 256 }; /* so that the structs and the columns fit the L1 cache together */

typedef bool Call(weir_callback callback, void *user, const void *rows, size_t count);

typedef struct {
    RtAdapter adapter;
    size_t size;
    const weir_table *table;
    Call *call;
    weir_callback callback;
    _Alignas(16) char room[]; /* for structs; or for columns, then their values and flags */
} Rows;

static void close_rows(weir_query *query, RtAdapter *adapter)
{
    rt_free(&query->memory, adapter, ((Rows *)adapter)->size);
}

static Rows *open_rows(weir_query *query, const weir_table *table, size_t room)
{
    Rows *rows = rt_allocate_zeroed(&query->memory, sizeof *rows + room);
    if (rows)
        *rows = (Rows){{.close = close_rows}, sizeof *rows + room, table};
    return rows;
}

/* The values of one field and their NULL flags, in structs or in a column. */
typedef struct {
    char *values, *nulls;
    size_t value_stride, null_stride;
} Cells;

static const bool not_null = false;

/* Flags that are all false, for what has none. */
static Cells without_nulls(const void *values, size_t stride)
{
    return (Cells){(char *)values, (char *)&not_null, stride, 0};
}

static inline bool copy_each(Cells to, Cells from, size_t count, size_t size)
{
    int any_null = false;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        char null = from.nulls[i * from.null_stride];
        memcpy(to.values + i * to.value_stride, from.values + i * from.value_stride, size);
        to.nulls[i * to.null_stride] = null;
        any_null |= null;
    }
    return any_null;
}

/* Returns whether any is NULL. Each size has a loop of its own, in which the copy is one move. */
__attribute__((always_inline)) static inline bool copy_cells(Cells to, Cells from, size_t count,
                                                             size_t size)
{
    switch (size) {
    case 1: return copy_each(to, from, count, 1);
    case 2: return copy_each(to, from, count, 2);
    case 4: return copy_each(to, from, count, 4);
    case 8: return copy_each(to, from, count, 8);
    default: return copy_each(to, from, count, 16);
    }
}

/* ---- In ---- */

static size_t column_room(const weir_field *field)
{
    return field->unused ? 0 : (rt_type_size(field->type) + 1) * CHUNK_ROWS;
}

static Rows *open_input(weir_query *query, const weir_table *table)
{
    size_t room = table->field_count * sizeof(weir_column) + CHUNK_ROWS;
    for (uint32_t i = 0; i < table->field_count; i++)
        room += column_room(&table->fields[i]);
    return open_rows(query, table, room);
}

/* What a struct holds beside a NULL flag is the host's business, and may be no valid value. */
__attribute__((noinline)) static weir_column gather(const weir_field *field, const char *rows,
                                                    size_t stride, size_t count, char *room)
{
    size_t size = rt_type_size(field->type);
    char *nulls = room + size * CHUNK_ROWS;
    Cells from = without_nulls(rows + field->offset, stride);
    if (field->type.nullable)
        from = (Cells){from.values, (char *)rows + field->null_offset, stride, stride};
    if (!copy_cells((Cells){room, nulls, size, 1}, from, count, size))
        return (weir_column){room, NULL};
    for (size_t i = 0; i < count; i++) {
        if (nulls[i]) {
            nulls[i] = true; /* whatever byte the host had */
            memset(room + i * size, 0, size);
        }
    }
    return (weir_column){room, (bool *)nulls};
}

static weir_batch to_columns(Rows *adapter, const char *rows, size_t count)
{
    const weir_table *table = adapter->table;
    weir_column *columns = (weir_column *)adapter->room;
    char *room = (char *)(columns + table->field_count);
    for (uint32_t i = 0; i < table->field_count; i++) {
        const weir_field *field = &table->fields[i];
        if (field->unused)
            continue;
        if (count == 1 && !(field->type.nullable && rows[field->null_offset]))
            columns[i] = (weir_column){rows + field->offset, NULL};
        else
            columns[i] = gather(field, rows, table->row_size, count, room);
        room += column_room(field);
    }
    for (size_t i = 0; table->updating && i < count; i++)
        room[i] = (char)*(const weir_change *)(rows + i * table->row_size);
    return (weir_batch){columns, count, table->updating ? (uint8_t *)room : NULL};
}

static weir_status push_rows(weir_query *query, uint32_t input, const char *rows, size_t count)
{
    RtAdapter **place = rt_input_adapter(query, input, RT_FROM_ROWS);
    if (!place)
        return WEIR_MISUSE;
    if (!query->program->inputs[input].row_size)
        return rt_fail(&query->entry, WEIR_MISUSE, "rows pass between stages as batches");
    if (!rows && count)
        return rt_fail(&query->entry, WEIR_MISUSE, "the rows are NULL");
    if (!*place)
        *place = (RtAdapter *)open_input(query, &query->program->inputs[input]);
    Rows *adapter = (Rows *)*place;
    if (!adapter)
        return WEIR_NO_MEMORY;
    weir_status status = WEIR_OK;
    for (size_t first = 0; !status && first < count; first += CHUNK_ROWS) {
        size_t left = count - first;
        weir_batch batch = to_columns(adapter, rows + first * adapter->table->row_size,
                                      left < CHUNK_ROWS ? left : CHUNK_ROWS);
        status = rt_feed(query, input, &batch, first);
    }
    return status ? status : rt_flush(query);
}

weir_status weir_push_rows(weir_query *query, uint32_t input, const void *rows, size_t count)
{
    return rt_enter(query) ? rt_leave(query, push_rows(query, input, rows, count)) : query->status;
}

/* ---- Out ---- */

__attribute__((always_inline)) static inline void to_structs(Rows *adapter, const weir_batch *batch,
                                                             size_t first, size_t count)
{
    const weir_table *table = adapter->table;
    size_t stride = table->row_size;
    char unwanted;
    for (uint32_t i = 0; i < table->field_count; i++) {
        const weir_field *field = &table->fields[i];
        const weir_column *column = &batch->columns[i];
        if (field->unused)
            continue;
        size_t size = rt_type_size(field->type);
        Cells from = without_nulls((const char *)column->values + first * size, size);
        if (column->nulls)
            from = (Cells){from.values, (char *)column->nulls + first, size, 1};
        Cells to = {adapter->room + field->offset, &unwanted, stride, 0};
        if (field->type.nullable)
            to = (Cells){to.values, adapter->room + field->null_offset, stride, stride};
        copy_cells(to, from, count, size);
    }
    for (size_t i = 0; batch->changes && i < count; i++)
        *(weir_change *)(adapter->room + i * stride) = batch->changes[first + i];
}

static weir_status deliver(weir_query *query, RtAdapter *adapter, const weir_batch *results)
{
    Rows *rows = (Rows *)adapter;
    for (size_t first = 0; first < results->rows; first += CHUNK_ROWS) {
        size_t count = results->rows - first < CHUNK_ROWS ? results->rows - first : CHUNK_ROWS;
        if (count == 1) /* as a constant, which leaves no loops to set up */
            to_structs(rows, results, first, 1);
        else
            to_structs(rows, results, first, count);
        if (!rows->call(rows->callback, query->options.user, rows->room, count))
            return WEIR_STOPPED;
    }
    return WEIR_OK;
}

static weir_status on_rows(weir_query *query, uint32_t output, Call *call, weir_callback callback)
{
    if (!call || !callback)
        return rt_fail(&query->entry, WEIR_MISUSE, "the callback is NULL");
    const weir_table *table = weir_output(query->program, output);
    if (table && !table->row_size)
        return rt_fail(&query->entry, WEIR_MISUSE, "rows pass between stages as batches");
    Rows *rows = open_rows(query, table, table ? (size_t)table->row_size * CHUNK_ROWS : 0);
    if (!rows)
        return WEIR_NO_MEMORY;
    rows->adapter.deliver = deliver;
    rows->call = call;
    rows->callback = callback;
    return rt_adapt_output(query, output, &rows->adapter);
}

weir_status weir_on_rows(weir_query *query, uint32_t output, Call *call, weir_callback callback)
{
    return rt_enter(query) ? rt_leave(query, on_rows(query, output, call, callback))
                           : query->status;
}
