/* Resolves a writer's schema against a table, once, into steps: one for each of the writer's
 * fields, in its order, and then one for each column that it lacks. */
#pragma once

#include "runtime/formats/avro/schema.h"

typedef enum {
    RT_AVRO_SKIP,
    RT_AVRO_REFUSE, /* a union's branch that does not fit the column */
    RT_AVRO_GIVE_NULL,
    RT_AVRO_GIVE_DEFAULT, /* parts: the step that reads `constant` */
    RT_AVRO_READ_BOOLEAN,
    RT_AVRO_READ_INTEGER, /* that the column holds as it stands */
    RT_AVRO_READ_TICKS,   /* in another unit, or on another clock */
    RT_AVRO_READ_REAL,
    RT_AVRO_READ_DECIMAL,
    RT_AVRO_READ_TEXT,
    RT_AVRO_READ_BYTES,
    RT_AVRO_READ_UUID,
    RT_AVRO_READ_SYMBOL,
    RT_AVRO_READ_AS_JSON,
    RT_AVRO_READ_ROW,          /* parts: as for a table */
    RT_AVRO_READ_ITEMS,        /* parts: the item */
    RT_AVRO_READ_BRANCH,       /* parts: the branches */
    RT_AVRO_READ_BRANCH_FIELD, /* the same, each for its own field of a ROW */
} RtAvroAction;

/* Room for a value of any type, at the alignment that an arena gives. */
typedef struct {
    weir_text value;
    bool is_null;
} RtAvroSlot;

typedef struct RtAvroStep {
    RtAvroAction action;
    const RtAvroSchema *schema; /* the writer's */
    const weir_type *type;      /* the table's; NULL if the value is skipped */
    const char *name;           /* of the field, for messages; NULL for an item or a branch */
    const struct RtAvroStep *parent;
    uint32_t target; /* the column, or the ROW's field, that it fills */

    uint32_t count;
    struct RtAvroStep *parts;
    RtAvroSlot *slots; /* for a ROW's fields, or an enum's symbols; null if the reader lacks one */
    RtSpan constant;
    int64_t least, most; /* of an integer, or of ticks */
    bool changes_clock;  /* from UTC to the session's wall clock, or back */
} RtAvroStep;

enum { RT_AVRO_MAX_WARNINGS = 3 };

typedef struct {
    const RtAvroSchema *writer;
    RtAvroStep row;
    struct RtAvroShortcut *shortcuts; /* for each part of the row; see rows.c */
    uint32_t missing;                 /* fields that the writer lacks, and are NULL for that */
    RtRemark warnings[RT_AVRO_MAX_WARNINGS]; /* about the first of them */
} RtAvroPlan;

typedef struct {
    const weir_table *table;
    const RtAvroSchema *reader; /* gives defaults and aliases; may be NULL */
    bool legacy_timestamps;     /* a TIMESTAMP shows an instant in UTC, and not in its zone */
} RtAvroTarget;

/* The plan lies in the arena, and borrows the schemas and the table. NULL on a failure. */
const RtAvroPlan *rt_avro_plan(RtArena *arena, const RtAvroSchema *writer,
                               const RtAvroTarget *target, RtRemark *failure);

/* Words a fault in a step's value. Returns false. */
bool rt_avro_blame(const RtAvroStep *step, RtAvroFault fault, RtRemark *failure);

/* Tells of the fields that the writer lacks. */
void rt_avro_tell_of_plan(const RtAvroPlan *plan, RtRemarkCallback *tell, void *user);
