/* Checked arithmetic on integers of any width. */
#include "compiler/codegen/step.h"

static unsigned width_of(IrValue value)
{
    return LLVMGetIntTypeWidth(LLVMTypeOf(value));
}

static IrValue compare_with(Ir *ir, LLVMIntPredicate how, IrValue value, weir_int128 constant)
{
    return ir_compare(ir, how, value, ir_int(LLVMTypeOf(value), constant));
}

static IrValue is_least(Ir *ir, IrValue value)
{
    return compare_with(ir, LLVMIntEQ, value, -((weir_int128)1 << (width_of(value) - 2)) * 2);
}

IrValue integer_is_outside(Ir *ir, IrValue value, weir_int128 least, weir_int128 most)
{
    IrValue below = compare_with(ir, LLVMIntSLT, value, least);
    return ir_or(ir, below, compare_with(ir, LLVMIntSGT, value, most));
}

IrValue integer_resize(Step *step, IrValue value, IrType type)
{
    Ir *ir = step->ir;
    IrValue resized = ir_resize_signed(ir, value, type);
    if (width_of(resized) < width_of(value)) {
        IrValue restored = ir_resize_signed(ir, resized, LLVMTypeOf(value));
        step_fail_if(step, ir_compare(ir, LLVMIntNE, restored, value), RT_OVERFLOW);
    }
    return resized;
}

static IrValue magnitude(Ir *ir, IrValue value)
{
    return ir_intrinsic(ir, "llvm.abs", (IrValue[]){value, ir_bool(ir, false)}, 2);
}

IrValue integer_abs(Step *step, IrValue value)
{
    step_fail_if(step, is_least(step->ir, value), RT_OVERFLOW);
    return magnitude(step->ir, value);
}

static IrValue with_overflow(Step *step, const char *intrinsic, IrValue a, IrValue b)
{
    Ir *ir = step->ir;
    IrValue pair = ir_intrinsic(ir, intrinsic, (IrValue[]){a, b}, 2);
    IrValue result = LLVMBuildExtractValue(ir->builder, pair, 0, "");
    step_fail_if(step, LLVMBuildExtractValue(ir->builder, pair, 1, ""), RT_OVERFLOW);
    return result;
}

/* `b`, or 1 where the instruction would trap. The least value over -1 leaves no remainder, but has
 * no quotient. */
static IrValue safe_divisor(Step *step, IrValue a, IrValue b, bool for_quotient)
{
    Ir *ir = step->ir;
    IrValue by_zero = compare_with(ir, LLVMIntEQ, b, 0);
    IrValue by_minus_one = compare_with(ir, LLVMIntEQ, b, -1);
    IrValue too_large = ir_and(ir, by_minus_one, is_least(ir, a));
    step_fail_if(step, by_zero, RT_DIVISION_BY_ZERO);
    if (for_quotient)
        step_fail_if(step, too_large, RT_OVERFLOW);
    return ir_select(ir, ir_or(ir, by_zero, too_large), ir_int(LLVMTypeOf(b), 1), b);
}

IrValue integer_divide(Step *step, IrValue a, IrValue b, RtRounding rounding)
{
    Ir *ir = step->ir;
    b = safe_divisor(step, a, b, true);
    IrValue quotient = ir_binary(ir, LLVMSDiv, a, b);
    if (rounding == RT_ROUND_TO_ZERO)
        return quotient;

    IrValue remainder = ir_binary(ir, LLVMSRem, a, b);
    IrValue negative = compare_with(ir, LLVMIntSLT, ir_binary(ir, LLVMXor, a, b), 0);
    IrValue away; /* from zero, by one */
    if (rounding == RT_ROUND_HALF_AWAY) {
        IrValue rest = magnitude(ir, remainder);
        away = ir_compare(ir, LLVMIntUGE, ir_binary(ir, LLVMAdd, rest, rest), magnitude(ir, b));
    } else {
        IrValue on_that_side = rounding == RT_ROUND_FLOOR ? negative : ir_not(ir, negative);
        away = ir_and(ir, on_that_side, ir_nonzero(ir, remainder));
    }
    IrType type = LLVMTypeOf(a);
    IrValue one = ir_select(ir, negative, ir_int(type, -1), ir_int(type, 1));
    return ir_binary(ir, LLVMAdd, quotient, ir_select(ir, away, one, ir_int(type, 0)));
}

IrValue integer_arithmetic(Step *step, Operation operation, IrValue a, IrValue b)
{
    switch (operation) {
    case OP_ADD: return with_overflow(step, "llvm.sadd.with.overflow", a, b);
    case OP_SUBTRACT: return with_overflow(step, "llvm.ssub.with.overflow", a, b);
    case OP_MULTIPLY: return with_overflow(step, "llvm.smul.with.overflow", a, b);
    case OP_DIVIDE: return integer_divide(step, a, b, RT_ROUND_TO_ZERO);
    default: return ir_binary(step->ir, LLVMSRem, a, safe_divisor(step, a, b, false));
    }
}
