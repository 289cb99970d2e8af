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
        *rows = (Rows){.adapter.close = close_rows, sizeof *rows + room, table};
    return rows;
}

static inline void copy_each(char *to, size_t to_stride, const char *from, size_t from_stride,
                             size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, size);
}

/* Each size has a loop of its own, in which the copy is one move. */
static inline void copy_strided(char *to, size_t to_stride, const char *from, size_t from_stride,
                                size_t count, size_t size)
{
    switch (size) {
    case 1: copy_each(to, to_stride, from, from_stride, count, 1); break;
    case 2: copy_each(to, to_stride, from, from_stride, count, 2); break;
    case 4: copy_each(to, to_stride, from, from_stride, count, 4); break;
    case 8: copy_each(to, to_stride, from, from_stride, count, 8); break;
    default: copy_each(to, to_stride, from, from_stride, count, 16);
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
static weir_column gather(const weir_field *field, const char *rows, size_t stride, size_t count,
                          char *room)
{
    size_t size = rt_type_size(field->type);
    copy_strided(room, size, rows + field->offset, stride, count, size);
    bool any_null = false;
    for (size_t i = 0; field->type.nullable && i < count; i++)
        any_null |= rows[i * stride + field->null_offset];
    if (!any_null)
        return (weir_column){room, NULL};
    bool *nulls = (bool *)room + size * CHUNK_ROWS;
    for (size_t i = 0; i < count; i++) {
        nulls[i] = rows[i * stride + field->null_offset];
        if (nulls[i])
            memset(room + i * size, 0, size);
    }
    return (weir_column){room, nulls};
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

static void to_structs(Rows *adapter, const weir_batch *batch, size_t first, size_t count)
{
    static const bool not_null = false;
    const weir_table *table = adapter->table;
    size_t stride = table->row_size;
    for (uint32_t i = 0; i < table->field_count; i++) {
        const weir_field *field = &table->fields[i];
        const weir_column *column = &batch->columns[i];
        if (field->unused)
            continue;
        size_t size = rt_type_size(field->type);
        copy_strided(adapter->room + field->offset, stride,
                     (const char *)column->values + first * size, size, count, size);
        if (field->type.nullable)
            copy_each(adapter->room + field->null_offset, stride,
                      (const char *)(column->nulls ? column->nulls + first : &not_null),
                      column->nulls != NULL, count, 1);
    }
    for (size_t i = 0; batch->changes && i < count; i++)
        *(weir_change *)(adapter->room + i * stride) = batch->changes[first + i];
}

static weir_status deliver(weir_query *query, RtAdapter *adapter, const weir_batch *results)
{
    Rows *rows = (Rows *)adapter;
    for (size_t first = 0; first < results->rows; first += CHUNK_ROWS) {
        size_t count = results->rows - first < CHUNK_ROWS ? results->rows - first : CHUNK_ROWS;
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
