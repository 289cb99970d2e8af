/* The C header that goes with a compiled script. docs/compiling.md lists what it declares. */
#pragma once

#include "compiler/codegen/exports.h"

/* Gives each query of the script its prefix and its symbol. */
void header_name_queries(Arena *arena, Script script, const char *name);

/* Takes a script whose queries are named, and the functions in C that they call. */
const char *header_text(Arena *arena, const Source *source, Script script, FunctionList functions,
                        const char *name);
