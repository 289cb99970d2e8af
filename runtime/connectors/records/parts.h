/* A record's key and its value, each as a table that a format can take: with only its own columns,
 * and with options that have lost their "key." or "value.". */
#pragma once

#include "runtime/connectors/io.h"
#include "runtime/formats/format.h"

typedef struct {
    RtMessageHost host; /* first, so that a format that needs a server can find the rest */
    RtIo *io;
    const char *role;  /* "key" or "value" */
    const char *topic; /* NULL unless it is written */
    int remarks;       /* how many have been told */
    uint64_t last_remark;

    const RtFormat *format; /* NULL if the records have no such part */
    const char *prefix;     /* that its options had */
    weir_table table;
    uint32_t *columns; /* each field's place in the whole table */
    int *options;      /* and each option's */
} RtRecordPart;

/* It must not move. All zeros can be closed. */
typedef struct {
    RtArena arena;
    const weir_table *table;
    bool is_upsert;
    bool value_has_key; /* the key's columns are in the value too */
    RtRecordPart key, value;
} RtRecordParts;

/* Checks the options that say how the columns are divided. A part's format is NULL too if it is not
 * built. */
bool rt_record_parts_divide(RtRecordParts *parts, RtMemory *memory, const weir_table *table,
                            bool is_upsert, RtOptionProblem *problem);

/* Divides a checked table, and readies each part's host. */
bool rt_record_parts_open(RtRecordParts *parts, RtIo *io, const weir_table *table, bool is_upsert,
                          const char *topic);
void rt_record_parts_close(RtRecordParts *parts);

/* Leaves a format's failure in the RtIo, unless that has one. Returns false. */
bool rt_record_part_fail(const RtRecordPart *part, const RtRemark *failure);
