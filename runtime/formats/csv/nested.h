/* An array or a row of simple values in one field, with a delimiter of their own between them. */
#pragma once

#include "runtime/formats/csv/dialect.h"
#include "runtime/values/nested.h"

/* Refuses a table that has a map, or an array or a row inside another. */
bool rt_csv_check_types(const weir_table *table, RtOptionProblem *problem);

/* `text` is a field without its quotes. Gives what rt_parse_value or rt_build_finish does. */
RtOutcome rt_csv_read_nested(RtArena *arena, const RtCsvDialect *dialect, const weir_type *type,
                             RtSpan text, weir_text *result);
