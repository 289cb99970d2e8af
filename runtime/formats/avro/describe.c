/* The columns that a writer's schema implies. */
#include "runtime/formats/avro/container.h"
#include "runtime/formats/avro/format.h"
#include "runtime/formats/avro/problems.h"
#include "runtime/values/nested.h"

enum { MAX_FIELDS = 100000 };

typedef struct {
    RtArena *arena;
    RtRemark *failure;
    size_t fields;
    int depth;
    const RtAvroSchema *path[RT_MAX_TYPE_DEPTH]; /* the types that enclose this one */
} Survey;

static bool describe_type(Survey *s, const RtAvroSchema *schema, weir_type *type);

static weir_field *add_members(Survey *s, weir_type *type, weir_kind kind, uint32_t count)
{
    s->fields += count;
    if (s->fields > MAX_FIELDS) {
        rt_avro_fail(s->failure, WEIR_LIMIT, "the schema implies more than 100,000 fields");
        return NULL;
    }
    weir_field *members = rt_avro_allocate(s->arena, count * sizeof *members, s->failure);
    *type = (weir_type){kind, .member_count = count, .members = members};
    return members;
}

static bool describe_record(Survey *s, const RtAvroSchema *record, weir_type *type)
{
    weir_field *fields = add_members(s, type, WEIR_ROW, record->count);
    for (uint32_t i = 0; fields && i < record->count; i++) {
        fields[i].name = record->members[i].name;
        if (!describe_type(s, record->members[i].schema, &fields[i].type))
            return false;
    }
    return fields;
}

static bool describe_items(Survey *s, const RtAvroSchema *schema, weir_type *type)
{
    bool is_map = schema->kind == RT_AVRO_MAP;
    weir_field *members = add_members(s, type, is_map ? WEIR_MAP : WEIR_ARRAY, 1 + is_map);
    if (!members)
        return false;
    members[0] = (weir_field){"key", {WEIR_STRING}};
    members[is_map].name = is_map ? "value" : "element";
    return describe_type(s, schema->members->schema, &members[is_map].type);
}

/* A ROW with a field for each branch, which has the short name unless that means another. */
static bool describe_branches(Survey *s, const RtAvroSchema *schema, weir_type *type)
{
    const RtAvroMember *null = rt_avro_member(schema, "null", strlen("null"));
    weir_field *field = add_members(s, type, WEIR_ROW, schema->count - (null != NULL));
    for (const RtAvroMember *branch = schema->members;
         field && branch < schema->members + schema->count; branch++) {
        if (branch == null)
            continue;
        const char *name = rt_avro_short_name(branch->schema);
        field->name = rt_avro_branch(schema, name) == branch ? name : branch->name;
        if (!describe_type(s, branch->schema, &field->type))
            return false;
        field++->type.nullable = true;
    }
    return field;
}

static weir_type scalar_type(const RtAvroSchema *schema)
{
    static const weir_kind plain[] = {
        [RT_AVRO_NULL] = WEIR_STRING, [RT_AVRO_BOOLEAN] = WEIR_BOOLEAN,
        [RT_AVRO_INT] = WEIR_INT,     [RT_AVRO_LONG] = WEIR_BIGINT,
        [RT_AVRO_FLOAT] = WEIR_FLOAT, [RT_AVRO_DOUBLE] = WEIR_DOUBLE,
        [RT_AVRO_BYTES] = WEIR_BYTES, [RT_AVRO_STRING] = WEIR_STRING,
        [RT_AVRO_FIXED] = WEIR_BYTES, [RT_AVRO_ENUM] = WEIR_STRING,
    };
    static const weir_kind logical[] = {
        [RT_AVRO_DECIMAL] = WEIR_DECIMAL,
        [RT_AVRO_UUID] = WEIR_STRING,
        [RT_AVRO_DATE] = WEIR_DATE,
        [RT_AVRO_TIME] = WEIR_TIME,
        [RT_AVRO_INSTANT] = WEIR_TIMESTAMP_LTZ,
        [RT_AVRO_WALL_CLOCK] = WEIR_TIMESTAMP,
    };
    if (!schema->meaning || schema->precision > RT_MAX_DECIMAL_DIGITS)
        return (weir_type){plain[schema->kind]};
    return (weir_type){logical[schema->meaning], schema->precision, (uint8_t)schema->scale};
}

/* SQL has no type that holds itself, none without members, and none past a depth. A union needs
 * room for its ROW, as its branches may be scalars. */
static bool needs_json(const Survey *s, const RtAvroSchema *schema)
{
    for (int i = 0; i < s->depth; i++)
        if (s->path[i] == schema && schema->kind == RT_AVRO_RECORD)
            return true;
    if (schema->kind == RT_AVRO_UNION)
        return schema->count < 2;
    return !schema->count || s->depth >= RT_MAX_TYPE_DEPTH - 2;
}

static bool describe_nested(Survey *s, const RtAvroSchema *schema, weir_type *type)
{
    s->path[s->depth++] = schema;
    bool described = false;
    switch (schema->kind) {
    case RT_AVRO_RECORD: described = describe_record(s, schema, type); break;
    case RT_AVRO_UNION: described = describe_branches(s, schema, type); break;
    default: described = describe_items(s, schema, type);
    }
    s->depth--;
    return described;
}

static bool describe_type(Survey *s, const RtAvroSchema *schema, weir_type *type)
{
    const RtAvroSchema *sole = rt_avro_sole_branch(schema), *value = sole ? sole : schema;
    if (value->kind < RT_AVRO_RECORD)
        *type = scalar_type(value);
    else if (needs_json(s, value))
        *type = (weir_type){WEIR_STRING};
    else if (!describe_nested(s, value, type))
        return false;
    type->nullable =
        schema->kind == RT_AVRO_NULL ||
        (schema->kind == RT_AVRO_UNION && rt_avro_member(schema, "null", strlen("null")));
    return true;
}

static const RtAvroSchema *find_schema(const RtSample *sample, RtRemark *failure)
{
    RtAvroOptions options;
    rt_avro_read_options(sample->table, &options, &(RtOptionProblem){0});
    if (options.reader_schema || options.writer_schema) {
        options.writer_schema = options.reader_schema ? NULL : options.writer_schema;
        return rt_avro_message_schema(sample->arena, sample->table, &options, failure);
    }
    if (options.bare) {
        rt_avro_fail(failure, WEIR_BAD_DATA,
                     "bare messages do not hold their schema; add '" RT_AVRO_WRITER_SCHEMA "'");
        return NULL;
    }
    char *bytes = rt_avro_allocate(sample->arena, sample->bytes.size + RT_AVRO_PADDING, failure);
    if (!bytes)
        return NULL;
    RtAvroCursor in = {bytes, mempcpy(bytes, sample->bytes.bytes, sample->bytes.size)};
    RtAvroHeader header;
    return rt_avro_take_header(&in, &header, failure)
               ? rt_avro_parse_schema(sample->arena, header.schema, failure)
               : NULL;
}

bool rt_avro_describe(const RtSample *sample, RtDescription *description, RtRemark *failure)
{
    const RtAvroSchema *schema = find_schema(sample, failure);
    const RtAvroSchema *record = schema ? rt_avro_row_record(sample->arena, schema, failure) : NULL;
    weir_type row;
    if (!record || !describe_nested(&(Survey){sample->arena, failure}, record, &row))
        return false;
    description->fields = (weir_field *)row.members;
    description->field_count = row.member_count;
    return row.member_count || rt_avro_fail(failure, WEIR_BAD_DATA, "the schema has no fields");
}
