/* Generates whole statements: their code, and the constants that describe it. */
#pragma once

#include "compiler/codegen/ir.h"
#include "compiler/plan/graph.h"

/* Returns the address of a weir_program. `check_cpu` may be NULL. */
IrValue gen_program(Ir *ir, const Source *source, const Graph *graph, IrValue check_cpu);

/* Sets each node's `state`, by generating its code and throwing that away. */
void measure_states(Arena *arena, Graph *graph);

IrValue gen_options(Ir *ir, const weir_option *options, uint32_t count);
