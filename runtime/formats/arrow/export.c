/* weir_arrow_schema and weir_on_arrow. Each schema or array lies in one block, with its children.
 */
#include <stdatomic.h>

#include "runtime/core/query.h"
#include "runtime/formats/arrow/types.h"
#include "runtime/values/type.h"

/* A child may be moved out and outlive its parent, on any thread, so each holds a share. */
typedef struct {
    weir_allocator allocator;
    size_t size;
    atomic_size_t shares;
    char *next; /* the part that is not yet taken */
} Block;

static size_t padded(size_t size)
{
    return size + -size % _Alignof(weir_int128);
}

/* `size` is the sum of the padded parts. */
static Block *open_block(weir_allocator allocator, size_t size, size_t children)
{
    size += padded(sizeof(Block));
    Block *block = rt_allocate_zeroed(&(RtMemory){allocator}, size);
    if (block)
        *block = (Block){allocator, size, children + 1, (char *)block + padded(sizeof(Block))};
    return block;
}

static void *take(Block *block, size_t size)
{
    block->next += padded(size);
    return block->next - padded(size);
}

static void drop_share(Block *block)
{
    if (atomic_fetch_sub(&block->shares, 1) == 1)
        rt_free(&(RtMemory){block->allocator, block->size}, block, block->size);
}

static size_t child_count(const weir_table *table)
{
    return (size_t)table->field_count + table->updating;
}

static const weir_field *child_field(const weir_table *table, size_t child)
{
    static const weir_field change = {"_op", {WEIR_TINYINT}};
    return table->updating && !child ? &change : &table->fields[child - table->updating];
}

static const weir_field *find_nested_field(const weir_table *table)
{
    for (uint32_t i = 0; i < table->field_count; i++)
        if (table->fields[i].type.kind >= WEIR_ROW)
            return &table->fields[i];
    return NULL;
}

/* ---- Schemas ---- */

typedef struct {
    struct ArrowSchema schema;
    char format[RT_ARROW_FORMAT_MAX];
    char name[]; /* a copy, as the program may be unloaded first */
} ChildSchema;

static size_t child_schema_size(const weir_field *field)
{
    return padded(sizeof(ChildSchema) + strlen(field->name) + 1);
}

static void release_schema(struct ArrowSchema *schema)
{
    Block *block = schema->private_data;
    for (int64_t i = 0; i < schema->n_children; i++)
        if (schema->children[i]->release)
            schema->children[i]->release(schema->children[i]);
    schema->release = NULL;
    drop_share(block);
}

static struct ArrowSchema *make_child_schema(Block *block, const weir_field *field)
{
    ChildSchema *child = take(block, child_schema_size(field));
    rt_arrow_format_of(field->type, child->format);
    child->schema = (struct ArrowSchema){
        .format = child->format,
        .name = memcpy(child->name, field->name, strlen(field->name) + 1),
        .flags = field->type.nullable ? ARROW_FLAG_NULLABLE : 0,
        .release = release_schema,
        .private_data = block,
    };
    return &child->schema;
}

weir_status weir_arrow_schema(const weir_table *table, const weir_allocator *allocator,
                              struct ArrowSchema *schema)
{
    *schema = (struct ArrowSchema){0};
    if (!table || find_nested_field(table))
        return WEIR_MISUSE;
    size_t count = child_count(table);
    size_t size = padded(count * sizeof(void *));
    for (size_t i = 0; i < count; i++)
        size += child_schema_size(child_field(table, i));
    Block *block = open_block(allocator ? *allocator : (weir_allocator){0}, size, count);
    if (!block)
        return WEIR_NO_MEMORY;
    *schema = (struct ArrowSchema){.format = "+s",
                                   .name = "",
                                   .n_children = (int64_t)count,
                                   .children = take(block, count * sizeof(void *)),
                                   .release = release_schema,
                                   .private_data = block};
    for (size_t i = 0; i < count; i++)
        schema->children[i] = make_child_schema(block, child_field(table, i));
    return WEIR_OK;
}

/* ---- Arrays ---- */

enum { MOST_BUFFERS = RT_ARROW_BYTES + 1 };

typedef struct {
    struct ArrowArray array;
    const void *buffers[MOST_BUFFERS];
} ChildArray;

typedef struct {
    weir_type type;
    weir_column column;
    size_t rows;
} Child;

static Child child_of(const weir_table *table, const weir_batch *batch, size_t child)
{
    weir_column column = table->updating && !child ? (weir_column){batch->changes}
                                                   : batch->columns[child - table->updating];
    return (Child){child_field(table, child)->type, column, batch->rows};
}

static size_t bitmap_size(size_t rows)
{
    return (rows + 7) / 8;
}

static size_t value_width(weir_type type)
{
    if (type.kind == WEIR_TIME && type.precision <= 3)
        return sizeof(int32_t);
    return type.kind == WEIR_DECIMAL ? sizeof(weir_int128) : rt_type_size(type);
}

static size_t values_size(Child child)
{
    if (child.type.kind == WEIR_STRING)
        return (child.rows + 1) * sizeof(int64_t);
    return child.type.kind == WEIR_BOOLEAN ? bitmap_size(child.rows)
                                           : child.rows * value_width(child.type);
}

static uint32_t text_size(Child child, size_t row)
{
    const weir_text *texts = child.column.values;
    return rt_column_is_null(&child.column, row) ? 0 : texts[row].size;
}

static size_t child_array_size(Child child)
{
    size_t bytes = WEIR_TEXT_INLINE; /* that copy_texts may write past the end */
    for (size_t row = 0; child.type.kind == WEIR_STRING && row < child.rows; row++)
        bytes += text_size(child, row);
    return padded(sizeof(ChildArray)) + padded(bitmap_size(child.rows)) +
           padded(values_size(child)) + padded(bytes);
}

/* Sets the bits of the flags that equal `wanted`, and returns how many do not. */
static int64_t pack_bits(uint8_t *bitmap, const bool *flags, size_t count, bool wanted)
{
    int64_t others = 0;
    for (size_t i = 0; i < count; i++) {
        bitmap[i / 8] |= (uint8_t)((flags[i] == wanted) << i % 8);
        others += flags[i] != wanted;
    }
    return others;
}

static const char *copy_texts(Block *block, Child child, int64_t *offsets)
{
    const weir_text *texts = child.column.values;
    for (size_t row = 0; row < child.rows; row++) {
        uint32_t size = text_size(child, row);
        char *end = block->next + offsets[row];
        if (size > WEIR_TEXT_INLINE)
            memcpy(end, texts[row].bytes, size);
        else /* a fixed size needs no call */
            memcpy(end, (const char *)&texts[row] + offsetof(weir_text, head), WEIR_TEXT_INLINE);
        offsets[row + 1] = offsets[row] + size;
    }
    return take(block, (size_t)offsets[child.rows] + WEIR_TEXT_INLINE);
}

static void copy_values(Child child, char *values)
{
    size_t width = value_width(child.type);
    if (child.type.kind == WEIR_BOOLEAN)
        pack_bits((uint8_t *)values, child.column.values, child.rows, true);
    else if (width == rt_type_size(child.type))
        memcpy(values, child.column.values, child.rows * width);
    else
        for (size_t row = 0; row < child.rows; row++)
            rt_store_integer(values + row * width, width,
                             ((const int64_t *)child.column.values)[row]);
}

static void release_array(struct ArrowArray *array)
{
    Block *block = array->private_data;
    for (int64_t i = 0; i < array->n_children; i++)
        if (array->children[i]->release)
            array->children[i]->release(array->children[i]);
    array->release = NULL;
    drop_share(block);
}

static struct ArrowArray *make_child_array(Block *block, Child child)
{
    ChildArray *made = take(block, sizeof *made);
    uint8_t *validity = take(block, bitmap_size(child.rows));
    void *values = take(block, values_size(child));
    bool is_text = child.type.kind == WEIR_STRING;
    const bool *nulls = child.column.nulls;
    bool any_null = nulls && memchr(nulls, true, child.rows);
    made->array = (struct ArrowArray){
        .length = (int64_t)child.rows,
        .null_count = any_null ? pack_bits(validity, nulls, child.rows, false) : 0,
        .n_buffers = is_text ? MOST_BUFFERS : RT_ARROW_BYTES,
        .buffers = made->buffers,
        .release = release_array,
        .private_data = block,
    };
    made->buffers[RT_ARROW_VALIDITY] = any_null ? validity : NULL;
    made->buffers[RT_ARROW_VALUES] = values;
    if (is_text)
        made->buffers[RT_ARROW_BYTES] = copy_texts(block, child, values);
    else
        copy_values(child, values);
    return &made->array;
}

static bool make_array(weir_allocator allocator, const weir_table *table, const weir_batch *batch,
                       struct ArrowArray *array)
{
    size_t count = child_count(table);
    size_t size = padded(sizeof(void *)) + padded(count * sizeof(void *));
    for (size_t i = 0; i < count; i++)
        size += child_array_size(child_of(table, batch, i));
    Block *block = open_block(allocator, size, count);
    if (!block)
        return false;
    *array = (struct ArrowArray){.length = (int64_t)batch->rows,
                                 .n_buffers = 1,
                                 .n_children = (int64_t)count,
                                 .release = release_array,
                                 .private_data = block};
    array->buffers = take(block, sizeof(void *));
    array->children = take(block, count * sizeof(void *));
    for (size_t i = 0; i < count; i++)
        array->children[i] = make_child_array(block, child_of(table, batch, i));
    return true;
}

/* ---- The adapter ---- */

typedef struct {
    RtAdapter adapter;
    const weir_table *table;
    bool (*callback)(void *user, struct ArrowArray *results);
} Exporter;

static weir_status deliver(weir_query *query, RtAdapter *adapter, const weir_batch *results)
{
    const Exporter *exporter = (Exporter *)adapter;
    struct ArrowArray array;
    if (!make_array(query->options.allocator, exporter->table, results, &array))
        return WEIR_NO_MEMORY;
    bool go_on = exporter->callback(query->options.user, &array);
    if (array.release)
        array.release(&array);
    return go_on ? WEIR_OK : WEIR_STOPPED;
}

static void close_exporter(weir_query *query, RtAdapter *adapter)
{
    rt_free(&query->memory, adapter, sizeof(Exporter));
}

static weir_status adapt(weir_query *query, uint32_t output,
                         bool (*callback)(void *user, struct ArrowArray *results))
{
    if (!callback)
        return rt_fail(&query->entry, WEIR_MISUSE, "weir_on_arrow needs a callback");
    const weir_table *table = weir_output(query->program, output);
    const weir_field *nested = table ? find_nested_field(table) : NULL;
    if (nested)
        return rt_fail(&query->entry, WEIR_MISUSE,
                       "weir does not support nested values, as in column %s, in Arrow yet",
                       nested->name);
    Exporter *exporter = rt_allocate_zeroed(&query->memory, sizeof *exporter);
    if (!exporter)
        return WEIR_NO_MEMORY;
    *exporter = (Exporter){{.deliver = deliver, .close = close_exporter}, table, callback};
    return rt_adapt_output(query, output, &exporter->adapter);
}

weir_status weir_on_arrow(weir_query *query, uint32_t output,
                          bool (*callback)(void *user, struct ArrowArray *results))
{
    return rt_enter(query) ? rt_leave(query, adapt(query, output, callback)) : query->status;
}
