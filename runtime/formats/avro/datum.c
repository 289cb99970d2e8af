#include "runtime/formats/avro/datum.h"

#include "runtime/values/utf8.h"

bool rt_avro_take_boolean(RtAvroCursor *in)
{
    RtSpan byte = rt_avro_take_fixed(in, 1);
    if (!in->fault && (uint8_t)*byte.begin > 1)
        rt_avro_fault(in, RT_AVRO_BAD_BOOLEAN);
    return !in->fault && *byte.begin;
}

int64_t rt_avro_take_integer(RtAvroCursor *in, const RtAvroSchema *schema)
{
    int64_t number = rt_avro_take_number(in);
    if (schema->kind == RT_AVRO_INT && number != (int32_t)number)
        rt_avro_fault(in, RT_AVRO_BAD_NUMBER);
    return number;
}

static bool is_ascii(RtSpan text)
{
    uint8_t any = 0;
    for (const char *at = text.begin; at < text.end; at++)
        any |= (uint8_t)*at;
    return any < 0x80;
}

RtSpan rt_avro_take_text(RtAvroCursor *in)
{
    RtSpan text = rt_avro_take_bytes(in);
    if (!is_ascii(text) && !rt_is_utf8(text))
        rt_avro_fault(in, RT_AVRO_NOT_UTF8);
    return text;
}

RtSpan rt_avro_take_span(RtAvroCursor *in, const RtAvroSchema *schema)
{
    return schema->kind == RT_AVRO_FIXED ? rt_avro_take_fixed(in, schema->size)
                                         : rt_avro_take_bytes(in);
}

double rt_avro_take_real(RtAvroCursor *in, const RtAvroSchema *schema)
{
    union {
        float narrow;
        double wide;
    } real = {.wide = 0};
    RtSpan bytes = rt_avro_take_fixed(in, schema->size);
    memcpy(&real, bytes.begin, rt_span_size(bytes));
    return schema->kind == RT_AVRO_FLOAT ? real.narrow : real.wide;
}

static void skip(RtAvroCursor *in, const RtAvroSchema *schema, int depth);

static void skip_items(RtAvroCursor *in, const RtAvroSchema *schema, int depth)
{
    const RtAvroSchema *item = schema->members->schema;
    for (int64_t left = 0; rt_avro_more_items(in, &left);) {
        if (schema->kind == RT_AVRO_MAP) {
            rt_avro_take_bytes(in);
        } else if (item->size != RT_AVRO_SIZE_VARIES) {
            rt_avro_take_fixed(in, left * item->size);
            left = 0;
        }
        skip(in, item, depth);
    }
}

static void skip(RtAvroCursor *in, const RtAvroSchema *schema, int depth)
{
    if (schema->size != RT_AVRO_SIZE_VARIES) {
        rt_avro_take_fixed(in, schema->size);
        return;
    }
    if (depth > RT_AVRO_MAX_DEPTH) {
        rt_avro_fault(in, RT_AVRO_TOO_DEEP);
        return;
    }
    switch (schema->kind) {
    case RT_AVRO_BYTES:
    case RT_AVRO_STRING: rt_avro_take_bytes(in); break;
    case RT_AVRO_ARRAY:
    case RT_AVRO_MAP: skip_items(in, schema, depth + 1); break;
    case RT_AVRO_RECORD:
        for (uint32_t i = 0; i < schema->count && !in->fault; i++)
            skip(in, schema->members[i].schema, depth + 1);
        break;
    case RT_AVRO_UNION: {
        uint32_t branch = rt_avro_take_index(in, schema->count);
        if (!in->fault)
            skip(in, schema->members[branch].schema, depth);
        break;
    }
    default: rt_avro_take_number(in);
    }
}

void rt_avro_skip(RtAvroCursor *in, const RtAvroSchema *schema)
{
    skip(in, schema, 0);
}
