/* What a snapshot holds of generated state: the fields of a layout that have names, as the
 * constants of runtime/core/snapshot/saved.h. */
#pragma once

#include "compiler/codegen/layout.h"
#include "compiler/plan/stages.h"
#include "runtime/core/snapshot/saved.h"

/* The layout is finished. `record` lies in `blob`. */
void saved_describe(Blob *blob, RtSavedRecord *record, Layout layout);

/* An RtStateSpec for each node. */
IrValue *gen_state_specs(Ir *ir, const Graph *graph, StageList stages);

/* A field of an item that is an array of RtSavedCells. */
void saved_add_cell(Arena *arena, Layout *item, int index, const char *name, SqlType type);
