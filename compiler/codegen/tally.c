/* DISTINCT, INTERSECT and EXCEPT. How many copies of a row the result has follows from how many
 * each side has, and a change to a side moves it by one at most. */
#include "compiler/codegen/group.h"

enum { LEFT, RIGHT };

typedef struct {
    Keyed keyed;
    const Tally *tally;
    Field *counts; /* for each side */
} Counter;

static IrValue load_count(const Counter *counter, IrValue state, int side)
{
    Ir *ir = counter->keyed.g->ir;
    if (side == RIGHT && counter->tally->rule == SET_DISTINCT)
        return ir_i64(ir, 0);
    return ir_load(ir, ir->i64,
                   ir_offset(ir, state, counter->counts->offset + (size_t)side * sizeof(int64_t)));
}

static IrValue copies_in_result(const Counter *counter, IrValue state)
{
    Ir *ir = counter->keyed.g->ir;
    IrValue sides[2];
    for (int side = LEFT; side <= RIGHT; side++) {
        sides[side] = load_count(counter, state, side);
        if (!counter->tally->all)
            sides[side] = ir_resize_unsigned(ir, ir_nonzero(ir, sides[side]), ir->i64);
    }
    return ir_intrinsic(ir, counter->tally->rule == SET_INTERSECT ? "llvm.umin" : "llvm.usub.sat",
                        sides, 2);
}

/* A count stays at 0 if a row is taken back after it has expired. */
static void count_row(const Counter *counter, const Reader *reader, IrValue state)
{
    Gen *g = counter->keyed.g;
    Ir *ir = g->ir;
    IrValue place = field_address(g, counter->counts, state);
    if (counter->tally->side_column >= 0)
        place = ir_element(
            ir, place, reader_value(g, reader, counter->tally->side_column, g->row_index).payload,
            sizeof(int64_t));
    IrValue terms[] = {ir_load(ir, ir->i64, place), ir_i64(ir, 1)};
    ir_store(ir,
             ir_select(ir, keyed_retracts(&counter->keyed, reader),
                       ir_intrinsic(ir, "llvm.usub.sat", terms, 2),
                       ir_binary(ir, LLVMAdd, terms[0], terms[1])),
             place);
}

static void take_row(Keyed *k, const Reader *reader, IrValue state)
{
    Gen *g = k->g;
    Ir *ir = g->ir;
    const Counter *counter = (Counter *)k;
    IrValue before = copies_in_result(counter, state);
    count_row(counter, reader, state);
    IrValue after = copies_in_result(counter, state);
    IrValue changed = ir_compare(ir, LLVMIntNE, before, after);

    int width = reader->columns.count;
    Value *values = NEW_ARRAY(g->arena, Value, k->node->head->columns.count);
    if (k->node->head->kind == PLAN_MARK) {
        for (int i = 0; i < width; i++)
            values[i] = reader_value(g, reader, i, g->row_index);
        values[width] = value_of(g, changed, (SqlType){WEIR_BOOLEAN});
        gen_emit_row(g, k->node, values,
                     k->node->input->updating ? reader_change(g, reader, g->row_index) : NULL);
        return;
    }
    gen_load_key(g, &k->key, state, values);
    IrValue change = ir_select(ir, ir_compare(ir, LLVMIntULT, after, before),
                               ir_int(ir->i8, WEIR_DELETE), ir_int(ir->i8, WEIR_INSERT));
    gen_emit_row_if(g, k->node, changed, values, k->node->head->updating ? change : NULL);
}

static IrValue gen_is_idle(Counter *counter)
{
    Ir *ir = counter->keyed.g->ir;
    IrValue function = keyed_begin_function(&counter->keyed, "tally.is_idle", ir->i1);
    IrValue state = ir_parameter(ir, 1);
    IrValue both =
        ir_binary(ir, LLVMOr, load_count(counter, state, LEFT), load_count(counter, state, RIGHT));
    ir_return(ir, ir_not(ir, ir_nonzero(ir, both)));
    return function;
}

IrValue gen_tally(Gen *g, const Node *node)
{
    Counter counter = {keyed_begin(g, node, true), &node->head->tally};
    Keyed *k = &counter.keyed;
    k->take_row = take_row;
    counter.counts = layout_add_count(g->arena, &k->state, "copies");
    counter.counts->count = counter.tally->rule == SET_DISTINCT ? 1 : 2;
    keyed_finish_layout(k, 0, 0);

    Blob blob;
    RtKeyedSpec *spec = blob_begin(&blob, g->ir, sizeof *spec);
    keyed_describe(k, &blob, spec);
    if (node->input->updating)
        blob_point(&blob, (void *)&spec->is_idle, gen_is_idle(&counter));
    return blob_end(&blob, "tally.spec");
}
