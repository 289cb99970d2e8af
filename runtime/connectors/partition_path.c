#include "runtime/connectors/partition_path.h"

#include "runtime/formats/encoder.h"
#include "runtime/values/digits.h"

static bool needs_escape(unsigned char byte)
{
    static const bool reserved[256] = {
        ['"'] = 1, ['#'] = 1,  ['%'] = 1, ['\''] = 1, ['*'] = 1, ['/'] = 1, [':'] = 1, ['='] = 1,
        ['?'] = 1, ['\\'] = 1, ['{'] = 1, ['}'] = 1,  ['['] = 1, [']'] = 1, ['^'] = 1, [0x7F] = 1};
    return byte < ' ' || reserved[byte];
}

static void add_escaped(RtBuffer *path, const char *text, size_t size, bool opens_name)
{
    char *end = rt_buffer_room(path, 3 * size);
    if (!end)
        return;
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)text[i];
        bool would_hide = opens_name && i == 0 && (byte == '.' || byte == '_');
        if (needs_escape(byte) || would_hide) {
            *end++ = '%';
            end = rt_put_hex(end, byte, RT_HEX_UPPER);
        } else {
            *end++ = text[i];
        }
    }
    path->size = (size_t)(end - path->bytes);
}

/* Flink reads a timestamp's folder only with a T in it. */
static RtBytes spell(const weir_type *type, const void *value, char text[RT_SPELLING_MAX])
{
    if (rt_type_is_view(*type))
        return (RtBytes){weir_text_bytes(value), ((const weir_text *)value)->size};
    bool is_instant = type->kind == WEIR_TIMESTAMP_LTZ;
    size_t size =
        is_instant ? rt_spell_instant(type, value, text) : rt_spell_datum(type, value, text);
    char *space = memchr(text, ' ', size);
    if (space && (is_instant || type->kind == WEIR_TIMESTAMP))
        *space = 'T';
    return (RtBytes){text, size};
}

static bool refuse_length(RtIo *io, const weir_table *table, const weir_field *field, RtBytes value)
{
    char excerpt[40];
    return rt_io_fail(io,
                      "cannot insert into %s: the folder for the value '%s' of column %s would "
                      "have a name of more than %d bytes",
                      table->name,
                      rt_spell_excerpt(value.bytes, value.size, excerpt, sizeof excerpt),
                      field->name, NAME_MAX);
}

bool rt_spell_partition(RtIo *io, RtBuffer *path, const weir_table *table, const char *default_name,
                        const weir_batch *batch, size_t row)
{
    path->size = 0;
    for (uint32_t i = 0; i < table->partition_key_count; i++) {
        const weir_field *field = &table->fields[table->partition_keys[i]];
        const weir_column *column = &batch->columns[table->partition_keys[i]];
        char text[RT_SPELLING_MAX];
        RtBytes value = {0};
        if (!rt_column_is_null(column, row))
            value = spell(&field->type, rt_column_value(column, field->type, row), text);
        if (!value.size)
            value = (RtBytes){default_name, strlen(default_name)};
        if (i)
            rt_buffer_add_byte(path, '/');
        size_t start = path->size;
        add_escaped(path, field->name, strlen(field->name), true);
        rt_buffer_add_byte(path, '=');
        add_escaped(path, value.bytes, value.size, false);
        if (path->size - start > NAME_MAX)
            return refuse_length(io, table, field, value);
    }
    return !path->failed || rt_io_no_memory(io);
}

bool rt_same_partition(const weir_table *table, const weir_batch *batch, size_t a, size_t b)
{
    for (uint32_t i = 0; i < table->partition_key_count; i++) {
        weir_type type = table->fields[table->partition_keys[i]].type;
        const weir_column *column = &batch->columns[table->partition_keys[i]];
        if (rt_column_is_null(column, a) != rt_column_is_null(column, b) ||
            memcmp(rt_column_value(column, type, a), rt_column_value(column, type, b),
                   rt_type_size(type)) != 0)
            return false;
    }
    return true;
}
