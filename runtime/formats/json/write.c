#include "runtime/formats/json/write.h"

#include <math.h>

#include "runtime/formats/encoder.h"
#include "runtime/values/nested.h"
#include "runtime/values/utf8.h"

/* ---- Text ---- */

static void add_escape(RtBuffer *out, unsigned char byte)
{
    static const char digits[] = "0123456789abcdef";
    switch (byte) {
    case '"': rt_buffer_add_string(out, "\\\""); break;
    case '\\': rt_buffer_add_string(out, "\\\\"); break;
    case '\n': rt_buffer_add_string(out, "\\n"); break;
    case '\r': rt_buffer_add_string(out, "\\r"); break;
    case '\b': rt_buffer_add_string(out, "\\b"); break;
    case '\f': rt_buffer_add_string(out, "\\f"); break;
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

void rt_json_write_string(RtBuffer *out, const char *text, size_t size)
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

void rt_json_write_parsed(RtBuffer *out, const RtJson *json)
{
    if (json->kind == RT_JSON_STRING) {
        rt_json_write_string(out, json->text, json->size);
        return;
    }
    if (rt_json_is_scalar(json)) {
        rt_buffer_add(out, json->text, json->size);
        return;
    }
    bool is_object = json->kind == RT_JSON_OBJECT;
    rt_buffer_add_byte(out, is_object ? '{' : '[');
    for (const RtJson *item = json + 1; item < rt_json_after(json); item = rt_json_after(item)) {
        rt_json_separate(out);
        if (is_object) {
            rt_json_write_parsed(out, item++);
            rt_buffer_add_byte(out, ':');
        }
        rt_json_write_parsed(out, item);
    }
    rt_buffer_add_byte(out, is_object ? '}' : ']');
}

/* ---- SQL values ---- */

static bool needs_quotes(weir_kind kind, const void *value)
{
    if (kind == WEIR_FLOAT)
        return !isfinite(*(const float *)value);
    if (kind == WEIR_DOUBLE)
        return !isfinite(*(const double *)value);
    return kind != WEIR_BOOLEAN && !rt_is_number(kind);
}

/* As in Flink, a fraction has no zeros at its end. */
static size_t restyle_timestamp(char *text, size_t size, const weir_type *type, bool iso_8601)
{
    bool is_instant = type->kind == WEIR_TIMESTAMP_LTZ;
    char *end = text + size - is_instant;
    while (type->precision && end[-1] == '0')
        end--;
    end -= end[-1] == '.';
    *end = 'Z';
    if (iso_8601)
        *(char *)memchr(text, ' ', size) = 'T';
    return (size_t)(end - text) + is_instant;
}

static void write_scalar(RtBuffer *out, const RtJsonOptions *options, const weir_type *type,
                         const void *value)
{
    char *start = rt_buffer_room(out, RT_SPELLING_MAX + strlen("\"\""));
    if (!start)
        return;
    bool quoted = needs_quotes(type->kind, value);
    bool is_instant = type->kind == WEIR_TIMESTAMP_LTZ;
    char *text = start + quoted;
    size_t size = (options && is_instant ? rt_spell_instant : rt_spell_datum)(type, value, text);
    if (options && (is_instant || type->kind == WEIR_TIMESTAMP))
        size = restyle_timestamp(text, size, type, options->iso_8601);
    if (quoted)
        *start = text[size++] = '"';
    out->size += quoted + size;
}

static bool write_element(RtBuffer *out, const RtJsonOptions *options, const weir_type *type,
                          RtElement element)
{
    RtValue value = rt_element_value(type, element);
    return rt_json_write_value(out, options, type, element.begin ? &value : NULL);
}

/* A key that is not a JSON string becomes the string of its JSON. */
static bool write_key(RtBuffer *out, const RtJsonOptions *options, const weir_type *type,
                      RtElement key)
{
    if (!key.begin) {
        const char *literal = options ? options->null_key_literal : "null";
        rt_json_write_string(out, literal, strlen(literal));
        return !options || options->null_key_mode == RT_NULL_KEY_LITERAL;
    }
    size_t start = out->size;
    bool written = write_element(out, options, type, key);
    if (out->failed || out->bytes[start] == '"')
        return written;
    RtBuffer json = {.memory = out->memory};
    rt_buffer_add(&json, out->bytes + start, out->size - start);
    out->size = start;
    out->failed = json.failed;
    if (!json.failed)
        rt_json_write_string(out, json.bytes, json.size);
    rt_buffer_free(&json);
    return written;
}

static bool write_nested(RtBuffer *out, const RtJsonOptions *options, const weir_type *type,
                         const weir_text *nested)
{
    bool is_row = type->kind == WEIR_ROW;
    bool has_keys = rt_type_has_keys(*type);
    bool drops_null = options && (is_row ? options->ignore_null_fields
                                         : has_keys && options->null_key_mode == RT_NULL_KEY_DROP);
    bool written = true;
    uint32_t count = weir_element_count(nested);
    rt_buffer_add_byte(out, is_row || has_keys ? '{' : '[');
    for (uint32_t i = 0; i < count; i += 1 + has_keys) {
        RtElement first = rt_element(nested, i);
        if (drops_null && !first.begin)
            continue;
        rt_json_separate(out);
        if (is_row)
            rt_json_write_string(out, type->members[i].name, strlen(type->members[i].name));
        else if (has_keys)
            written &= write_key(out, options, rt_element_type(type, i), first);
        if (is_row || has_keys)
            rt_buffer_add_byte(out, ':');
        written &= write_element(out, options, rt_element_type(type, i + has_keys),
                                 rt_element(nested, i + has_keys));
    }
    rt_buffer_add_byte(out, is_row || has_keys ? '}' : ']');
    return written;
}

static void write_bytes(RtBuffer *out, const weir_text *bytes)
{
    rt_buffer_add_byte(out, '"');
    rt_add_base64(out, rt_span_of(bytes));
    rt_buffer_add_byte(out, '"');
}

bool rt_json_write_value(RtBuffer *out, const RtJsonOptions *options, const weir_type *type,
                         const void *value)
{
    const weir_text *text = value;
    if (!value)
        rt_buffer_add_string(out, "null");
    else if (type->kind == WEIR_STRING)
        rt_json_write_string(out, weir_text_bytes(text), text->size);
    else if (type->kind == WEIR_BYTES)
        write_bytes(out, text);
    else if (rt_type_is_nested(*type))
        return write_nested(out, options, type, text);
    else
        write_scalar(out, options, type, value);
    return true;
}
