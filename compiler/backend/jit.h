/* Loads an object into this process, linked against the runtime that the process holds. */
#pragma once

#include <llvm-c/LLJIT.h>

#include "compiler/backend/machine.h"

typedef struct {
    const char *name;
    const void *address;
} JitSymbol;
typedef LIST(JitSymbol) JitSymbolList;

typedef struct {
    JitSymbolList imports; /* what else the object may refer to; set before loading */
    LLVMOrcLLJITRef orc;
    const char *problem; /* why the last call failed */
} Jit;

/* Returns the address of `symbol`, or NULL. */
const void *jit_load(Jit *jit, Arena *arena, Bytes object, const char *symbol);
void jit_close(Jit *jit);
