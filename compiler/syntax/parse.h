/* From a script's text to its syntax tree. */
#pragma once

#include "compiler/syntax/ast.h"

enum { MAX_SCRIPT_MEBIBYTES = 4 };

/* Parses diagnostics->source. Stops at the first error, and then returns no statements. */
AstStatementList parse_script(Diagnostics *diagnostics);
