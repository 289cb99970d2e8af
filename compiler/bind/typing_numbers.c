/* The result types of arithmetic on numbers, which are Flink's.
 *
 * Where the result is a DECIMAL, each operand keeps its own exact type. Otherwise both are
 * converted to the type of the result. */
#include "compiler/bind/typing_rules.h"

enum { LEAST_QUOTIENT_SCALE = 6 };

static SqlType decimal_result(Operation operation, SqlType a, SqlType b)
{
    int scale = larger(a.scale, b.scale);
    switch (operation) {
    case OP_MULTIPLY: return capped_decimal(type_digits(a) + type_digits(b) + 1, a.scale + b.scale);
    case OP_DIVIDE:
        scale = larger(LEAST_QUOTIENT_SCALE, a.scale + type_digits(b) + 1);
        return capped_decimal(type_whole_digits(a) + b.scale + scale, scale);
    case OP_REMAINDER:
        return type_decimal(smaller(type_whole_digits(a), type_whole_digits(b)) + scale, scale);
    default:
        return capped_decimal(larger(type_whole_digits(a), type_whole_digits(b)) + scale + 1,
                              scale);
    }
}

const Expr *rule_arithmetic(Call *call)
{
    const Expr **operands = call->operands.items;
    if (!type_is_number(operands[0]->type))
        return rule_time_arithmetic(call);

    SqlType type;
    common_type(call->d->arena, operands[0]->type, operands[1]->type, &type);
    if (type.kind == WEIR_DECIMAL)
        return call_node(
            call, decimal_result(call->builtin->operation, operands[0]->type, operands[1]->type));
    operands[0] = coerce(call->d, operands[0], type);
    operands[1] = coerce(call->d, operands[1], type);
    return call_node(call, type);
}

const Expr *rule_negate(Call *call)
{
    const Expr *value = call->operands.items[0];
    if (!expr_is_value(value))
        return call_node(call, value->type);

    Constant negated = value->constant;
    if (type_is_floating(value->type)) {
        negated.real = -negated.real;
    } else {
        negated.integer = -negated.integer;
        weir_int128 stored;
        constant_store(&negated, value->type, &stored);
        if (constant_load(value->type, &stored).integer != negated.integer)
            return call_node(call, value->type); /* overflows, if it is ever evaluated */
    }
    return typed_constant(call->d, value->type, negated, call->span);
}

const Expr *rule_sign(Call *call)
{
    SqlType type = call->operands.items[0]->type;
    if (type.kind == WEIR_DECIMAL && type_whole_digits(type) == 0) /* make room for a 1 */
        type = capped_decimal(type.precision + 1, type.scale);
    return call_node(call, type);
}

static SqlType rounded_decimal(SqlType type, const Expr *places)
{
    int whole = type_whole_digits(type) + 1; /* 9.9 rounds to 10 */
    if (places && !expr_is_value(places))
        return type_decimal(smaller(whole + type.scale, RT_MAX_DECIMAL_DIGITS), type.scale);
    weir_int128 count = places ? places->constant.integer : 0;
    if (count >= type.scale)
        return type;
    int scale = count < 0 ? 0 : (int)count;
    return type_decimal(smaller(whole + scale, RT_MAX_DECIMAL_DIGITS), scale);
}

const Expr *rule_round(Call *call)
{
    SqlType type = call->operands.items[0]->type;
    Operation operation = call->builtin->operation;
    if (type.kind != WEIR_DECIMAL)
        return call_node(call, type);
    if (operation == OP_FLOOR || operation == OP_CEIL)
        return call_node(call, type_decimal(type.precision, 0));
    return call_node(
        call, rounded_decimal(type, call->operands.count > 1 ? call->operands.items[1] : NULL));
}
