/* Room for a batch that a source puts together itself, of up to RT_BATCH_ROWS rows. */
#pragma once

#include "runtime/connectors/io.h"
#include "runtime/core/program.h"

/* All zeros can be closed. */
typedef struct {
    const weir_field *fields;
    uint32_t count;
    weir_column *columns; /* a field that is unused has no values */
} RtColumns;

bool rt_columns_open(RtColumns *room, RtIo *io, const weir_field *fields, uint32_t count);
void rt_columns_close(RtColumns *room);

/* `value` is as a column holds it, or NULL for a NULL. Long text is borrowed. */
void rt_columns_put(RtColumns *room, uint32_t column, size_t row, const void *value);
