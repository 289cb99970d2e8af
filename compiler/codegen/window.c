#include "compiler/codegen/window.h"

#include "compiler/codegen/blob.h"
#include "compiler/codegen/step.h"
#include "runtime/core/stage.h"

static IrValue gen_shape(Gen *g, const Window *window)
{
    return ir_bytes(g->ir, &window->shape, sizeof window->shape);
}

static IrValue read_time(Gen *g, const Plan *plan, const Reader *reader)
{
    IrValue time = reader_value(g, reader, plan->window_column, g->row_index).payload;
    int64_t limit = rt_window_time_limit(&plan->window->shape);
    gen_check(g, integer_is_outside(g->ir, time, -limit, limit), RT_OVERFLOW, plan->window->span);
    return time;
}

static void spread_row(Gen *g, const Node *node, const Reader *reader)
{
    Ir *ir = g->ir;
    const Plan *plan = node->head;
    int width = reader->columns.count;
    Value *values = NEW_ARRAY(g->arena, Value, width + 1);
    for (int i = 0; i < width; i++)
        values[i] = reader_value(g, reader, i, g->row_index);
    IrValue change = node->input->updating ? reader_change(g, reader, g->row_index) : NULL;

    IrValue time = read_time(g, plan, reader);
    IrValue shape = gen_shape(g, plan->window);
    IrValue step = ir_i64(ir, plan->window->shape.step);
    IrValue first = IR_CALL(ir, "rt_inline_first_end", shape, time);
    IrValue past = ir_binary(ir, LLVMAdd, IR_CALL(ir, "rt_inline_last_end", shape, time), step);
    IrLoop windows =
        ir_loop(ir, ir_binary(ir, LLVMUDiv, ir_binary(ir, LLVMSub, past, first), step), "window");
    IrValue end = ir_binary(ir, LLVMAdd, first, ir_binary(ir, LLVMMul, windows.index, step));
    values[width] = value_of(g, end, plan->columns.items[width].type);
    gen_emit_row(g, node, values, change);
    IR_CALL(ir, "rt_inline_recycle", g->stage);
    ir_end_loop(ir, &windows);
}

IrValue gen_spread(Gen *g, const Node *node)
{
    Ir *ir = g->ir;
    Blob blob;
    RtPipelineSpec *spec = blob_begin(&blob, ir, sizeof *spec);
    blob_point(&blob, (void *)&spec->run, gen_begin_stage_function(g, "spread"));
    Reader reader = reader_open(g, node->input->columns);
    IrLoop rows = ir_loop(ir, reader.rows, "row");
    g->row_index = rows.index;
    spread_row(g, node, &reader);
    ir_end_loop(ir, &rows);
    ir_return(ir, ir_i32(ir, RT_OK));
    return blob_end(&blob, "spread.spec");
}
