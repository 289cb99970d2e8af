/* A stored operator, for people. All that comes from the snapshot is shown with escapes. */
#pragma once

#include "compiler/cli/arguments.h"
#include "runtime/core/snapshot/stored.h"
#include "runtime/formats/encoder.h"

typedef struct {
    RtBuffer text;
    const InspectFlags *flags;
    uint64_t keys_found; /* of those that were named */
} Inspector;

/* The first is for weir's own words, of which it takes a short line. */
__attribute__((format(printf, 2, 3))) void inspector_say(Inspector *out, const char *format, ...);
void inspector_name(Inspector *out, const char *name);

weir_status inspect_operator(Inspector *out, RtStored *stored, uint32_t number);
