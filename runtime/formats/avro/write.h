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
