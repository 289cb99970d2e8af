/* Slices and sessions: what lies in a pane of runtime/core/panes.h, and what is done with it. */
#include "compiler/codegen/window.h"

#include "compiler/codegen/accumulator.h"
#include "runtime/core/panes.h"

typedef struct {
    Keyed keyed;
    const Plan *plan;
    Layout pane;
    RtPaneShape shape;
    Accumulator *accumulators; /* for each call; or, for rows that are held, */
    Cell *cells;               /* for each column, and then for the kind of change */
} Paner;

static bool is_session(const Paner *p)
{
    return p->plan->window->shape.kind == RT_SESSION;
}

/* ---- Rows ---- */

/* A null pointer if the row is in no window that is open. */
static IrValue find_pane(const Paner *p, const Reader *reader, IrValue state)
{
    Gen *g = p->keyed.g;
    Ir *ir = g->ir;
    IrValue time = gen_window_time(g, p->plan, reader);
    IrValue shape = ir_bytes(ir, &p->shape, sizeof p->shape);
    if (!is_session(p))
        IR_CALL(ir, "rt_fetch_pane", keyed_found(g, RT_PREFETCH_DISTANCE), shape);
    IrVariable pane = ir_variable(ir, LLVMConstNull(ir->pointer), "pane");
    gen_check_fault(g, IR_CALL(ir, is_session(p) ? "rt_session_of" : "rt_slice_of", g->stage, state,
                               shape, gen_window_shape(g, p->plan->window), time, g->arrival,
                               pane.address));
    return ir_get(ir, pane);
}

static void add_row(const Paner *p, const Reader *reader, IrValue pane)
{
    Gen *g = p->keyed.g;
    const Group *group = &p->plan->group;
    for (int i = 0; i < group->calls.count; i++)
        accumulator_take(g, &p->accumulators[i], pane,
                         reader_passes(g, reader, group->filters.items[i]), reader_scope(g, reader),
                         keyed_heap(g));
}

static void hold_row(const Paner *p, const Reader *reader, IrValue state, IrValue pane)
{
    Gen *g = p->keyed.g;
    Ir *ir = g->ir;
    IrVariable place = ir_variable(ir, LLVMConstNull(ir->pointer), "row");
    gen_check_fault(
        g, IR_CALL(ir, "rt_sessions_hold", g->stage, state, pane, g->arrival, place.address));
    IrValue row = ir_get(ir, place);
    int width = reader->columns.count;
    for (int i = 0; i < width; i++) {
        Value value = reader_value(g, reader, i, g->row_index);
        value.payload =
            ir_select(ir, value.is_null, LLVMConstNull(LLVMTypeOf(value.payload)), value.payload);
        cell_store(g, p->cells[i], row, NULL,
                   gen_keep_text(g, value, ir_bool(ir, true), keyed_heap(g)));
    }
    if (p->plan->updating)
        ir_store(ir, reader_change(g, reader, g->row_index),
                 field_address(g, p->cells[width].payload, row));
}

static void take_row(Keyed *k, const Reader *reader, IrValue state)
{
    const Paner *p = (Paner *)k;
    IrValue pane = find_pane(p, reader, state);
    IrIf found = ir_if(k->g->ir, ir_nonzero(k->g->ir, pane), "found");
    if (p->cells)
        hold_row(p, reader, state, pane);
    else
        add_row(p, reader, pane);
    ir_end_if(k->g->ir, &found);
}

/* ---- Results ---- */

static IrValue gen_merge(const Paner *p)
{
    Gen *g = p->keyed.g;
    Ir *ir = g->ir;
    IrValue function = ir_add_function(ir, "panes.merge", NULL, 3);
    gen_begin_function(g, function);
    /* An accumulator that can fail keeps its own fault. */
    IrVariable unread = ir_variable(ir, ir_i32(ir, RT_OK), "fault");
    g->deferred = &unread;
    for (int i = 0; i < p->plan->group.calls.count; i++)
        accumulator_merge(g, &p->accumulators[i], ir_parameter(ir, 1), ir_parameter(ir, 2));
    g->deferred = NULL;
    ir_return(ir, NULL);
    return function;
}

static IrValue gen_emit(const Paner *p)
{
    Gen *g = p->keyed.g;
    Ir *ir = g->ir;
    IrValue function = ir_add_function(ir, "panes.emit", ir->i32, 4);
    gen_begin_function(g, function);
    IrValue pane = ir_parameter(ir, 2), row = ir_parameter(ir, 3);
    ColumnList columns = p->plan->columns;
    Value *values = NEW_ARRAY(g->arena, Value, columns.count);
    int width = p->plan->input->columns.count;
    if (p->cells) {
        for (int i = 0; i < width; i++)
            values[i] = cell_load(g, p->cells[i], row, NULL);
    } else {
        const Group *group = &p->plan->group;
        gen_load_key(g, &p->keyed.key, ir_parameter(ir, 1), values);
        for (int i = 0; i < group->calls.count; i++)
            values[group->keys.count + i] = accumulator_result(g, &p->accumulators[i], pane);
    }
    int end = columns.count - 1;
    SqlType bound = columns.items[end].type;
    if (is_session(p))
        values[end - 1] = value_of(g, ir_load(ir, ir->i64, pane), bound);
    values[end] =
        value_of(g, ir_load(ir, ir->i64, ir_offset(ir, pane, offsetof(RtPane, last))), bound);
    gen_emit_row(g, p->keyed.node, values,
                 p->cells && p->plan->updating ? field_load(g, p->cells[width].payload, row)
                                               : NULL);
    ir_return(ir, ir_i32(ir, RT_OK));
    return function;
}

/* ---- State ---- */

static void lay_out_calls(Paner *p)
{
    Arena *arena = p->keyed.g->arena;
    ExprList calls = p->plan->group.calls;
    p->accumulators = NEW_ARRAY(arena, Accumulator, calls.count);
    for (int i = 0; i < calls.count; i++)
        p->accumulators[i] = accumulator_add(arena, &p->pane, calls.items[i]);
}

static const Field *add_rows(Paner *p, RtPanesSpec *spec)
{
    Arena *arena = p->keyed.g->arena;
    ColumnList columns = p->plan->input->columns;
    Layout row = {0};
    p->cells = NEW_ARRAY(arena, Cell, columns.count + 1);
    for (int i = 0; i < columns.count; i++)
        p->cells[i] = cell_add(arena, &row, columns.items[i].type, 1);
    if (p->plan->updating)
        p->cells[columns.count].payload = layout_add(arena, &row, sizeof(uint8_t));
    spec->row_size = layout_finish(row, sizeof(RtSessionRow));
    return keyed_add_list(&p->keyed, sizeof(RtSessionRows), spec->row_size, row, 0);
}

static void lay_out_state(Paner *p, RtPanesSpec *spec)
{
    Keyed *k = &p->keyed;
    bool holds_rows = p->plan->kind == PLAN_SESSION;
    if (holds_rows)
        layout_add(k->g->arena, &p->pane, sizeof(uint32_t));
    else
        lay_out_calls(p);
    uint32_t size = layout_finish(p->pane, is_session(p) ? sizeof(RtSession) : sizeof(RtPane));
    keyed_add_list(k, sizeof(RtPanes), size, p->pane, 0);
    const Field *rows = holds_rows ? add_rows(p, spec) : NULL;

    uint32_t panes = is_session(p) ? 1 : 2;
    uint32_t sole_at = keyed_finish_layout(k, 0, panes * size);
    for (uint32_t i = 0; i < panes; i++)
        layout_list_texts(k->g->arena, p->pane, sole_at + i * size, &k->more_texts);
    spec->pane = p->shape = (RtPaneShape){size, sole_at};
    spec->total_at = sole_at + size;
    spec->rows_at = rows ? rows->offset : 0;
    k->workspace_size = size;
}

IrValue gen_panes(Gen *g, const Node *node)
{
    Paner p = {keyed_begin(g, node, false), node->head};
    p.keyed.take_row = take_row;
    Blob blob;
    RtPanesSpec *spec = blob_begin(&blob, g->ir, sizeof *spec);
    lay_out_state(&p, spec);
    keyed_describe(&p.keyed, &blob, &spec->keyed);
    if (!p.cells)
        blob_point(&blob, (void *)&spec->merge, gen_merge(&p));
    blob_point(&blob, (void *)&spec->emit, gen_emit(&p));
    return blob_end(&blob, "panes.spec");
}
