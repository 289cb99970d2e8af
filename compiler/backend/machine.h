/* From a generated module to machine code. */
#pragma once

#include <llvm-c/TargetMachine.h>

#include "compiler/codegen/ir.h"

typedef struct {
    const char *name, *features;
} Cpu;

Cpu host_cpu(Arena *arena);

typedef struct {
    const char *bytes;
    size_t size;
} Bytes;

/* Verifies and optimises the module, and returns it as a position-independent object file. */
Bytes machine_compile(Ir *ir, Cpu cpu);
