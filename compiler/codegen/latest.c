/* Versions and the rows that ask for them come mixed, at random, so neither takes a branch. */
#include "compiler/codegen/join.h"

#include "compiler/codegen/accumulator.h"
#include "compiler/plan/identity.h"
#include "runtime/core/latest.h"

typedef struct {
    Keyed keyed;
    const Latest *latest;
    Cell time; /* of the version; NULL if there is none */
    Cell *cells;
} Keeper;

static IrValue has_role(Gen *g, Value role, LatestRole wanted)
{
    return ir_compare(g->ir, LLVMIntEQ, role.payload, ir_int(g->ir->i8, wanted));
}

static void take_row(Keyed *k, const Reader *reader, IrValue state)
{
    Gen *g = k->g;
    Ir *ir = g->ir;
    const Keeper *keeper = (Keeper *)k;
    const Latest *latest = keeper->latest;
    int width = reader->columns.count;
    Value *values = NEW_ARRAY(g->arena, Value, k->node->head->columns.count);
    for (int i = 0; i < width; i++)
        values[i] = reader_value(g, reader, i, g->row_index);
    Value role = values[latest->role_column];
    IrValue asks =
        ir_or(ir, has_role(g, role, ROLE_EARLY_QUESTION), has_role(g, role, ROLE_QUESTION));

    /* Only a late row can be older than the version. */
    Value time = values[latest->time_column];
    Value known = cell_load(g, keeper->time, state, NULL);
    IrValue is_older = latest->place_column == latest->time_column
                           ? ir_bool(ir, false)
                           : ir_compare(ir, LLVMIntSLT, time.payload, known.payload);
    IrValue is_found = ir_not(ir, ir_or(ir, known.is_null, is_older));
    IrValue replaces = ir_and(ir, ir_not(ir, asks), ir_or(ir, known.is_null, ir_not(ir, is_older)));
    time.is_null = has_role(g, role, ROLE_DELETION);
    cell_update(g, keeper->time, state, replaces, time);

    values[width] = value_of(g, is_found, (SqlType){WEIR_BOOLEAN});
    for (int i = 0; i < latest->carried.count; i++) {
        Value *carried = &values[width + 1 + i];
        *carried = cell_load(g, keeper->cells[i], state, NULL);
        carried->is_null = ir_or(ir, carried->is_null, ir_not(ir, is_found));
        cell_update(g, keeper->cells[i], state, replaces,
                    gen_keep_text(g, values[latest->carried.items[i]], replaces, keyed_heap(g)));
    }
    gen_emit_row_if(g, k->node, asks, values, NULL);
}

IrValue gen_latest(Gen *g, const Node *node)
{
    Ir *ir = g->ir;
    const Latest *latest = &node->head->latest;
    ColumnList columns = node->input->columns;
    Keeper keeper = {keyed_begin(g, node, false), latest,
                     .cells = NEW_ARRAY(g->arena, Cell, latest->carried.count)};
    Keyed *k = &keeper.keyed;
    k->take_row = take_row;
    k->workspace_size = (uint32_t)columns.count * sizeof(weir_column);
    keeper.time =
        cell_add(g->arena, &k->state, "version time", columns.items[latest->time_column].type, 1);
    for (int i = 0; i < latest->carried.count; i++)
        keeper.cells[i] = cell_add(g->arena, &k->state,
                                   state_column_name(g->arena, node->head, columns.count + 1 + i),
                                   columns.items[latest->carried.items[i]].type, 1);
    keyed_finish_layout(k, 0, 0);

    Blob blob;
    RtLatestSpec *spec = blob_begin(&blob, ir, sizeof *spec);
    keyed_describe(k, &blob, &spec->keyed);
    spec->time_column = (uint32_t)latest->time_column;
    spec->place_column = (uint32_t)latest->place_column;
    blob_point(&blob, (void *)&spec->keyed.is_idle,
               keyed_begin_function(k, "latest.is_idle", ir->i1));
    ir_return(ir, cell_load(g, keeper.time, ir_parameter(ir, 1), NULL).is_null);
    return blob_end(&blob, "latest.spec");
}
