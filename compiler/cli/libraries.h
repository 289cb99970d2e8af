/* Where a script's functions in C come from: libraries that are loaded now, or a linker. Only those
 * that a query calls are sought. What is wrong is printed as an error in the script. */
#pragma once

#include "compiler/backend/jit.h"
#include "compiler/cli/invocation.h"

/* Gives each function's alias and address. Libraries stay loaded, as they may have left threads or
 * exit handlers. */
bool load_functions(Invocation *s, JitSymbolList *symbols);

typedef struct {
    FunctionList functions;
    WordList files;          /* the libraries that exist, but for those that the system finds */
    WordList link_arguments; /* for the C compiler */
} Imports;

/* Takes a script whose queries are named. */
bool find_imports(Invocation *s, Script script, Imports *imports);
