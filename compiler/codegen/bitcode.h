/* The bitcode of runtime/inline, which the build embeds in the compiler. */
#pragma once

#include "compiler/codegen/ir.h"

typedef enum {
    BITCODE_LIBRARY,
    BITCODE_STATE,
    BITCODE_DFA,
    BITCODE_NFA,
    BITCODE_LANES,
    BITCODE_TOP,
    BITCODE_FRAME,
    BITCODE_JOIN,
} Bitcode;

/* Opens a context, and a module that holds the library and the state helpers. */
void ir_open(Ir *ir, Arena *arena);
void ir_close(Ir *ir);

void ir_link_bitcode(Ir *ir, Bitcode bitcode);

/* The address of a constant that the runtime library defines. */
IrValue ir_runtime_constant(Ir *ir, const char *name);

/* Puts `definition` in the place of a constant or function that the bitcode only declares. */
void ir_define(Ir *ir, const char *name, IrValue definition);

/* Makes the functions whose names start so private, and frees the names for another copy. */
void ir_retire_functions(Ir *ir, const char *prefix);
