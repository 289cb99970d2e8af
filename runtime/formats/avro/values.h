/* Carries out a plan's step, whatever its action. */
#pragma once

#include "runtime/formats/avro/plan.h"

typedef struct {
    RtAvroCursor in;
    RtArena *arena; /* for values that do not lie in the input */
    RtBuffer *scratch;
    const RtAvroStep *culprit; /* the innermost step with a fault */
} RtAvroReading;

/* Sets *value as a column would hold it. False for a NULL, a skipped value or a fault. */
bool rt_avro_read(RtAvroReading *reading, const RtAvroStep *step, void *value);
