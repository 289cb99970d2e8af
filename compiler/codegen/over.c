/* An Over operator's two passes, and the calls that only number rows. */
#include "compiler/codegen/over.h"

#include "compiler/codegen/frame.h"
#include "compiler/codegen/ordering.h"
#include "compiler/plan/identity.h"

typedef struct {
    Keyed keyed;
    const Plan *plan;
    LIST(Sliding) frames;
    Field *numbers[OVER_FUNCTION_COUNT]; /* the last row's, for those in use */
    LIST(Cell) last_keys;                /* to tell a peer by */
} Windows;

/* ---- ROW_NUMBER, RANK and DENSE_RANK ---- */

static void add_number(Windows *w, OverFunction function)
{
    static const char *const names[] = {[OVER_ROW_NUMBER] = "ROW_NUMBER()",
                                        [OVER_RANK] = "RANK()",
                                        [OVER_DENSE_RANK] = "DENSE_RANK()"};
    Arena *arena = w->keyed.g->arena;
    const Plan *input = w->plan->input;
    if (!w->numbers[function]) {
        w->numbers[function] = layout_add_count(arena, &w->keyed.state, names[function]);
        w->numbers[function]->flags = RT_SAVED_PRECIOUS;
    }
    if (function == OVER_ROW_NUMBER || w->last_keys.count)
        return;
    add_number(w, OVER_ROW_NUMBER);
    FOR_EACH (key, w->plan->over.keys)
        PUSH(arena, w->last_keys,
             cell_add(arena, &w->keyed.state,
                      arena_printf(arena, "last %s", state_column_name(arena, input, key->column)),
                      input->columns.items[key->column].type, 1));
}

/* An i1: the row's order keys are not the last row's. They then take their place. */
static IrValue replace_keys(const Windows *w, const Reader *reader, IrValue state)
{
    Gen *g = w->keyed.g;
    IrValue any = ir_bool(g->ir, over_time(w->plan) == TIME_PROCESSING);
    for (int i = 0; i < w->last_keys.count; i++) {
        SortKey key = w->plan->over.keys.items[i];
        Cell cell = w->last_keys.items[i];
        Value value = reader_value(g, reader, key.column, g->row_index);
        IrValue differs =
            ir_nonzero(g->ir, value_order(g, value, cell_load(g, cell, state, NULL), key));
        cell_update(g, cell, state, differs, gen_keep_text(g, value, differs, keyed_heap(g)));
        any = ir_or(g->ir, any, differs);
    }
    return any;
}

static void number_row(const Windows *w, const Reader *reader, IrValue state)
{
    Gen *g = w->keyed.g;
    Ir *ir = g->ir;
    const Field *count = w->numbers[OVER_ROW_NUMBER];
    const Field *rank = w->numbers[OVER_RANK];
    const Field *dense = w->numbers[OVER_DENSE_RANK];
    IrValue before = field_load(g, count, state);
    IrValue number = ir_binary(ir, LLVMAdd, before, ir_i64(ir, 1));
    ir_store(ir, number, field_address(g, count, state));
    IrValue is_new = ir_or(ir, ir_not(ir, ir_nonzero(ir, before)), replace_keys(w, reader, state));
    if (rank)
        ir_store(ir, ir_select(ir, is_new, number, field_load(g, rank, state)),
                 field_address(g, rank, state));
    if (dense)
        ir_store(ir,
                 ir_binary(ir, LLVMAdd, field_load(g, dense, state),
                           ir_resize_unsigned(ir, is_new, ir->i64)),
                 field_address(g, dense, state));
}

/* ---- The passes ---- */

static void answer_row(Keyed *k, const Reader *reader, IrValue state)
{
    Gen *g = k->g;
    Windows *w = (Windows *)k;
    int width = reader->columns.count;
    Value *values = NEW_ARRAY(g->arena, Value, w->plan->columns.count);
    FOR_EACH (frame, w->frames)
        sliding_answer(frame, state, reader_scope(k->g, reader), values + width);
    if (w->numbers[OVER_ROW_NUMBER])
        number_row(w, reader, state);
    for (int i = 0; i < w->plan->over.columns.count; i++) {
        const Expr *call = w->plan->over.columns.items[i].call;
        const Field *number = w->numbers[call->over->function];
        if (number)
            values[width + i] = value_of(g, field_load(g, number, state), call->type);
    }
    for (int i = 0; i < width; i++)
        values[i] = reader_value(g, reader, i, g->row_index);
    gen_emit_row(g, k->node, values, NULL);
}

static void append_or_answer_row(Keyed *k, const Reader *reader, IrValue state)
{
    Ir *ir = k->g->ir;
    IrIf appends = ir_if(ir, ir_load(ir, ir->i1, GEN_STAGE_FIELD(k->g, RtOver, appends)), "append");
    FOR_EACH (frame, ((Windows *)k)->frames)
        if (frame->looks_ahead)
            sliding_append(frame, state, reader_scope(k->g, reader));
    ir_else(ir, &appends);
    answer_row(k, reader, state);
    ir_end_if(ir, &appends);
}

/* ---- The operator ---- */

static void add_call(Windows *w, int column)
{
    OverFunction function = w->plan->over.columns.items[column].call->over->function;
    if (function != OVER_AGGREGATE && function != OVER_NEIGHBOUR) {
        add_number(w, function);
        return;
    }
    FOR_EACH (frame, w->frames)
        if (sliding_admit(frame, &w->keyed, column))
            return;
    PUSH(w->keyed.g->arena, w->frames, (Sliding){0});
    sliding_admit(&w->frames.items[w->frames.count - 1], &w->keyed, column);
}

static IrValue gen_is_idle(Windows *w)
{
    Ir *ir = w->keyed.g->ir;
    IrValue function = keyed_begin_function(&w->keyed, "over.is_idle", ir->i1);
    IrValue parameters[] = {ir_parameter(ir, 0), ir_parameter(ir, 1)};
    IrValue all = ir_bool(ir, true);
    FOR_EACH (frame, w->frames)
        all = ir_and(ir, all, ir_call_function(ir, frame->is_idle, parameters, 2));
    ir_return(ir, all);
    return function;
}

IrValue gen_over(Gen *g, const Node *node)
{
    const Plan *plan = node->head;
    RtWait wait = over_wait(plan);
    Windows w = {keyed_begin(g, node, over_expires(plan)), plan};
    Keyed *k = &w.keyed;
    k->take_row = wait == RT_WAIT_NONE ? answer_row : append_or_answer_row;
    for (int i = 0; i < plan->over.columns.count; i++)
        add_call(&w, i);
    FOR_EACH (frame, w.frames)
        sliding_lay_out(frame);
    keyed_finish_layout(k, 0, 0);
    FOR_EACH (frame, w.frames)
        sliding_define(frame);

    Blob blob;
    RtOverSpec *spec = blob_begin(&blob, g->ir, sizeof *spec);
    keyed_describe(k, &blob, &spec->keyed);
    if (over_forgets_keys(plan))
        blob_point(&blob, (void *)&spec->keyed.is_idle, gen_is_idle(&w));
    spec->wait = wait;
    spec->time_column = wait == RT_WAIT_PEERS ? (uint32_t)plan->over.keys.items[0].column : 0;
    return blob_end(&blob, "over.spec");
}
