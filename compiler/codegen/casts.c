/* CAST between any two types that the binder allows. */
#include <math.h>

#include "compiler/codegen/step.h"
#include "compiler/codegen/types.h"

static IrValue to_text(Step *step, Value value, SqlType type)
{
    Gen *g = step->g;
    Ir *ir = step->ir;
    if (value.type.kind == WEIR_BYTES)
        value.payload =
            STEP_CALL(step, ir->i128, "rt_text_from_bytes", STEP_RESULT, value_address(g, value));
    step->lenient = false; /* only memory can run out, and that is no reason for a NULL */
    if (rt_type_is_nested(value.type)) {
        value.payload = STEP_CALL(step, ir->i128, "rt_text_from_nested", gen_scratch(g),
                                  STEP_RESULT, value_address(g, value), gen_type(ir, value.type));
        value.type = type;
    } else if (!rt_type_is_string_or_bytes(value.type)) {
        value.payload = STEP_CALL(step, ir->i128, "rt_text_from_value", gen_scratch(g), STEP_RESULT,
                                  value_address(g, value), gen_type(ir, value.type));
        value.type = type;
    }
    if (type.precision == 0)
        return value.payload;
    IrValue text = value_address(g, value);
    IrValue length = ir_i64(ir, type.precision);
    if (type.padded)
        return STEP_CALL(step, ir->i128, "rt_text_fit_char", gen_scratch(g), STEP_RESULT, text,
                         length);
    return STEP_CALL(step, ir->i128, "rt_text_left", STEP_RESULT, text, length);
}

static IrValue to_floating(Step *step, Value value, SqlType type)
{
    Ir *ir = step->ir;
    IrType wanted = value_ir_type(step->g, type);
    if (type_is_floating(value.type))
        return LLVMBuildFPCast(ir->builder, value.payload, wanted, "");
    if (type_is_integer(value.type))
        return LLVMBuildSIToFP(ir->builder, value.payload, wanted, "");
    if (type_is_wide_decimal(value.type))
        return IR_CALL(ir, type.kind == WEIR_FLOAT ? "rt_decimal_to_float" : "rt_decimal_to_double",
                       decimal_address(step, value), ir_i32(ir, value.type.scale));
    /* As in Flink. Up to 15 digits, both operands are exact and so this is the nearest DOUBLE. */
    IrValue digits = LLVMBuildSIToFP(ir->builder, value.payload, ir->f64, "");
    IrValue unit = LLVMConstReal(ir->f64, (double)power_of_ten(value.type.scale));
    return LLVMBuildFPCast(ir->builder, ir_binary(ir, LLVMFDiv, digits, unit), wanted, "");
}

static IrValue floating_to_integer(Step *step, Value value, SqlType type)
{
    Gen *g = step->g;
    Ir *ir = step->ir;
    double limit = ldexp(1, (int)rt_type_size(type) * 8 - 1);
    Value least = value_constant(g, &(Constant){.real = -limit}, value.type);
    Value beyond = value_constant(g, &(Constant){.real = limit}, value.type);
    value.payload = ir_intrinsic(ir, "llvm.trunc", &value.payload, 1);
    IrValue above = value_compare(g, COMPARE_GREATER_EQUAL, value, least);
    IrValue fits = ir_and(ir, above, value_compare(g, COMPARE_LESS, value, beyond));
    step_fail_if(step, ir_not(ir, fits), RT_OVERFLOW);
    return LLVMBuildFPToSI(ir->builder, ir_select(ir, fits, value.payload, least.payload),
                           value_ir_type(g, type), "");
}

static IrValue floating_to_decimal(Step *step, Value value, SqlType type)
{
    Ir *ir = step->ir;
    const char *function =
        value.type.kind == WEIR_FLOAT ? "rt_decimal_from_float" : "rt_decimal_from_double";
    IrValue wide = STEP_CALL(step, ir->i128, function, STEP_RESULT, value.payload,
                             ir_i32(ir, type.precision), ir_i32(ir, type.scale));
    return ir_resize_signed(ir, wide, value_ir_type(step->g, type));
}

static IrValue to_number(Step *step, Value value, SqlType type)
{
    Ir *ir = step->ir;
    if (value.type.kind == WEIR_BOOLEAN)
        value =
            value_of(step->g, ir_resize_unsigned(ir, value.payload, ir->i64), type_decimal(1, 0));
    if (type_is_floating(type))
        return to_floating(step, value, type);
    if (type_is_exact(value.type))
        return decimal_round(step, value, ir_i32(ir, type.scale),
                             type_is_integer(type) ? RT_ROUND_TO_ZERO : RT_ROUND_HALF_AWAY, type);
    return type_is_integer(type) ? floating_to_integer(step, value, type)
                                 : floating_to_decimal(step, value, type);
}

IrValue emit_cast(Step *step, Value value, SqlType type)
{
    Gen *g = step->g;
    if (value.type.kind == WEIR_NULL)
        return value_null(g, type).payload;
    if (type.kind == WEIR_STRING)
        return to_text(step, value, type);
    if (type_equal(value.type, type) || type.kind == WEIR_BYTES)
        return value.payload;
    if (rt_type_is_nested(type))
        return emit_nested_cast(step, value, type);
    if (value.type.kind == WEIR_STRING)
        return STEP_CALL(step, value_ir_type(g, type), "rt_text_to_value", STEP_RESULT,
                         value_address(g, value), gen_type(step->ir, type));
    if (type.kind == WEIR_BOOLEAN)
        return value_compare(g, COMPARE_NOT_EQUAL, value,
                             value_constant(g, &(Constant){0}, value.type));
    return type_is_number(type) ? to_number(step, value, type) : emit_time_cast(step, value, type);
}

Value value_cast(Gen *g, Value value, SqlType type, Span site)
{
    Step step = step_begin(g, value.is_null, site);
    IrValue payload = emit_cast(&step, value, type);
    return (Value){payload, step.is_null, type};
}
