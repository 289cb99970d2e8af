/* From a script's text to its plans. Everything that makes weir refuse a script is found here. */
#pragma once

#include "compiler/plan/plan.h"

/* Parses and binds diagnostics->source, with `settings` applied as if they were its first SET
 * statements. The result is of use only if no error was reported. */
StatementList bind_script(Diagnostics *diagnostics, OptionList settings);
