/* From Avro's JSON encoding, or a field's default, to the binary encoding. */
#include "runtime/formats/avro/datum.h"

#include "runtime/formats/avro/problems.h"
#include "runtime/values/spelling.h"
#include "runtime/values/utf8.h"

typedef struct {
    RtBuffer *out;
    bool is_default;
    int64_t values; /* counted, since a default may hold records with defaults of their own */
} Rewrite;

static RtAvroFault add_value(Rewrite *r, const RtJson *json, const RtAvroSchema *schema, int depth);

static bool is_written_as(const RtJson *json, RtAvroKind kind)
{
    switch (kind) {
    case RT_AVRO_NULL: return json->kind == RT_JSON_NULL;
    case RT_AVRO_BOOLEAN: return json->kind == RT_JSON_BOOLEAN;
    case RT_AVRO_INT:
    case RT_AVRO_LONG: return json->kind == RT_JSON_NUMBER;
    case RT_AVRO_FLOAT: /* NaN and the infinities are strings */
    case RT_AVRO_DOUBLE: return json->kind == RT_JSON_NUMBER || json->kind == RT_JSON_STRING;
    case RT_AVRO_RECORD:
    case RT_AVRO_MAP: return json->kind == RT_JSON_OBJECT;
    case RT_AVRO_ARRAY: return json->kind == RT_JSON_ARRAY;
    case RT_AVRO_UNION: return true;
    default: return json->kind == RT_JSON_STRING;
    }
}

static RtAvroFault add_number(RtBuffer *out, const RtJson *json, const RtAvroSchema *schema)
{
    bool is_integer = schema->size == RT_AVRO_SIZE_VARIES;
    weir_type type = {schema->kind == RT_AVRO_FLOAT ? WEIR_FLOAT : WEIR_DOUBLE};
    int64_t value = 0;
    if (rt_parse_value(is_integer ? &(weir_type){WEIR_BIGINT} : &type, RT_READ_AS_FIELD, json->text,
                       json->size, &value) ||
        (schema->kind == RT_AVRO_INT && value != (int32_t)value))
        return RT_AVRO_MISMATCH;
    if (is_integer)
        rt_avro_add_number(out, value);
    else
        rt_buffer_add(out, &value, (size_t)schema->size);
    return RT_AVRO_SOUND;
}

static RtAvroFault add_bytes(RtBuffer *out, const RtJson *json, const RtAvroSchema *schema)
{
    RtSpan text = {json->text, json->text + json->size};
    if (schema->kind == RT_AVRO_BYTES)
        rt_avro_add_number(out, rt_count_characters(text));
    else if (rt_count_characters(text) != schema->size)
        return RT_AVRO_MISMATCH;
    while (!rt_span_is_empty(text)) {
        int32_t code = rt_code_point(rt_take_character(&text));
        if (code < 0 || code > UINT8_MAX)
            return RT_AVRO_MISMATCH;
        rt_buffer_add_byte(out, (char)code);
    }
    return RT_AVRO_SOUND;
}

/* Null if the schema has no member of that name. */
static const RtAvroMember *add_index(RtBuffer *out, const RtAvroSchema *schema, const char *name,
                                     size_t size)
{
    const RtAvroMember *member = rt_avro_member(schema, name, size);
    if (member)
        rt_avro_add_number(out, member - schema->members);
    return member;
}

static RtAvroFault add_named_branch(Rewrite *r, const RtJson *json, const RtAvroSchema *schema,
                                    int depth)
{
    if (json->kind == RT_JSON_NULL)
        return add_index(r->out, schema, "null", strlen("null")) ? RT_AVRO_SOUND : RT_AVRO_MISMATCH;
    if (json->kind != RT_JSON_OBJECT || json->size != 1)
        return RT_AVRO_MISMATCH;
    const RtAvroMember *branch = add_index(r->out, schema, json[1].text, json[1].size);
    return branch ? add_value(r, json + 2, branch->schema, depth) : RT_AVRO_MISMATCH;
}

static RtAvroFault add_first_fitting_branch(Rewrite *r, const RtJson *json,
                                            const RtAvroSchema *schema, int depth)
{
    RtAvroFault fault = RT_AVRO_MISMATCH;
    size_t start = r->out->size;
    for (uint32_t i = 0; i < schema->count && fault == RT_AVRO_MISMATCH; i++) {
        r->out->size = start;
        rt_avro_add_number(r->out, i);
        fault = add_value(r, json, schema->members[i].schema, depth);
    }
    return fault;
}

static RtAvroFault add_record(Rewrite *r, const RtJson *json, const RtAvroSchema *schema, int depth)
{
    RtAvroFault fault = RT_AVRO_SOUND;
    bool was_default = r->is_default;
    const RtJson *key = json + 1; /* fields mostly come in the schema's order */
    for (uint32_t i = 0; i < schema->count && !fault; i++) {
        const RtAvroMember *field = &schema->members[i];
        size_t size = strlen(field->name);
        bool is_next = key < rt_json_after(json) && key->size == size &&
                       memcmp(key->text, field->name, size) == 0;
        const RtJson *value = is_next ? key + 1 : rt_json_member(json, field->name, size);
        key = value ? rt_json_after(value) : key;
        r->is_default = was_default || !value;
        fault = add_value(r, value ? value : field->fallback, field->schema, depth);
    }
    r->is_default = was_default;
    return fault;
}

static RtAvroFault add_items(Rewrite *r, const RtJson *json, const RtAvroSchema *schema, int depth)
{
    RtAvroFault fault = RT_AVRO_SOUND;
    if (json->size)
        rt_avro_add_number(r->out, json->size);
    for (const RtJson *item = json + 1; item < rt_json_after(json) && !fault;
         item = rt_json_after(item)) {
        if (schema->kind == RT_AVRO_MAP) {
            rt_avro_add_bytes(r->out, item->text, item->size);
            item++;
        }
        fault = add_value(r, item, schema->members->schema, depth);
    }
    rt_avro_add_number(r->out, 0);
    return fault;
}

static RtAvroFault add_value(Rewrite *r, const RtJson *json, const RtAvroSchema *schema, int depth)
{
    if (++r->values > RT_AVRO_MAX_ITEMS || r->out->size > RT_AVRO_MAX_BLOCK)
        return RT_AVRO_TOO_LONG;
    if (depth > RT_AVRO_MAX_DEPTH)
        return RT_AVRO_TOO_DEEP;
    if (!json || !is_written_as(json, schema->kind))
        return RT_AVRO_MISMATCH;
    switch (schema->kind) {
    case RT_AVRO_NULL: return RT_AVRO_SOUND;
    case RT_AVRO_BOOLEAN:
        rt_buffer_add_byte(r->out, (char)(*json->text == 't'));
        return RT_AVRO_SOUND;
    case RT_AVRO_STRING: rt_avro_add_bytes(r->out, json->text, json->size); return RT_AVRO_SOUND;
    case RT_AVRO_BYTES:
    case RT_AVRO_FIXED: return add_bytes(r->out, json, schema);
    case RT_AVRO_ENUM:
        return add_index(r->out, schema, json->text, json->size) ? RT_AVRO_SOUND : RT_AVRO_MISMATCH;
    case RT_AVRO_RECORD: return add_record(r, json, schema, depth + 1);
    case RT_AVRO_ARRAY:
    case RT_AVRO_MAP: return add_items(r, json, schema, depth + 1);
    case RT_AVRO_UNION:
        return r->is_default ? add_first_fitting_branch(r, json, schema, depth)
                             : add_named_branch(r, json, schema, depth);
    default: return add_number(r->out, json, schema);
    }
}

RtAvroFault rt_avro_from_json(const RtJson *json, const RtAvroSchema *schema, bool is_default,
                              RtBuffer *out)
{
    RtAvroFault fault = add_value(&(Rewrite){out, is_default}, json, schema, 0);
    return out->failed ? RT_AVRO_NO_MEMORY : fault;
}

bool rt_avro_rewrite_json(RtJsonParser *parser, RtSpan text, const char *noun,
                          const RtAvroSchema *schema, RtBuffer *out, RtRemark *failure)
{
    const RtJson *json = NULL;
    RtJsonStatus status = rt_json_parse(parser, text, &json);
    if (status == RT_JSON_NO_MEMORY)
        return rt_avro_no_memory(failure);
    if (status)
        return rt_avro_fail(failure, WEIR_BAD_DATA,
                            "the %s is not valid JSON of at most 16 MB and 500 levels", noun);
    size_t size = out->size;
    RtAvroFault fault = rt_avro_from_json(json, schema, false, out);
    if (fault)
        out->size = size;
    return !fault || rt_avro_explain(failure, "", fault);
}
