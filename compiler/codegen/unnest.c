#include "compiler/codegen/unnest.h"

#include "compiler/codegen/blob.h"
#include "compiler/codegen/nested.h"
#include "runtime/core/stage.h"

/* Fills in the operator's own columns, but for the ordinality, from the element at `index`. */
static void spread(Gen *g, Value collection, IrValue index, const Column *columns, Value *values)
{
    Ir *ir = g->ir;
    SqlType element = collection.type.members[0].type;
    if (collection.type.kind == WEIR_MAP) {
        for (int i = 0; i < 2; i++)
            values[i] = nested_element(g, collection, ir_binary(ir, LLVMAdd, index, ir_i64(ir, i)),
                                       columns[i].type);
    } else if (element.kind == WEIR_ROW) {
        Value row = nested_element(g, collection, index, element);
        for (uint32_t i = 0; i < element.member_count; i++)
            values[i] = nested_element(g, row, ir_i64(ir, i), columns[i].type);
    } else {
        values[0] = nested_element(g, collection, index, columns[0].type);
    }
}

/* How many rows the element at `index` makes. */
static IrValue count_copies(Gen *g, Value collection, IrValue index)
{
    Ir *ir = g->ir;
    if (collection.type.kind != WEIR_MULTISET)
        return ir_i64(ir, 1);
    Value count = nested_element(g, collection, ir_binary(ir, LLVMAdd, index, ir_i64(ir, 1)),
                                 collection.type.members[1].type);
    IrValue is_positive = ir_compare(ir, LLVMIntSGT, count.payload, ir_i32(ir, 0));
    return ir_resize_unsigned(ir, ir_select(ir, is_positive, count.payload, ir_i32(ir, 0)),
                              ir->i64);
}

/* A row that is kept for an empty collection reads the element past its end, which is NULL. */
static void gen_elements(Gen *g, const Node *node, Value *values, IrValue change)
{
    Ir *ir = g->ir;
    const Plan *plan = node->head;
    int first = plan->input->columns.count;
    Value collection = values[plan->unnest.column];
    IrValue width = ir_i64(ir, collection.type.member_count);
    IrValue count = nested_count(g, collection);
    IrValue is_filler =
        ir_and(ir, ir_bool(ir, plan->unnest.keeps_empty), ir_not(ir, ir_nonzero(ir, count)));
    IrVariable made = ir_variable(ir, ir_i32(ir, 0), "made");

    IrLoop elements = ir_loop(ir, ir_select(ir, is_filler, ir_i64(ir, 1), count), "element");
    IrValue index = ir_binary(ir, LLVMMul, elements.index, width);
    spread(g, collection, index, plan->columns.items + first, values + first);
    IrLoop copies = ir_loop(
        ir, ir_select(ir, is_filler, ir_i64(ir, 1), count_copies(g, collection, index)), "copy");
    ir_set(ir, made, ir_binary(ir, LLVMAdd, ir_get(ir, made), ir_i32(ir, 1)));
    int last = plan->columns.count - 1;
    if (plan->unnest.numbered)
        values[last] = (Value){ir_get(ir, made), is_filler, plan->columns.items[last].type};
    gen_emit_row(g, node, values, change);
    IR_CALL(ir, "rt_inline_recycle", g->stage);
    ir_end_loop(ir, &copies);
    ir_end_loop(ir, &elements);
}

static IrValue gen_loop(Gen *g, const Node *node)
{
    Ir *ir = g->ir;
    IrValue function = gen_begin_stage_function(g, "unnest");
    Reader reader = reader_open(g, node->input->columns);
    Value *values = NEW_ARRAY(g->arena, Value, node->head->columns.count);
    IrLoop rows = ir_loop(ir, reader.rows, "row");
    g->row_index = rows.index;
    for (int i = 0; i < node->input->columns.count; i++)
        values[i] = reader_value(g, &reader, i, rows.index);
    gen_elements(g, node, values,
                 node->input->updating ? reader_change(g, &reader, rows.index) : NULL);
    ir_end_loop(ir, &rows);
    ir_return(ir, ir_i32(ir, RT_OK));
    return function;
}

IrValue gen_unnest(Gen *g, const Node *node)
{
    Blob blob;
    RtPipelineSpec *spec = blob_begin(&blob, g->ir, sizeof *spec);
    blob_point(&blob, (void *)&spec->run, gen_loop(g, node));
    return blob_end(&blob, "unnest.spec");
}
