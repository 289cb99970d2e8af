/* What a module offers to whoever loads or links it. All else in it becomes private, so that what
 * is unused vanishes and two scripts can share a program. */
#pragma once

#include "compiler/codegen/program.h"

/* A query to run, or else text to print. */
typedef struct {
    Graph graph;
    const char *text;
    IntList node_ends; /* in the text of EXPLAIN ANALYZE, which also runs */
    Span span;
    OptionList job_settings;
    const char *prefix, *symbol; /* of a query that a header declares */
} ScriptStep;
typedef LIST(ScriptStep) Script;

int script_query_count(Script script);

typedef enum {
    EXPORT_SCRIPT,  /* an RtScript, as SCRIPT_SYMBOL */
    EXPORT_QUERIES, /* a weir_program for each query, as its symbol */
    EXPORT_MAIN,    /* a whole program's main, and its lists of connectors and formats */
} ExportKind;

#define SCRIPT_SYMBOL "weir_script"

typedef struct {
    ExportKind kind;
    const char *baseline_cpu;    /* for the code that runs before the CPU is known to fit */
    const char *needed_features; /* as rt_cpu_problem takes them; NULL to check nothing */
} Exports;

void gen_exports(Ir *ir, const Source *source, Script script, Exports exports);
