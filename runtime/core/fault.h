/* Puts a failure of generated code into words. */
#pragma once

#include "runtime/core/stage.h"
#include "runtime/values/spelling.h"

/* The message names what went wrong, the expression with its place, and the row. */
weir_status rt_report_fault(RtStage *stage, RtFault fault);

/* As messages show them. `value` may be NULL for NULL, and the row is one of the stage's input. */
const char *rt_spell_cell(const weir_type *type, const void *value, char text[RT_SPELLING_MAX + 1]);
const char *rt_spell_row(const RtStage *stage, size_t row, char *out, size_t capacity);
