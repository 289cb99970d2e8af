/* Puts a failure of generated code into words. */
#pragma once

#include "runtime/core/stage.h"

/* The message names what went wrong, the expression with its place, and the row. */
weir_status rt_report_fault(RtStage *stage, RtFault fault);
