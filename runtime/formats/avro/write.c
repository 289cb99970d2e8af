#include "runtime/formats/avro/write.h"

#include <stdarg.h>
#include <stdio.h>

#include "runtime/formats/avro/problems.h"
#include "runtime/formats/avro/schema.h"
#include "runtime/values/nested.h"

/* ---- The schema ---- */

#define NAMESPACE "org.apache.flink.avro.generated"
#define ROW_NAME "record"

enum { MAX_PATH = 512 };

typedef struct {
    RtBuffer *out;
    bool legacy_timestamps;
    const char *column;
    char path[MAX_PATH]; /* names a record here: ROW_NAME, and each field on the way after a _ */
    int clashes;
    RtRemark *failure;
} Derivation;

static bool add_type(Derivation *d, const weir_type *type);

static bool is_avro_name(const char *name)
{
    for (const char *at = name; *at; at++)
        if (!rt_is_letter(*at) && !rt_is_digit(*at) && *at != '_')
            return false;
    return *name && !rt_is_digit(*name);
}

static bool refuse_type(Derivation *d, const weir_type *type, const char *reason)
{
    char spelling[RT_SPELLING_MAX];
    return rt_avro_fail(d->failure, WEIR_BAD_DATA, "column %s: Avro cannot hold %s%s",
                        RT_AVRO_SHOWN(d->column), rt_spell_type(type, spelling), reason);
}

__attribute__((format(printf, 2, 3))) static bool add(Derivation *d, const char *format, ...)
{
    enum { LONGEST = 128 };
    char *end = rt_buffer_room(d->out, LONGEST);
    va_list arguments;
    va_start(arguments, format);
    d->out->size += end ? (size_t)vsnprintf(end, LONGEST, format, arguments) : 0;
    va_end(arguments);
    return true;
}

static bool add_field(Derivation *d, const weir_field *field)
{
    if (!is_avro_name(field->name))
        return rt_avro_fail(d->failure, WEIR_BAD_DATA,
                            "Avro cannot name a field '%s': it allows ASCII letters, digits and _, "
                            "and no digit first; rename it in the table that is written",
                            RT_AVRO_SHOWN(field->name));
    add(d, "{\"name\":\"");
    rt_buffer_add_string(d->out, field->name);
    return add(d, "\",\"type\":") && add_type(d, &field->type) &&
           add(d, "%s}", field->type.nullable ? ",\"default\":null" : "");
}

/* Names made from paths can clash, as a_b does with a.b. The later one then gains a number. */
static void add_record_name(Derivation *d)
{
    char name[2 * MAX_PATH];
    snprintf(name, sizeof name, "\"%s\",\"namespace\"", d->path);
    while (d->out->size && memmem(d->out->bytes, d->out->size, name, strlen(name)))
        snprintf(name, sizeof name, "\"%s_%d\",\"namespace\"", d->path, ++d->clashes);
    add(d, "{\"type\":\"record\",\"name\":");
    rt_buffer_add_string(d->out, name);
    add(d, ":\"" NAMESPACE "\"");
}

static bool add_record(Derivation *d, const weir_field *fields, uint32_t count)
{
    size_t length = strlen(d->path);
    add_record_name(d);
    add(d, ",\"fields\":[");
    for (uint32_t i = 0; i < count; i++) {
        if (length == strlen(ROW_NAME))
            d->column = fields[i].name;
        snprintf(d->path + length, sizeof d->path - length, "_%s", fields[i].name);
        if (!add(d, "%s", i ? "," : "") || !add_field(d, &fields[i]))
            return false;
    }
    return add(d, "]}");
}

static bool add_time(Derivation *d, const weir_type *type, RtAvroMeaning meaning)
{
    for (const RtAvroLogicalType *logical = rt_avro_logical_types; logical->name; logical++)
        if (logical->meaning == meaning && logical->digits >= type->precision)
            return add(d, "{\"type\":\"%s\",\"logicalType\":\"%s\"}",
                       rt_avro_kind_name(logical->kind), logical->name);
    return refuse_type(d, type, ", as its times of day have at most 6 digits");
}

static bool add_plain_type(Derivation *d, const weir_type *type)
{
    switch (type->kind) {
    case WEIR_BOOLEAN: return add(d, "\"boolean\"");
    case WEIR_TINYINT:
    case WEIR_SMALLINT:
    case WEIR_INT: return add(d, "\"int\"");
    case WEIR_BIGINT: return add(d, "\"long\"");
    case WEIR_FLOAT: return add(d, "\"float\"");
    case WEIR_DOUBLE: return add(d, "\"double\"");
    case WEIR_STRING: return add(d, "\"string\"");
    case WEIR_BYTES: return add(d, "\"bytes\"");
    case WEIR_DECIMAL:
        return add(d,
                   "{\"type\":\"bytes\",\"logicalType\":\"decimal\",\"precision\":%d,\"scale\":%d}",
                   type->precision, type->scale);
    case WEIR_DATE: return add_time(d, type, RT_AVRO_DATE);
    case WEIR_TIME: return add_time(d, type, RT_AVRO_TIME);
    case WEIR_TIMESTAMP:
        return add_time(d, type, d->legacy_timestamps ? RT_AVRO_INSTANT : RT_AVRO_WALL_CLOCK);
    case WEIR_TIMESTAMP_LTZ: return add_time(d, type, RT_AVRO_INSTANT);
    case WEIR_ROW: return add_record(d, type->members, type->member_count);
    case WEIR_ARRAY:
        return add(d, "{\"type\":\"array\",\"items\":") && add_type(d, &type->members->type) &&
               add(d, "}");
    case WEIR_MAP:
    case WEIR_MULTISET:
        if (type->members->type.kind != WEIR_STRING)
            return refuse_type(d, type, ", as the keys of its maps are text");
        return add(d, "{\"type\":\"map\",\"values\":") && add_type(d, &type->members[1].type) &&
               add(d, "}");
    default: return refuse_type(d, type, "");
    }
}

static bool add_type(Derivation *d, const weir_type *type)
{
    if (!type->nullable)
        return add_plain_type(d, type);
    return add(d, "[\"null\",") && add_plain_type(d, type) && add(d, "]");
}

bool rt_avro_add_schema(RtBuffer *out, const weir_table *table, bool legacy_timestamps,
                        RtRemark *failure)
{
    Derivation d = {out, legacy_timestamps, .path = ROW_NAME, .failure = failure};
    return add_record(&d, table->fields, table->field_count) &&
           (!out->failed || rt_avro_no_memory(failure));
}

/* ---- Rows ---- */

static bool add_value(RtBuffer *out, const weir_type *type, const void *value);

RtSpan rt_avro_decimal_bytes(const weir_type *type, const void *value,
                             char room[sizeof(weir_int128)])
{
    weir_int128 digits = 0;
    if (rt_type_size(*type) == sizeof digits)
        memcpy(&digits, value, sizeof digits);
    else
        digits = *(const int64_t *)value;
    char *end = room + sizeof digits, *at = end;
    bool fits = false;
    for (; !fits; digits >>= 8) {
        *--at = (char)digits;
        fits = digits >= INT8_MIN && digits <= INT8_MAX;
    }
    return (RtSpan){at, end};
}

static void add_text(RtBuffer *out, RtSpan text)
{
    rt_avro_add_bytes(out, text.begin, rt_span_size(text));
}

static bool add_nested(RtBuffer *out, const weir_type *type, const weir_text *nested)
{
    uint32_t count = weir_element_count(nested);
    bool has_items = type->kind != WEIR_ROW;
    if (has_items && count)
        rt_avro_add_number(out, count / type->member_count);
    for (uint32_t i = 0; i < count; i++) {
        RtElement element = rt_element(nested, i);
        RtValue value = rt_element_value(rt_element_type(type, i), element);
        bool is_key = rt_type_has_keys(*type) && i % 2 == 0;
        if (is_key && element.begin)
            add_text(out, element);
        else if (is_key || !add_value(out, rt_element_type(type, i), element.begin ? &value : NULL))
            return false;
    }
    if (has_items)
        rt_avro_add_number(out, 0);
    return true;
}

static bool add_value(RtBuffer *out, const weir_type *type, const void *value)
{
    if (type->nullable)
        rt_avro_add_number(out, value != NULL);
    return value ? rt_avro_add_present_value(out, type, value) : type->nullable;
}

bool rt_avro_add_present_value(RtBuffer *out, const weir_type *type, const void *value)
{
    switch (type->kind) {
    case WEIR_BOOLEAN: rt_buffer_add(out, value, sizeof(bool)); break;
    case WEIR_FLOAT: rt_buffer_add(out, value, sizeof(float)); break;
    case WEIR_DOUBLE: rt_buffer_add(out, value, sizeof(double)); break;
    case WEIR_TINYINT: rt_avro_add_number(out, *(const int8_t *)value); break;
    case WEIR_SMALLINT: rt_avro_add_number(out, *(const int16_t *)value); break;
    case WEIR_INT:
    case WEIR_DATE: rt_avro_add_number(out, *(const int32_t *)value); break;
    case WEIR_BIGINT:
    case WEIR_TIME:
    case WEIR_TIMESTAMP:
    case WEIR_TIMESTAMP_LTZ: rt_avro_add_number(out, *(const int64_t *)value); break;
    case WEIR_DECIMAL:
        add_text(out, rt_avro_decimal_bytes(type, value, (char[sizeof(weir_int128)]){0}));
        break;
    case WEIR_STRING:
    case WEIR_BYTES: add_text(out, rt_span_of(value)); break;
    default: return add_nested(out, type, value);
    }
    return true;
}

const weir_field *rt_avro_add_row(RtBuffer *out, const weir_table *table, const weir_batch *batch,
                                  size_t row)
{
    for (uint32_t i = 0; i < table->field_count; i++) {
        const weir_field *field = &table->fields[i];
        const weir_column *column = &batch->columns[i];
        if (!add_value(out, &field->type,
                       rt_column_is_null(column, row) ? NULL
                                                      : rt_column_value(column, field->type, row)))
            return field;
    }
    return NULL;
}
