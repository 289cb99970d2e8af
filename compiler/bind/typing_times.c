/* Arithmetic on times and intervals. It is done on timestamps, in the finer ticks of the two
 * operands, and a DATE or a TIME is converted there and back. */
#include "compiler/bind/typing_rules.h"

enum { MILLISECOND_DIGITS = 3, NANOSECOND_DIGITS = 9 };

/* Gives the last two operands the same ticks and the same clock, and returns the precision that
 * holds both. */
static int share_ticks(Call *call, int at_least)
{
    const Expr **pair = call->operands.items + call->operands.count - 2;
    int precision = larger(at_least, larger(pair[0]->type.precision, pair[1]->type.precision));
    bool has_instant =
        pair[0]->type.kind == WEIR_TIMESTAMP_LTZ || pair[1]->type.kind == WEIR_TIMESTAMP_LTZ;
    for (int i = 0; i < 2; i++) {
        SqlType type = pair[i]->type;
        weir_kind kind = has_instant && type_is_timestamp(type) ? WEIR_TIMESTAMP_LTZ : type.kind;
        if (kind != type.kind || tick_digits(type.precision) != tick_digits(precision))
            pair[i] = coerce(call->d, pair[i], (SqlType){.kind = kind, .precision = precision});
    }
    return precision;
}

static bool is_whole_days(const Expr *interval)
{
    if (expr_is_value(interval))
        return interval->constant.integer %
                   time_unit_ticks(&time_units[RT_UNIT_DAY], interval->type.precision) ==
               0;
    if (interval->kind != EXPR_CALL)
        return false;
    Operation operation = interval->builtin->operation;
    const Expr **operands = interval->operands.items;
    return (operation == OP_NEGATE ||
            (operation == OP_MULTIPLY && type_is_integer(operands[1]->type))) &&
           is_whole_days(operands[0]);
}

static const Expr *shift(Call *call)
{
    SqlType type = {.kind = call->operands.items[0]->type.kind, .precision = share_ticks(call, 0)};
    const Expr *moved = call_node(call, type);
    weir_kind written = call->written.items[0]->type.kind;
    if (written == WEIR_TIME) /* wraps around midnight */
        return coerce(call->d, moved, (SqlType){.kind = WEIR_TIME, .precision = type.precision});
    if (written == WEIR_DATE && is_whole_days(call->written.items[1]))
        return coerce(call->d, moved, type_of_kind(WEIR_DATE));
    return moved;
}

/* The factor becomes a BIGINT or a DOUBLE. */
static const Expr *scale_interval(Call *call)
{
    const Expr **operands = call->operands.items;
    SqlType type = operands[0]->type;
    bool whole = type_is_integer(operands[1]->type);
    operands[1] = coerce(call->d, operands[1], type_of_kind(whole ? WEIR_BIGINT : WEIR_DOUBLE));
    if (type.kind == WEIR_INTERVAL && (!whole || call->builtin->operation == OP_DIVIDE))
        type.precision = tick_digits(type.precision);
    return call_node(call, type);
}

/* Reports a TIME that is set against a date. */
static bool can_subtract(const Call *call)
{
    const Expr **pair = call->written.items + call->written.count - 2;
    SqlType from = pair[0]->type;
    SqlType to = pair[1]->type;
    if ((from.kind == WEIR_TIME) == (to.kind == WEIR_TIME) || !from.kind || !to.kind)
        return true;
    report_error(call->d, call->span, "there is no interval between %s and %s",
                 type_spelling(call->d->arena, from), type_spelling(call->d->arena, to));
    report_help(call->d, "a TIME has no date; CAST the other to TIME too");
    return false;
}

const Expr *rule_time_arithmetic(Call *call)
{
    SqlType left = call->operands.items[0]->type;
    SqlType right = call->operands.items[1]->type;
    if (type_is_number(right))
        return scale_interval(call);
    if (left.kind == WEIR_INTERVAL_MONTHS)
        return call_node(call, left);
    if (type_is_timestamp(left) && right.kind == WEIR_INTERVAL)
        return shift(call);
    if (!can_subtract(call))
        return typed_poison(call->d, call->span);
    SqlType difference = {.kind = WEIR_INTERVAL, .precision = share_ticks(call, 0)};
    return call_node(call, difference);
}

const Expr *rule_timestampadd(Call *call)
{
    const TimeUnit *unit = time_unit_of(call->operands.items[0]);
    const Expr *time = call->written.items[2];
    if (time->type.kind == WEIR_NULL || (time->type.kind == WEIR_DATE && unit->unit > RT_UNIT_DAY))
        time = call->operands.items[2];
    const Expr *one = typed_one_unit(call->d, unit, call->span);
    return CALL_INSTEAD(call, "+", time, CALL_INSTEAD(call, "*", one, call->operands.items[1]));
}

const Expr *rule_timestampdiff(Call *call)
{
    if (!can_subtract(call))
        return typed_poison(call->d, call->span);
    share_ticks(call, time_unit_of(call->operands.items[0])->precision);
    return call_node(call, call->builtin->result);
}

/* Leaves a BIGINT, and the constant number of digits of a second that it counts in. */
const Expr *rule_from_epoch(Call *call)
{
    Diagnostics *d = call->d;
    const Expr *count = call->operands.items[0];
    int digits = MILLISECOND_DIGITS;
    if (call->operands.count > 1) {
        const Expr *given = call->operands.items[1];
        if (!expr_is_value(given) || given->constant.integer < 0 ||
            given->constant.integer > NANOSECOND_DIGITS) {
            report_error(d, given->span, "the precision must be a constant from 0 to 9");
            report_help(d, "write 0 for seconds, or 3 for milliseconds");
            return typed_poison(d, call->span);
        }
        digits = (int)given->constant.integer;
    }
    SqlType bigint = type_of_kind(WEIR_BIGINT);
    SqlType type = {.kind = WEIR_TIMESTAMP_LTZ, .precision = tick_digits(digits)};
    if (!type_is_integer(count->type)) { /* keep the fraction, as far as ticks can */
        SqlType factor = type_decimal(MILLISECOND_DIGITS + 1, 0);
        count = CALL_INSTEAD(
            call, "*", count,
            typed_integer(d, factor, power_of_ten(type.precision - digits), call->span));
        digits = type.precision;
    }
    call->operands =
        OPERANDS(d, typed_cast(d, count, bigint, !type_is_integer(count->type), call->span),
                 typed_integer(d, bigint, digits, call->span));
    return call_node(call, type);
}

const Expr *rule_clock(Call *call)
{
    SqlType type = {.kind = WEIR_TIMESTAMP_LTZ, .precision = MILLISECOND_DIGITS};
    const Expr *clock =
        typed_node(call->d, (Expr){.kind = EXPR_CLOCK, .type = type, .span = call->span});
    if (type_is_integer(call->builtin->result))
        return CALL_INSTEAD(call, "EXTRACT",
                            typed_string(call->d, "EPOCH", strlen("EPOCH"), call->span), clock);
    return coerce(call->d, clock, call->builtin->result);
}
