/* Reading, making and converting nested values. */
#include "compiler/codegen/nested.h"

#include "compiler/codegen/step.h"
#include "compiler/codegen/types.h"
#include "runtime/values/nested.h"

/* The payload of a NULL is arbitrary, so it is made empty. */
static IrValue address_or_empty(Gen *g, Value nested)
{
    return value_address(g, value_select(g, nested.is_null, value_null(g, nested.type), nested));
}

IrValue nested_count(Gen *g, Value nested)
{
    IrValue count = IR_CALL(g->ir, "rt_inline_count", address_or_empty(g, nested),
                            ir_i32(g->ir, nested.type.member_count));
    return ir_resize_unsigned(g->ir, count, g->ir->i64);
}

Value nested_element(Gen *g, Value nested, IrValue index, SqlType type)
{
    Ir *ir = g->ir;
    IrValue slot = ir_stack(ir, sizeof(RtValue), "element");
    IrValue size = ir_i32(ir, rt_type_is_view(type) ? 0 : (int64_t)rt_type_size(type));
    IrValue present =
        IR_CALL(ir, "rt_inline_element", slot, address_or_empty(g, nested), index, size);
    return (Value){ir_load(ir, value_ir_type(g, type), slot), ir_not(ir, present), type};
}

IrValue emit_member(Step *step, const Expr *call, const Value *operands)
{
    Gen *g = step->g;
    Ir *ir = step->ir;
    IrValue position = operands[1].payload;
    if (rt_type_has_keys(operands[0].type))
        position = IR_CALL(ir, "rt_map_find", address_or_empty(g, operands[0]),
                           gen_type(ir, operands[1].type), value_address(g, operands[1]));
    Value element =
        nested_element(g, operands[0], ir_binary(ir, LLVMSub, position, ir_i64(ir, 1)), call->type);
    step->is_null = ir_or(ir, step->is_null, element.is_null);
    return element.payload;
}

IrValue emit_nest(Step *step, const Expr *call, const Value *operands)
{
    Ir *ir = step->ir;
    size_t count = (size_t)call->operands.count;
    IrValue values = ir_stack(ir, count * sizeof(RtValue), "elements");
    IrValue nulls = ir_stack(ir, count, "nulls");
    for (size_t i = 0; i < count; i++) {
        ir_store(ir, operands[i].payload, ir_offset(ir, values, i * sizeof(RtValue)));
        ir_store(ir, operands[i].is_null, ir_offset(ir, nulls, i));
    }
    return STEP_CALL(step, ir->i128, "rt_nested_make", gen_scratch(step->g), STEP_RESULT,
                     gen_type(ir, call->type), values, nulls, ir_i32(ir, (int64_t)count));
}

/* ---- Casts ---- */

/* Adds one converted element to the builder. Gives an i1: TRY_CAST could not convert it. */
static IrValue add_converted(const Step *whole, IrValue builder, Value element, SqlType type)
{
    Gen *g = whole->g;
    Ir *ir = whole->ir;
    Step step = step_begin(g, element.is_null, whole->site);
    step.lenient = whole->lenient;
    IrValue payload = emit_cast(&step, element, type);
    Value converted = {payload, step.is_null, type};
    IR_CALL(ir, "rt_build_value", builder, gen_type(ir, type), value_address_or_null(g, converted));
    if (type.nullable)
        return ir_and(ir, converted.is_null, ir_not(ir, element.is_null));
    if (!whole->lenient)
        gen_check_not_null(g, converted.is_null, whole->site, "a member that is NOT NULL");
    return converted.is_null;
}

IrValue emit_nested_cast(Step *step, Value value, SqlType type)
{
    Gen *g = step->g;
    Ir *ir = step->ir;
    if (type_stores_as(value.type, type))
        return value.payload;
    IrValue builder = ir_stack(ir, sizeof(RtBuilder), "builder");
    IR_CALL(ir, "rt_build_begin", builder, gen_scratch(g));
    IrVariable failed = ir_variable(ir, ir_bool(ir, false), "failed");
    IrValue width = ir_i64(ir, type.member_count);
    IrLoop groups = ir_loop(ir, nested_count(g, value), "element");
    IrValue first = ir_binary(ir, LLVMMul, groups.index, width);
    for (uint32_t i = 0; i < type.member_count; i++) {
        IrValue index = ir_binary(ir, LLVMAdd, first, ir_i64(ir, i));
        Value element = nested_element(g, value, index, value.type.members[i].type);
        IrValue lost = add_converted(step, builder, element, type.members[i].type);
        ir_set(ir, failed, ir_or(ir, ir_get(ir, failed), lost));
    }
    ir_end_loop(ir, &groups);
    if (step->lenient)
        step->is_null = ir_or(ir, step->is_null, ir_get(ir, failed));
    step->lenient = false; /* running out of memory is no reason for a NULL */
    return STEP_CALL(step, ir->i128, "rt_build_finish", builder, gen_type(ir, type), STEP_RESULT);
}
