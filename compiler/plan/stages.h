/* A graph cut where the partition key changes. Each stage can run on its own, and any number of
 * copies of it can share its keys between them. */
#pragma once

#include "compiler/plan/graph.h"

/* Where a stage's input comes from. */
typedef struct {
    int stage; /* or -1 for the statement's own input */
    int table; /* among that stage's outputs, or the statement's inputs */
    bool keyed;
    IntList key;
} Route;

typedef struct {
    Graph graph;     /* with scans and sinks added at the cuts */
    IntList origins; /* for each node: the whole graph's node that it is, or -1 if it was added */
    LIST(Route) routes; /* for each scan */
    IntList results;    /* for each sink: the statement's output that it is, or -1 */
} Stage;

typedef LIST(Stage) StageList;

/* Each comes after the stages that it reads. */
StageList stages_cut(Arena *arena, const Graph *graph);
