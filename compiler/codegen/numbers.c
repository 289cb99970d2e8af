/* The arithmetic operators and the rounding functions, sorted by the family of their type. */
#include "compiler/codegen/step.h"

enum { MOST_PLACES = 1000 }; /* more than any number has on either side of its point */

IrValue emit_arithmetic(Step *step, const Expr *call, const Value *operands)
{
    static const LLVMOpcode floating[] = {
        [OP_ADD] = LLVMFAdd,
        [OP_SUBTRACT] = LLVMFSub,
        [OP_MULTIPLY] = LLVMFMul,
        [OP_DIVIDE] = LLVMFDiv,
    };
    Operation operation = call->builtin->operation;
    if (type_is_floating(call->type))
        return ir_binary(step->ir, floating[operation], operands[0].payload, operands[1].payload);
    if (type_is_integer(call->type))
        return integer_arithmetic(step, operation, operands[0].payload, operands[1].payload);
    if (call->type.kind == WEIR_DECIMAL)
        return decimal_arithmetic(step, operation, operands[0], operands[1], call->type);
    return emit_time_arithmetic(step, call, operands);
}

IrValue emit_negate(Step *step, const Expr *call, const Value *operands)
{
    IrValue value = operands[0].payload;
    if (type_is_floating(call->type))
        return LLVMBuildFNeg(step->ir->builder, value, "");
    IrValue zero = LLVMConstNull(LLVMTypeOf(value));
    if (call->type.kind == WEIR_DECIMAL)
        return ir_binary(step->ir, LLVMSub, zero, value);
    return integer_arithmetic(step, OP_SUBTRACT, zero, value);
}

IrValue emit_abs(Step *step, const Expr *call, const Value *operands)
{
    Ir *ir = step->ir;
    IrValue value = operands[0].payload;
    if (type_is_floating(call->type))
        return ir_intrinsic(ir, "llvm.fabs", &value, 1);
    if (call->type.kind == WEIR_DECIMAL)
        return ir_intrinsic(ir, "llvm.abs", (IrValue[]){value, ir_bool(ir, false)}, 2);
    return integer_abs(step, value);
}

static Value small_number(Gen *g, int number, SqlType type)
{
    Constant constant = {.integer = number * power_of_ten(type.scale)};
    if (type_is_floating(type))
        constant = (Constant){.real = number};
    return value_constant(g, &constant, type);
}

IrValue emit_sign(Step *step, const Expr *call, const Value *operands)
{
    Gen *g = step->g;
    Value zero = small_number(g, 0, operands[0].type);
    IrValue positive = value_compare(g, COMPARE_GREATER, operands[0], zero);
    IrValue negative = value_compare(g, COMPARE_LESS, operands[0], zero);
    /* NaN and -0.0 are their own signs. */
    Value sign = type_is_floating(call->type) ? operands[0] : small_number(g, 0, call->type);
    sign = value_select(g, positive, small_number(g, 1, call->type), sign);
    return value_select(g, negative, small_number(g, -1, call->type), sign).payload;
}

static IrValue places_to_keep(Ir *ir, const Expr *call, const Value *operands)
{
    if (call->operands.count == 1)
        return ir_i32(ir, 0);
    IrValue places = operands[1].payload;
    IrValue most = ir_i64(ir, MOST_PLACES);
    IrValue least = ir_i64(ir, -MOST_PLACES);
    places = ir_select(ir, ir_compare(ir, LLVMIntSGT, places, most), most, places);
    places = ir_select(ir, ir_compare(ir, LLVMIntSLT, places, least), least, places);
    return ir_resize_signed(ir, places, ir->i32);
}

static IrValue round_integer(Step *step, IrValue value, IrValue places, RtRounding rounding)
{
    Ir *ir = step->ir;
    IrValue rounded = STEP_CALL(step, ir->i64, "rt_integer_round", STEP_RESULT,
                                ir_resize_signed(ir, value, ir->i64), places, ir_i32(ir, rounding));
    return integer_resize(step, rounded, LLVMTypeOf(value));
}

IrValue emit_round(Step *step, const Expr *call, const Value *operands)
{
    static const struct {
        RtRounding rounding;
        const char *intrinsic;
    } modes[] = {
        [OP_FLOOR] = {RT_ROUND_FLOOR, "llvm.floor"},
        [OP_CEIL] = {RT_ROUND_CEILING, "llvm.ceil"},
        [OP_ROUND] = {RT_ROUND_HALF_AWAY, NULL},
        [OP_TRUNCATE] = {RT_ROUND_TO_ZERO, NULL},
    };
    Ir *ir = step->ir;
    RtRounding rounding = modes[call->builtin->operation].rounding;
    const char *intrinsic = modes[call->builtin->operation].intrinsic;
    IrValue places = places_to_keep(ir, call, operands);
    if (type_is_integer(call->type) && call->operands.count > 1)
        return round_integer(step, operands[0].payload, places, rounding);
    if (type_is_exact(call->type))
        return decimal_round(step, operands[0], places, rounding, call->type);
    if (intrinsic)
        return ir_intrinsic(ir, intrinsic, &operands[0].payload, 1);
    return IR_CALL(ir, call->type.kind == WEIR_FLOAT ? "rt_float_round" : "rt_double_round",
                   operands[0].payload, places, ir_i32(ir, rounding));
}
