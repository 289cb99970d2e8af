/* Arithmetic on exact numbers with a scale.
 *
 * The types bound the digits of every intermediate result. So the work is done in an integer that
 * is wide enough never to overflow, and only a result that may have more digits than its type is
 * checked. What would divide more than 64 bits is left to the runtime. */
#include "compiler/codegen/step.h"

typedef struct {
    IrValue value;
    int digits, scale;
} Exact;

static Exact exact_of(Value value)
{
    return (Exact){value.payload, type_digits(value.type), value.type.scale};
}

static IrType holder_of(Ir *ir, int digits)
{
    if (digits <= RT_NARROW_DECIMAL_DIGITS)
        return ir->i64;
    return digits <= RT_MAX_DECIMAL_DIGITS ? ir->i128 : ir_int_type(ir, 256);
}

static int digits_at_scale(Exact x, int scale)
{
    return x.digits + scale - x.scale;
}

/* At a scale that is no less than its own, in room for so many digits. */
static IrValue scaled(Ir *ir, Exact x, int scale, int digits)
{
    IrType type = holder_of(ir, digits);
    IrValue wide = ir_resize_signed(ir, x.value, type);
    if (scale == x.scale)
        return wide;
    return ir_binary(ir, LLVMMul, wide, ir_int(type, power_of_ten(scale - x.scale)));
}

/* As a payload of a type whose scale is no less than its own. */
static IrValue fit(Step *step, Exact x, SqlType type)
{
    Ir *ir = step->ir;
    IrType stored = value_ir_type(step->g, type);
    if (type_is_integer(type))
        return integer_resize(step, x.value, stored);

    int digits = digits_at_scale(x, type.scale);
    if (digits > type.precision) {
        weir_int128 most = power_of_ten(type.precision - (type.scale - x.scale)) - 1;
        IrValue own = scaled(ir, x, x.scale, x.digits);
        step_fail_if(step, integer_is_outside(ir, own, -most, most), RT_OVERFLOW);
    }
    return scaled(ir, x, type.scale, type.precision);
}

IrValue decimal_address(Step *step, Value value)
{
    IrValue wide = ir_resize_signed(step->ir, value.payload, step->ir->i128);
    return value_address(step->g, value_of(step->g, wide, type_decimal(RT_MAX_DECIMAL_DIGITS, 0)));
}

static IrValue call_runtime(Step *step, Operation operation, Value a, Value b, SqlType type)
{
    static const char *const functions[] = {
        [OP_ADD] = "rt_decimal_add",
        [OP_SUBTRACT] = "rt_decimal_subtract",
        [OP_MULTIPLY] = "rt_decimal_multiply",
        [OP_DIVIDE] = "rt_decimal_divide",
        [OP_REMAINDER] = "rt_decimal_remainder",
    };
    Ir *ir = step->ir;
    IrValue result =
        STEP_CALL(step, ir->i128, functions[operation], STEP_RESULT, decimal_address(step, a),
                  ir_i32(ir, a.type.scale), decimal_address(step, b), ir_i32(ir, b.type.scale),
                  ir_i32(ir, type.precision), ir_i32(ir, type.scale));
    return ir_resize_signed(ir, result, value_ir_type(step->g, type));
}

/* ---- A result with no value means that the runtime must do the work ---- */

static Exact multiply(Ir *ir, Exact a, Exact b)
{
    int digits = a.digits + b.digits;
    IrValue left = scaled(ir, a, a.scale, digits);
    IrValue product = ir_binary(ir, LLVMMul, left, scaled(ir, b, b.scale, digits));
    return (Exact){product, digits, a.scale + b.scale};
}

static Exact divide(Step *step, Exact a, Exact b, int scale)
{
    Ir *ir = step->ir;
    int digits = digits_at_scale(a, scale + b.scale);
    if (digits < a.digits || digits > RT_NARROW_DECIMAL_DIGITS || LLVMTypeOf(b.value) == ir->i128)
        return (Exact){0};
    IrValue dividend = scaled(ir, a, scale + b.scale, digits);
    IrValue divisor = ir_resize_signed(ir, b.value, ir->i64);
    return (Exact){integer_divide(step, dividend, divisor, RT_ROUND_HALF_AWAY), digits, scale};
}

static Exact combine_aligned(Step *step, Operation operation, Exact a, Exact b)
{
    Ir *ir = step->ir;
    int scale = larger(a.scale, b.scale);
    int a_digits = digits_at_scale(a, scale);
    int b_digits = digits_at_scale(b, scale);
    int digits = larger(a_digits, b_digits) + (operation != OP_REMAINDER);
    if (operation == OP_REMAINDER && digits > RT_NARROW_DECIMAL_DIGITS)
        return (Exact){0};
    IrValue left = scaled(ir, a, scale, digits);
    IrValue right = scaled(ir, b, scale, digits);
    if (operation == OP_REMAINDER)
        return (Exact){integer_arithmetic(step, operation, left, right),
                       smaller(a_digits, b_digits), scale};
    return (Exact){ir_binary(ir, operation == OP_ADD ? LLVMAdd : LLVMSub, left, right), digits,
                   scale};
}

IrValue decimal_arithmetic(Step *step, Operation operation, Value a, Value b, SqlType type)
{
    Exact result;
    if (operation == OP_MULTIPLY)
        result = multiply(step->ir, exact_of(a), exact_of(b));
    else if (operation == OP_DIVIDE)
        result = divide(step, exact_of(a), exact_of(b), type.scale);
    else
        result = combine_aligned(step, operation, exact_of(a), exact_of(b));
    if (result.value && result.scale <= type.scale)
        return fit(step, result, type);
    return call_runtime(step, operation, a, b, type);
}

IrValue decimal_round(Step *step, Value value, IrValue places, RtRounding rounding, SqlType type)
{
    Ir *ir = step->ir;
    Exact x = exact_of(value);
    int64_t kept = LLVMIsAConstantInt(places) ? LLVMConstIntGetSExtValue(places) : -1;
    if (kept >= x.scale)
        return fit(step, x, type);
    if (kept >= 0 && !type_is_wide_decimal(value.type)) {
        int dropped = x.scale - (int)kept;
        IrValue divisor = ir_int(ir->i64, power_of_ten(dropped));
        int carry = rounding != RT_ROUND_TO_ZERO;
        x = (Exact){integer_divide(step, x.value, divisor, rounding), x.digits - dropped + carry,
                    (int)kept};
        return fit(step, x, type);
    }
    int digits = type_digits(type);
    IrValue result = STEP_CALL(step, ir->i128, "rt_decimal_round", STEP_RESULT,
                               decimal_address(step, value), ir_i32(ir, x.scale), places,
                               ir_i32(ir, rounding), ir_i32(ir, digits), ir_i32(ir, type.scale));
    return fit(step, (Exact){result, digits, type.scale}, type);
}

Value value_average(Gen *g, Value sum, IrValue count, SqlType type, Span site)
{
    Step step = step_begin(g, sum.is_null, site);
    Value divisor = value_of(g, count, type_of_kind(WEIR_BIGINT));
    if (type.kind == WEIR_DECIMAL) {
        IrValue mean = decimal_arithmetic(&step, OP_DIVIDE, sum, divisor, type);
        return (Value){mean, step.is_null, type};
    }
    IrValue mean;
    if (type_is_wide_decimal(sum.type)) { /* make the division exact, so that nothing is rounded */
        Value rest =
            value_of(g, decimal_arithmetic(&step, OP_REMAINDER, sum, divisor, sum.type), sum.type);
        sum.payload = ir_binary(g->ir, LLVMSub, sum.payload, rest.payload);
        mean = decimal_arithmetic(&step, OP_DIVIDE, sum, divisor,
                                  type_decimal(RT_MAX_DECIMAL_DIGITS, 0));
    } else {
        mean = integer_divide(&step, sum.payload, count, RT_ROUND_TO_ZERO);
    }
    return (Value){integer_resize(&step, mean, value_ir_type(g, type)), step.is_null, type};
}
