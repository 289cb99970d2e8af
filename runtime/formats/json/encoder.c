/* Writes an object a line. Whatever the values hold, each line is valid JSON. */
#include "runtime/formats/encoder.h"

#include <math.h>

#include "runtime/values/utf8.h"

static void add_escape(RtBuffer *out, unsigned char byte)
{
    static const char digits[] = "0123456789abcdef";
    switch (byte) {
    case '"': rt_buffer_add_string(out, "\\\""); break;
    case '\\': rt_buffer_add_string(out, "\\\\"); break;
    case '\n': rt_buffer_add_string(out, "\\n"); break;
    case '\r': rt_buffer_add_string(out, "\\r"); break;
    case '\t': rt_buffer_add_string(out, "\\t"); break;
    default:
        if (byte < ' ')
            rt_buffer_add(out, (char[]){'\\', 'u', '0', '0', digits[byte / 16], digits[byte % 16]},
                          6);
        else
            rt_buffer_add_string(out, "\\ufffd"); /* JSON cannot hold what is not UTF-8 */
    }
}

/* The size of the first character if it can stand as it is, or else 0. */
static size_t plain_size(const char *text, size_t size)
{
    unsigned char byte = (unsigned char)text[0];
    if (byte < 0x80)
        return byte >= ' ' && byte != '"' && byte != '\\';
    size_t longest = 2 + (byte >= 0xE0) + (byte >= 0xF0);
    RtSpan character = rt_take_character(&(RtSpan){text, text + (longest < size ? longest : size)});
    return rt_code_point(character) < 0 ? 0 : rt_span_size(character);
}

static void add_string(RtBuffer *out, const char *text, size_t size)
{
    size_t added = 0;
    rt_buffer_add_byte(out, '"');
    for (size_t at = 0; at < size;) {
        size_t plain = plain_size(text + at, size - at);
        at += plain;
        if (!plain) {
            rt_buffer_add(out, text + added, at - added);
            add_escape(out, (unsigned char)text[at]);
            added = ++at;
        }
    }
    rt_buffer_add(out, text + added, size - added);
    rt_buffer_add_byte(out, '"');
}

static bool needs_quotes(weir_kind kind, const void *value)
{
    if (kind == WEIR_FLOAT)
        return !isfinite(*(const float *)value);
    if (kind == WEIR_DOUBLE)
        return !isfinite(*(const double *)value);
    return kind != WEIR_BOOLEAN && !rt_is_number(kind);
}

static void add_value(RtBuffer *out, const weir_type *type, const void *value)
{
    if (type->kind == WEIR_STRING) {
        const weir_text *text = value;
        add_string(out, weir_text_bytes(text), text->size);
        return;
    }
    bool quoted = needs_quotes(type->kind, value);
    if (quoted)
        rt_buffer_add_byte(out, '"');
    rt_add_shown_value(out, type, value);
    if (quoted)
        rt_buffer_add_byte(out, '"');
}

typedef struct {
    RtEncoder base;
    RtBuffer keys; /* for each field, all that stands before its value, and a terminator */
} JsonEncoder;

static void start(RtEncoder *encoder)
{
    RtBuffer *keys = &((JsonEncoder *)encoder)->keys;
    keys->memory = encoder->out.memory;
    for (uint32_t i = 0; i < encoder->table->field_count; i++) {
        const char *name = encoder->table->fields[i].name;
        if (i || encoder->changelog)
            rt_buffer_add_byte(keys, ',');
        add_string(keys, name, strlen(name));
        rt_buffer_add(keys, ":", sizeof ":");
    }
    encoder->out.failed = keys->failed;
}

static void add_row(RtEncoder *encoder, const weir_batch *batch, size_t row)
{
    RtBuffer *out = &encoder->out;
    const char *key = ((JsonEncoder *)encoder)->keys.bytes;
    rt_buffer_add_byte(out, '{');
    if (encoder->changelog)
        rt_buffer_add_string(out, "\"" RT_CHANGE_COLUMN "\":\"" RT_INSERTED "\"");
    for (uint32_t i = 0; i < encoder->table->field_count; i++) {
        const weir_type *type = &encoder->table->fields[i].type;
        size_t key_size = strlen(key);
        rt_buffer_add(out, key, key_size);
        key += key_size + 1;
        if (rt_column_is_null(&batch->columns[i], row))
            rt_buffer_add_string(out, "null");
        else
            add_value(out, type, rt_column_value(&batch->columns[i], *type, row));
    }
    rt_buffer_add_string(out, "}\n");
}

static void close_encoder(RtEncoder *encoder)
{
    rt_buffer_free(&((JsonEncoder *)encoder)->keys);
}

const RtEncoderKind rt_json_encoder = {
    .size = sizeof(JsonEncoder),
    .start = start,
    .row = add_row,
    .close = close_encoder,
};
