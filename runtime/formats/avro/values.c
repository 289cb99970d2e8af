#include "runtime/formats/avro/values.h"

#include "runtime/formats/avro/datum.h"
#include "runtime/values/decimal.h"
#include "runtime/values/digits.h"
#include "runtime/values/nested.h"
#include "runtime/values/zone.h"

static void check(RtAvroCursor *in, RtOutcome outcome)
{
    if (outcome == RT_NO_MEMORY)
        rt_avro_fault(in, RT_AVRO_NO_MEMORY);
    else if (outcome)
        rt_avro_fault(in, outcome == RT_OVERFLOW ? RT_AVRO_OUT_OF_RANGE : RT_AVRO_TOO_LONG);
}

/* ---- Numbers ---- */

static void store_in_range(RtAvroCursor *in, const RtAvroStep *step, weir_int128 number,
                           void *value)
{
    if (number < step->least || number > step->most)
        rt_avro_fault(in, RT_AVRO_OUT_OF_RANGE);
    else
        rt_store_integer(value, rt_type_size(*step->type), number);
}

static weir_int128 take_ticks(RtAvroCursor *in, const RtAvroStep *step)
{
    const weir_type *type = step->type;
    int64_t from = rt_ticks_per_second(step->schema->precision);
    int64_t to = rt_ticks_per_second(type->precision);
    int64_t ticks = rt_avro_take_integer(in, step->schema);
    if (step->changes_clock)
        ticks = type->kind == WEIR_TIMESTAMP ? rt_wall_clock_of(type->zone, ticks, from)
                                             : rt_instant_of(type->zone, ticks, from);
    int64_t kept = (int64_t)rt_powers_of_ten[type->precision]; /* parts of a second */
    if (from <= kept)
        return (weir_int128)ticks * (to / from);
    return (weir_int128)rt_floor_divide(ticks, from / kept) * (to / kept);
}

/* The digits of an integer or a decimal, which has them in two's complement, high byte first. */
static weir_int128 take_digits(RtAvroCursor *in, const RtAvroSchema *schema)
{
    if (schema->meaning != RT_AVRO_DECIMAL)
        return rt_avro_take_integer(in, schema);
    RtSpan bytes = rt_avro_take_span(in, schema);
    weir_int128 digits = !rt_span_is_empty(bytes) && *bytes.begin & 0x80 ? -1 : 0;
    for (const char *at = bytes.begin; at < bytes.end; at++) {
        if (digits >> 119 != digits >> 127) {
            rt_avro_fault(in, RT_AVRO_OUT_OF_RANGE);
            return 0;
        }
        digits = digits * 256 + (uint8_t)*at;
    }
    return digits;
}

static void read_decimal(RtAvroCursor *in, const RtAvroStep *step, void *value)
{
    const weir_type *type = step->type;
    weir_int128 digits = take_digits(in, step->schema), result = 0;
    check(in,
          rt_decimal_rescale(&result, &digits, step->schema->scale, type->precision, type->scale));
    rt_store_integer(value, rt_type_size(*type), result);
}

static void read_real(RtAvroCursor *in, const RtAvroStep *step, void *value)
{
    const RtAvroSchema *schema = step->schema;
    bool is_real = schema->kind == RT_AVRO_FLOAT || schema->kind == RT_AVRO_DOUBLE;
    weir_int128 digits = is_real ? 0 : take_digits(in, schema);
    if (step->type->kind == WEIR_FLOAT)
        *(float *)value = is_real ? (float)rt_avro_take_real(in, schema)
                                  : rt_decimal_to_float(&digits, schema->scale);
    else
        *(double *)value =
            is_real ? rt_avro_take_real(in, schema) : rt_decimal_to_double(&digits, schema->scale);
}

/* ---- Text ---- */

static void keep_text(RtAvroReading *r, const char *bytes, size_t size, weir_text *text)
{
    *text = weir_text_of(bytes, r->in.fault ? 0 : (uint32_t)size);
    check(&r->in, rt_arena_keep_text(r->arena, text) ? RT_OK : RT_NO_MEMORY);
}

static void read_uuid(RtAvroReading *r, const RtAvroStep *step, weir_text *text)
{
    char spelling[] = "00000000-0000-0000-0000-000000000000", *out = spelling;
    RtSpan bytes = rt_avro_take_span(&r->in, step->schema);
    for (const char *at = bytes.begin; at < bytes.end; at++)
        out = rt_put_hex(out + (*out == '-'), (uint8_t)*at, RT_HEX_LOWER);
    keep_text(r, spelling, strlen(spelling), text);
}

static void read_symbol(RtAvroCursor *in, const RtAvroStep *step, weir_text *text)
{
    uint32_t index = rt_avro_take_index(in, step->schema->count);
    if (!in->fault && step->slots[index].is_null)
        rt_avro_fault(in, RT_AVRO_UNKNOWN_SYMBOL);
    if (!in->fault)
        *text = step->slots[index].value;
}

static void read_as_json(RtAvroReading *r, const RtAvroStep *step, weir_text *text)
{
    r->scratch->size = 0;
    rt_avro_to_json(&r->in, step->schema, r->scratch);
    keep_text(r, r->scratch->bytes, r->scratch->size, text);
}

/* ---- Nested values ---- */

static void finish(RtAvroCursor *in, RtBuilder *out, const weir_type *type, weir_text *value)
{
    if (!in->fault)
        check(in, rt_build_finish(out, type, value));
}

/* The fields wait in slots, since the writer's order may not be the ROW's. */
static void read_row(RtAvroReading *r, const RtAvroStep *step, weir_text *value)
{
    for (const RtAvroStep *part = step->parts; part < step->parts + step->count; part++) {
        RtAvroSlot *slot = &step->slots[part->target];
        bool has_value = rt_avro_read(r, part, &slot->value);
        if (r->in.fault)
            return;
        if (part->type)
            slot->is_null = !has_value;
    }
    RtBuilder out;
    rt_build_begin(&out, r->arena);
    for (uint32_t i = 0; i < step->type->member_count; i++)
        rt_build_value(&out, &step->type->members[i].type,
                       step->slots[i].is_null ? NULL : &step->slots[i].value);
    finish(&r->in, &out, step->type, value);
}

static void read_items(RtAvroReading *r, const RtAvroStep *step, weir_text *value)
{
    RtBuilder out;
    rt_build_begin(&out, r->arena);
    for (int64_t left = 0; rt_avro_more_items(&r->in, &left);) {
        RtValue item;
        if (step->schema->kind == RT_AVRO_MAP)
            rt_build_element(&out, rt_avro_take_text(&r->in));
        bool has_value = rt_avro_read(r, step->parts, &item);
        if (has_value && step->type->kind == WEIR_MULTISET && item.i32 < 1)
            rt_avro_fault(&r->in, RT_AVRO_OUT_OF_RANGE);
        rt_build_value(&out, step->parts->type, has_value ? &item : NULL);
        check(&r->in, out.outcome);
    }
    finish(&r->in, &out, step->type, value);
}

static bool read_branch(RtAvroReading *r, const RtAvroStep *step, void *value)
{
    uint32_t index = rt_avro_take_index(&r->in, step->count);
    if (r->in.fault)
        return false;
    const RtAvroStep *branch = &step->parts[index];
    if (step->action == RT_AVRO_READ_BRANCH)
        return rt_avro_read(r, branch, value);
    if (branch->schema->kind == RT_AVRO_NULL)
        return false;
    RtValue field;
    bool has_value = rt_avro_read(r, branch, &field);
    RtBuilder out;
    rt_build_begin(&out, r->arena);
    for (uint32_t i = 0; i < step->type->member_count; i++)
        rt_build_value(&out, &step->type->members[i].type,
                       has_value && i == branch->target ? &field : NULL);
    finish(&r->in, &out, step->type, value);
    return true;
}

static bool read_default(RtAvroReading *r, const RtAvroStep *step, void *value)
{
    RtAvroReading constant = {{step->constant.begin, step->constant.end}, r->arena, r->scratch};
    bool has_value = rt_avro_read(&constant, step->parts, value);
    if (constant.in.fault) {
        rt_avro_fault(&r->in, constant.in.fault);
        r->culprit = constant.culprit;
    }
    return has_value;
}

static bool act(RtAvroReading *r, const RtAvroStep *step, void *value)
{
    RtAvroCursor *in = &r->in;
    const RtAvroSchema *schema = step->schema;
    switch (step->action) {
    case RT_AVRO_SKIP: rt_avro_skip(in, schema); return false;
    case RT_AVRO_REFUSE: rt_avro_fault(in, RT_AVRO_MISMATCH); return false;
    case RT_AVRO_GIVE_NULL: return false;
    case RT_AVRO_GIVE_DEFAULT: return read_default(r, step, value);
    case RT_AVRO_READ_BRANCH:
    case RT_AVRO_READ_BRANCH_FIELD: return read_branch(r, step, value);
    case RT_AVRO_READ_BOOLEAN: *(bool *)value = rt_avro_take_boolean(in); break;
    case RT_AVRO_READ_INTEGER:
        store_in_range(in, step, rt_avro_take_integer(in, schema), value);
        break;
    case RT_AVRO_READ_TICKS: store_in_range(in, step, take_ticks(in, step), value); break;
    case RT_AVRO_READ_REAL: read_real(in, step, value); break;
    case RT_AVRO_READ_DECIMAL: read_decimal(in, step, value); break;
    case RT_AVRO_READ_TEXT: *(weir_text *)value = rt_text_of_span(rt_avro_take_text(in)); break;
    case RT_AVRO_READ_BYTES:
        *(weir_text *)value = rt_text_of_span(rt_avro_take_span(in, schema));
        break;
    case RT_AVRO_READ_UUID: read_uuid(r, step, value); break;
    case RT_AVRO_READ_SYMBOL: read_symbol(in, step, value); break;
    case RT_AVRO_READ_AS_JSON: read_as_json(r, step, value); break;
    case RT_AVRO_READ_ROW: read_row(r, step, value); break;
    case RT_AVRO_READ_ITEMS: read_items(r, step, value); break;
    }
    return true;
}

bool rt_avro_read(RtAvroReading *reading, const RtAvroStep *step, void *value)
{
    if (reading->in.fault)
        return false;
    bool has_value = act(reading, step, value);
    if (!has_value && step->type && !step->type->nullable)
        rt_avro_fault(&reading->in, RT_AVRO_UNWANTED_NULL);
    if (reading->in.fault && !reading->culprit)
        reading->culprit = step;
    return has_value && !reading->in.fault;
}
