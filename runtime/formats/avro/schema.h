/* An Avro schema, parsed from its JSON. Named types are shared, so it is a graph that may have
 * cycles. */
#pragma once

#include "runtime/formats/avro/wire.h"
#include "runtime/formats/decoder.h"
#include "runtime/formats/json/parser.h"

enum { RT_AVRO_MAX_SCHEMA = 2 << 20, RT_AVRO_SIZE_VARIES = -1 };

typedef enum {
    RT_AVRO_NULL,
    RT_AVRO_BOOLEAN,
    RT_AVRO_INT,
    RT_AVRO_LONG,
    RT_AVRO_FLOAT,
    RT_AVRO_DOUBLE,
    RT_AVRO_BYTES,
    RT_AVRO_STRING,
    RT_AVRO_FIXED,
    RT_AVRO_ENUM,
    RT_AVRO_RECORD,
    RT_AVRO_ARRAY,
    RT_AVRO_MAP,
    RT_AVRO_UNION,
} RtAvroKind;

/* A logical type, by what it says of a value. */
typedef enum {
    RT_AVRO_PLAIN,
    RT_AVRO_DECIMAL,
    RT_AVRO_UUID,
    RT_AVRO_DATE,
    RT_AVRO_TIME,
    RT_AVRO_INSTANT,
    RT_AVRO_WALL_CLOCK,
} RtAvroMeaning;

typedef struct {
    const char *name;
    RtAvroKind kind;
    RtAvroMeaning meaning;
    int digits; /* of a second */
} RtAvroLogicalType;

extern const RtAvroLogicalType rt_avro_logical_types[]; /* ending in one with no name */

typedef struct RtAvroSchema RtAvroSchema;

/* A record's field, an enum's symbol, a union's branch, or the item of an array or a map. */
typedef struct {
    const char *name;
    const RtAvroSchema *schema;
    const RtJson *aliases, *fallback; /* a field's; NULL if it has none */
} RtAvroMember;

struct RtAvroSchema {
    RtAvroKind kind;
    RtAvroMeaning meaning;
    const char *name;     /* the full name of a named type, or else the kind's */
    const char *label;    /* for messages: the logical type's name, or else the kind's */
    int precision, scale; /* digits of a decimal or of a second */
    int64_t size;         /* of every value, or RT_AVRO_SIZE_VARIES */
    uint32_t count;
    RtAvroMember *members;
    const RtAvroMember *fallback; /* an enum's default symbol, or NULL */
    const struct RtAvroNames *names;
};

/* The result lies in the arena, and every string of its JSON is terminated. NULL on a failure. */
const RtAvroSchema *rt_avro_parse_schema(RtArena *arena, RtSpan text, RtRemark *failure);

/* The field, symbol or branch with that name, or else the field with that alias; or NULL. */
const RtAvroMember *rt_avro_member(const RtAvroSchema *schema, const char *name, size_t size);

const char *rt_avro_kind_name(RtAvroKind kind);

/* A type's name without its namespace. */
const char *rt_avro_short_name(const RtAvroSchema *schema);

/* A union's branch with that full name, or else the first with that short one; or NULL. */
const RtAvroMember *rt_avro_branch(const RtAvroSchema *schema, const char *name);

/* The only branch of a union that is not null; NULL if it has none or several. Any other schema
 * gives itself. */
const RtAvroSchema *rt_avro_sole_branch(const RtAvroSchema *schema);

/* The record whose fields are the columns: the schema, or its sole branch. A schema of any other
 * kind becomes the one field, `value`, of a new record. NULL if memory ran out. */
const RtAvroSchema *rt_avro_row_record(RtArena *arena, const RtAvroSchema *schema,
                                       RtRemark *failure);
