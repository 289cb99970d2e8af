/* Rows in a schema that the table states. Its fields must be the columns, in their order, but it
 * may have names, unions, enums, fixeds and units of its own. */
#pragma once

#include "runtime/formats/avro/schema.h"

bool rt_avro_can_write_in(const RtAvroSchema *schema, const weir_table *table,
                          bool legacy_timestamps, RtRemark *failure);

/* That must hold. False if the schema has no place for one of this row's values. */
bool rt_avro_add_stated_row(RtBuffer *out, const RtAvroSchema *schema, const weir_table *table,
                            const weir_batch *batch, size_t row, RtRemark *failure);
