/* From Avro's binary encoding to its JSON encoding. */
#include "runtime/formats/avro/datum.h"

#include "runtime/formats/encoder.h"
#include "runtime/formats/json/write.h"
#include "runtime/values/digits.h"

static void add_scalar(RtBuffer *out, weir_kind kind, const void *value)
{
    char text[RT_SPELLING_MAX];
    size_t size = rt_spell_datum(&(weir_type){kind}, value, text);
    if (kind == WEIR_BOOLEAN || rt_is_digit(text[size - 1]))
        rt_buffer_add(out, text, size);
    else /* NaN or an infinity */
        rt_json_write_string(out, text, size);
}

static void add_key(RtBuffer *out, const char *name, size_t size)
{
    rt_json_separate(out);
    rt_json_write_string(out, name, size);
    rt_buffer_add_byte(out, ':');
}

/* Each byte stands for the character with its code. */
static void add_bytes(RtBuffer *out, RtSpan bytes)
{
    rt_buffer_add_byte(out, '"');
    for (const char *at = bytes.begin; at < bytes.end; at++) {
        uint8_t byte = (uint8_t)*at;
        char escape[6] = {'\\', 'u', '0', '0'};
        rt_put_hex(escape + 4, byte, RT_HEX_LOWER);
        if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\')
            rt_buffer_add_byte(out, *at);
        else
            rt_buffer_add(out, escape, sizeof escape);
    }
    rt_buffer_add_byte(out, '"');
}

static void add_value(RtAvroCursor *in, const RtAvroSchema *schema, RtBuffer *out, int depth);

static void add_fields(RtAvroCursor *in, const RtAvroMember *fields, uint32_t count, RtBuffer *out,
                       int depth)
{
    rt_buffer_add_byte(out, '{');
    for (uint32_t i = 0; i < count && !in->fault; i++) {
        add_key(out, fields[i].name, strlen(fields[i].name));
        add_value(in, fields[i].schema, out, depth);
    }
    rt_buffer_add_byte(out, '}');
}

static void add_items(RtAvroCursor *in, const RtAvroSchema *schema, RtBuffer *out, int depth)
{
    bool is_map = schema->kind == RT_AVRO_MAP;
    rt_buffer_add_byte(out, is_map ? '{' : '[');
    for (int64_t left = 0; rt_avro_more_items(in, &left);) {
        if (is_map) {
            RtSpan key = rt_avro_take_text(in);
            add_key(out, key.begin, rt_span_size(key));
        } else {
            rt_json_separate(out);
        }
        add_value(in, schema->members->schema, out, depth);
    }
    rt_buffer_add_byte(out, is_map ? '}' : ']');
}

static void add_choice(RtAvroCursor *in, const RtAvroSchema *schema, RtBuffer *out, int depth)
{
    uint32_t index = rt_avro_take_index(in, schema->count);
    if (in->fault)
        return;
    const RtAvroMember *choice = &schema->members[index];
    if (schema->kind == RT_AVRO_ENUM)
        rt_json_write_string(out, choice->name, strlen(choice->name));
    else if (choice->schema->kind == RT_AVRO_NULL)
        rt_buffer_add_string(out, "null");
    else
        add_fields(in, choice, 1, out, depth);
}

static void add_value(RtAvroCursor *in, const RtAvroSchema *schema, RtBuffer *out, int depth)
{
    if (out->failed || out->size > RT_AVRO_MAX_BLOCK)
        rt_avro_fault(in, out->failed ? RT_AVRO_NO_MEMORY : RT_AVRO_TOO_LONG);
    if (depth > RT_AVRO_MAX_DEPTH)
        rt_avro_fault(in, RT_AVRO_TOO_DEEP);
    if (in->fault)
        return;
    switch (schema->kind) {
    case RT_AVRO_NULL: rt_buffer_add_string(out, "null"); break;
    case RT_AVRO_BOOLEAN: add_scalar(out, WEIR_BOOLEAN, &(bool){rt_avro_take_boolean(in)}); break;
    case RT_AVRO_INT:
    case RT_AVRO_LONG:
        add_scalar(out, WEIR_BIGINT, &(int64_t){rt_avro_take_integer(in, schema)});
        break;
    case RT_AVRO_FLOAT:
        add_scalar(out, WEIR_FLOAT, &(float){(float)rt_avro_take_real(in, schema)});
        break;
    case RT_AVRO_DOUBLE:
        add_scalar(out, WEIR_DOUBLE, &(double){rt_avro_take_real(in, schema)});
        break;
    case RT_AVRO_BYTES:
    case RT_AVRO_FIXED: add_bytes(out, rt_avro_take_span(in, schema)); break;
    case RT_AVRO_STRING: {
        RtSpan text = rt_avro_take_text(in);
        rt_json_write_string(out, text.begin, rt_span_size(text));
        break;
    }
    case RT_AVRO_RECORD: add_fields(in, schema->members, schema->count, out, depth + 1); break;
    case RT_AVRO_ARRAY:
    case RT_AVRO_MAP: add_items(in, schema, out, depth + 1); break;
    case RT_AVRO_ENUM:
    case RT_AVRO_UNION: add_choice(in, schema, out, depth); break;
    }
}

void rt_avro_to_json(RtAvroCursor *in, const RtAvroSchema *schema, RtBuffer *out)
{
    add_value(in, schema, out, 0);
    if (out->failed)
        rt_avro_fault(in, RT_AVRO_NO_MEMORY);
}
