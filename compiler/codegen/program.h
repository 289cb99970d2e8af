/* Generates whole statements and scripts: their code, and the constants that describe it. */
#pragma once

#include "compiler/codegen/ir.h"
#include "compiler/plan/graph.h"

/* Returns the address of a weir_program. */
IrValue gen_program(Ir *ir, const Source *source, const Graph *graph);

/* Defines the RtScript `symbol`. Each step is a graph to run or text to print. */
typedef struct {
    Graph graph;
    const char *text;
} ScriptStep;
typedef LIST(ScriptStep) Script;

void gen_script(Ir *ir, const Source *source, Script script, const char *symbol);
