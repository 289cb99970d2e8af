/* The usual steps of a row, cut down to what the loop over rows needs. A shortcut handles only
 * sound and ordinary values, and leaves any other to its step. */
#pragma once

#include "runtime/formats/avro/plan.h"

typedef enum {
    RT_AVRO_NO_SHORTCUT,
    RT_AVRO_PASS_FIXED,
    RT_AVRO_PASS_NUMBER,
    RT_AVRO_PASS_BYTES,
    RT_AVRO_COPY_BOOLEAN,
    RT_AVRO_COPY_INT32,
    RT_AVRO_COPY_INT64,
    RT_AVRO_COPY_FLOAT,
    RT_AVRO_COPY_DOUBLE,
    RT_AVRO_COPY_TEXT,
} RtAvroShortcutKind;

typedef struct RtAvroShortcut {
    RtAvroShortcutKind kind;
    bool in_union; /* so that the value must follow the byte `branch` */
    char branch;
    uint32_t target;
    int64_t least;
    uint64_t extent; /* of an integer's range, from `least`; or the bytes to pass */
} RtAvroShortcut;

RtAvroShortcut rt_avro_find_shortcut(const RtAvroStep *step);
