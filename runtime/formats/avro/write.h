/* A table's own schema, which is the one that Flink derives, and its rows in that schema. */
#pragma once

#include "runtime/formats/avro/wire.h"
#include "runtime/formats/decoder.h"

/* Adds the schema's JSON. False if Avro cannot hold a column, or if memory ran out. */
bool rt_avro_add_schema(RtBuffer *out, const weir_table *table, bool legacy_timestamps,
                        RtRemark *failure);

/* The table must have a schema. Gives the column that holds a map with a NULL key, or NULL. */
const weir_field *rt_avro_add_row(RtBuffer *out, const weir_table *table, const weir_batch *batch,
                                  size_t row);

/* Adds no union's branch before it. False for a map with a NULL key. */
bool rt_avro_add_present_value(RtBuffer *out, const weir_type *type, const void *value);

/* A DECIMAL's digits, in the fewest bytes that keep the sign. */
RtSpan rt_avro_decimal_bytes(const weir_type *type, const void *value,
                             char room[sizeof(weir_int128)]);
