/* What a change in Debezium's format tells beside its rows. */
#pragma once

#include "runtime/formats/json/parser.h"

#define RT_DEBEZIUM_TEXT {WEIR_STRING, .nullable = true}
#define RT_DEBEZIUM_INSTANT {WEIR_TIMESTAMP_LTZ, 3, .nullable = true}

extern const weir_field rt_debezium_property[2];

/* Rows for a list of weir_field. */
#define RT_DEBEZIUM_METADATA                                                                    \
    {"value.schema", RT_DEBEZIUM_TEXT}, {"value.ingestion-timestamp", RT_DEBEZIUM_INSTANT},     \
        {"value.source.timestamp", RT_DEBEZIUM_INSTANT},                                        \
        {"value.source.database", RT_DEBEZIUM_TEXT}, {"value.source.schema", RT_DEBEZIUM_TEXT}, \
        {"value.source.table", RT_DEBEZIUM_TEXT},                                               \
    {                                                                                           \
        "value.source.properties",                                                              \
        {                                                                                       \
            WEIR_MAP, .nullable = true, .member_count = 2, .members = rt_debezium_property      \
        }                                                                                       \
    }

extern const weir_field rt_debezium_metadata[]; /* those, and one with no name */

/* Points values[i] at the metadata i, in the arena, or at nothing if the message lacks it; for each
 * bit i of `wanted`. False if memory ran out. */
bool rt_debezium_read_metadata(RtArena *arena, const RtJson *message, bool has_payload,
                               uint32_t wanted, const void **values);
