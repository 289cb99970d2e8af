/* The CPUs that code can be compiled for, all of this machine's architecture. */
#pragma once

#include <llvm-c/TargetMachine.h>

#include "compiler/support/arena.h"

typedef struct {
    const char *name, *features;
} Cpu;

Cpu baseline_cpu(void);
Cpu host_cpu(Arena *arena);

/* Takes "native" or one of LLVM's names. On failure, *nearest is a name like it, or NULL. */
bool cpu_find(Arena *arena, const char *name, Cpu *cpu, const char **nearest);

/* What the CPU has beyond the baseline, as rt_cpu_problem takes it, or NULL for nothing. */
const char *cpu_needed_features(Arena *arena, Cpu cpu);

/* A generator of position-independent code, for the caller to dispose of. */
LLVMTargetMachineRef cpu_open_machine(Cpu cpu);

/* Moves a string of LLVM's into the arena. */
const char *take_llvm_message(Arena *arena, char *message);
