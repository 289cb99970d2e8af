/* Values to and from a driver's cells. */
#pragma once

#include "runtime/connectors/jdbc/driver.h"
#include "runtime/values/nested.h"
#include "runtime/values/spelling.h"

bool rt_cell_has_type(const RtJdbcDriver *driver, const weir_type *type);

/* `value` is as a column holds it. The cell borrows from that or from the connection's scratch. */
bool rt_cell_of(RtConnection *connection, const weir_type *type, const void *value, RtCell *cell);

/* Long text goes in the arena. Gives RT_NULL for a NULL, and else RT_OK or what is wrong. */
RtOutcome rt_cell_read(const RtJdbcUrl *url, RtArena *arena, const weir_type *type, RtCell cell,
                       RtValue *value);

/* The text of a cell that is not NULL, which may lie in `room`. */
RtSpan rt_cell_text(const RtCell *cell, char room[RT_SPELLING_MAX]);

/* ---- arrays.c: PostgreSQL's text for an array, such as {1,NULL,"a b"} ---- */

bool rt_cell_of_array(RtConnection *connection, const weir_type *type, const weir_text *array,
                      RtCell *cell);
RtOutcome rt_cell_read_array(const RtJdbcUrl *url, RtArena *arena, const weir_type *type,
                             RtSpan text, weir_text *array);

/* For arrays.c: a cell of text, from these pieces. */
bool rt_cell_join(RtConnection *connection, const char *prefix, RtSpan text, RtCell *cell);
