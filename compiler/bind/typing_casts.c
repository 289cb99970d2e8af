/* Which types convert to which, in CAST, in INSERT and where values meet. */
#include "compiler/bind/typing_rules.h"
#include "runtime/values/zone.h"

enum { KEPT_SCALE = 6 };

ExprList operand_list(Diagnostics *d, const Expr *const *operands, int count)
{
    ExprList list = {0};
    for (int i = 0; i < count; i++)
        PUSH(d->arena, list, operands[i]);
    return list;
}

bool has_poison(ExprList operands)
{
    FOR_EACH (operand, operands)
        if ((*operand)->kind == EXPR_POISON)
            return true;
    return false;
}

const Expr *typed_poison(Diagnostics *d, Span span)
{
    return expr_new(d->arena, (Expr){.kind = EXPR_POISON, .type.nullable = true, .span = span});
}

const Expr *typed_node(Diagnostics *d, Expr node)
{
    if (has_poison(node.operands))
        return typed_poison(d, node.span);
    const Expr *expr = expr_derive(d->arena, node);
    if (expr->depth > MAX_EXPR_DEPTH) {
        report_error(d, node.span, "this expression is nested more than %d deep", MAX_EXPR_DEPTH);
    } else if (expr->weight > MAX_EXPR_WEIGHT) {
        report_error(d, node.span, "this expression comes to more than %d terms", MAX_EXPR_WEIGHT);
    } else {
        return expr;
    }
    report_help(d, "compute a part of it as a column of a subquery");
    return typed_poison(d, node.span);
}

/* ---- Conversions ---- */

static bool all_members(bool (*can)(SqlType from, SqlType to), SqlType from, SqlType to)
{
    if (!type_same_shape(from, to))
        return from.kind == WEIR_NULL;
    for (uint32_t i = 0; i < to.member_count; i++)
        if (!can(from.members[i].type, to.members[i].type))
            return false;
    return true;
}

static bool can_cast(SqlType from, SqlType to)
{
    if (rt_type_is_nested(to))
        return all_members(can_cast, from, to);
    if (from.kind == to.kind || from.kind == WEIR_NULL || to.kind == WEIR_STRING)
        return true;
    if (to.kind == WEIR_BYTES)
        return from.kind == WEIR_STRING;
    if (type_is_number(to) || to.kind == WEIR_BOOLEAN)
        return type_is_number(from) || from.kind == WEIR_BOOLEAN || from.kind == WEIR_STRING;
    if (!type_is_datetime(to))
        return false;
    return from.kind == WEIR_STRING ||
           (type_is_datetime(from) && (type_is_timestamp(from) || type_is_timestamp(to)));
}

static const Expr *fold_ticks(Diagnostics *d, const Expr *value, SqlType type, Span span)
{
    if (type.precision < value->type.precision)
        return NULL;
    int64_t per_second = rt_ticks_per_second(type.precision);
    weir_int128 ticks =
        value->constant.integer * (value->type.kind == WEIR_DATE
                                       ? RT_SECONDS_PER_DAY * per_second
                                       : per_second / rt_ticks_per_second(value->type.precision));
    if (ticks != (int64_t)ticks)
        return NULL;
    if (value->type.kind == WEIR_TIMESTAMP_LTZ && type.kind != WEIR_TIMESTAMP_LTZ)
        ticks = rt_wall_clock_of(d->zones.session, (int64_t)ticks, per_second);
    else if (value->type.kind != WEIR_TIMESTAMP_LTZ && type.kind == WEIR_TIMESTAMP_LTZ)
        ticks = rt_instant_of(d->zones.session, (int64_t)ticks, per_second);
    return typed_integer(d, type, ticks, span);
}

/* NULL leaves the cast to run time, as it must one that fails: it may never be evaluated. */
static const Expr *fold_cast(Diagnostics *d, const Expr *value, SqlType type, Span span)
{
    SqlType from = value->type;
    if (from.kind == WEIR_NULL || (value->kind == EXPR_CONSTANT && value->constant.is_null))
        return expr_null(d->arena, type, span);
    if (value->kind != EXPR_CONSTANT)
        return NULL;
    if (type_stores_as(from, type) || type.kind == WEIR_BYTES)
        return typed_constant(d, type, value->constant, span);
    if (rt_type_is_view(type))
        return NULL;
    if (from.kind == WEIR_STRING) {
        const weir_text *text = &value->constant.text;
        return typed_parse(d, type, weir_text_bytes(text), text->size, span);
    }
    if (type_is_exact(from) && type_is_number(type)) { /* through its digits, so rounded once */
        weir_int128 stored;
        constant_store(&value->constant, from, &stored);
        char digits[RT_SPELLING_MAX];
        return typed_parse(d, type, digits, rt_spell_value(&from, &stored, digits), span);
    }
    if (type_is_timestamp(type) || (from.kind == type.kind && !type_is_number(type)))
        return fold_ticks(d, value, type, span);
    return NULL;
}

static const Expr *cast_node(Diagnostics *d, ExprKind kind, const Expr *value, SqlType type,
                             Span span)
{
    if (value->kind == EXPR_POISON)
        return value;
    const Expr *folded = fold_cast(d, value, type, span);
    if (folded)
        return folded;
    return typed_node(
        d, (Expr){.kind = kind, .type = type, .span = span, .operands = OPERANDS(d, value)});
}

const Expr *coerce(Diagnostics *d, const Expr *value, SqlType type)
{
    return type_equal(value->type, type) ? value
                                         : cast_node(d, EXPR_CAST, value, type, value->span);
}

const Expr *coerce_text_to_time(Diagnostics *d, const Expr *text, SqlType type)
{
    if (expr_is_value(text))
        return typed_datetime(d, type.kind, constant_string(d, text), text->span);
    return coerce(d, text, type);
}

void suggest_conversion(Diagnostics *d, const Expr *value, SqlType wanted)
{
    const char *words = span_text(d->arena, d->source, value->span);
    bool is_interval = wanted.kind == WEIR_INTERVAL || wanted.kind == WEIR_INTERVAL_MONTHS;
    if (wanted.kind == WEIR_STRING)
        wanted = type_of_kind(WEIR_STRING);

    if (type_is_number(wanted) && value->type.kind == WEIR_STRING && expr_is_value(value) &&
        fold_cast(d, value, wanted, value->span))
        report_help(d, "write %s without its quotes", words);
    else if (can_cast(value->type, wanted))
        report_help(d, "convert it with CAST(%s AS %s)", words, type_spelling(d->arena, wanted));
    else if (type_is_number(value->type) && type_is_timestamp(wanted))
        report_help(d, "TO_TIMESTAMP_LTZ(%s, 3) reads milliseconds since 1970", words);
    else if (type_is_datetime(value->type) && type_is_number(wanted))
        report_help(d, "EXTRACT(EPOCH FROM %s) gives the seconds since 1970", words);
    else if (type_is_number(value->type) && is_interval)
        report_help(d, "give it a unit, as in %s * INTERVAL '1' %s", words,
                    wanted.kind == WEIR_INTERVAL ? "SECOND" : "MONTH");
}

const Expr *typed_cast(Diagnostics *d, const Expr *operand, SqlType type, bool try_cast, Span span)
{
    if (can_cast(operand->type, type))
        return cast_node(d, try_cast ? EXPR_TRY_CAST : EXPR_CAST, operand, type, span);
    report_error(d, span, "cannot cast %s to %s", type_spelling(d->arena, operand->type),
                 type_spelling(d->arena, type));
    suggest_conversion(d, operand, type);
    return typed_poison(d, span);
}

/* ---- INSERT ---- */

/* Nothing is dropped unasked but digits past a DECIMAL's scale or a time's precision. */
static bool can_assign(SqlType from, SqlType to)
{
    if (rt_type_is_nested(to))
        return all_members(can_assign, from, to);
    if (from.kind == to.kind || from.kind == WEIR_NULL)
        return true;
    if (type_is_integer(to))
        return type_is_exact(from) && from.scale == 0;
    if (type_is_number(to))
        return type_is_number(from);
    return type_is_timestamp(to) && (type_is_timestamp(from) || from.kind == WEIR_DATE);
}

/* As in Flink, a column's declared length neither cuts nor pads. */
static SqlType without_lengths(Arena *arena, SqlType type)
{
    if (type.kind == WEIR_STRING)
        return (SqlType){.kind = WEIR_STRING, .nullable = type.nullable};
    if (!rt_type_is_nested(type))
        return type;
    weir_field *members = NULL;
    type = type_copy(arena, type, &members);
    for (uint32_t i = 0; i < type.member_count; i++)
        members[i].type = without_lengths(arena, members[i].type);
    return type;
}

const Expr *typed_assignment(Diagnostics *d, const Expr *value, SqlType type, const char *target)
{
    if (value->type.kind == WEIR_STRING && expr_is_value(value) && type_is_datetime(type))
        value = coerce_text_to_time(d, value, type);
    if (!can_assign(value->type, type)) {
        report_error(d, value->span, "%s is %s, but this is %s", target,
                     type_spelling(d->arena, type), type_spelling(d->arena, value->type));
        suggest_conversion(d, value, type);
        return typed_poison(d, value->span);
    }
    type = without_lengths(d->arena, type);
    if (type.kind != WEIR_STRING || value->type.kind != WEIR_STRING)
        value = coerce(d, value, type);
    if (value->kind == EXPR_POISON || type.nullable || !value->type.nullable)
        return value;

    return expr_new(d->arena, (Expr){.kind = EXPR_CAST,
                                     .type = type,
                                     .span = value->span,
                                     .operands = OPERANDS(d, value),
                                     .target = target});
}

/* ---- Where values meet ---- */

SqlType capped_decimal(int precision, int scale)
{
    if (precision <= RT_MAX_DECIMAL_DIGITS)
        return type_decimal(precision, scale);
    int room = RT_MAX_DECIMAL_DIGITS - (precision - scale);
    return type_decimal(RT_MAX_DECIMAL_DIGITS, larger(room, smaller(scale, KEPT_SCALE)));
}

static weir_kind wider_kind(SqlType a, SqlType b)
{
    return (a.kind > b.kind ? a : b).kind;
}

static SqlType common_number(SqlType a, SqlType b)
{
    weir_kind wider = wider_kind(a, b);
    if (wider == WEIR_DECIMAL) {
        int scale = larger(a.scale, b.scale);
        return capped_decimal(larger(type_whole_digits(a), type_whole_digits(b)) + scale, scale);
    }
    bool has_decimal = a.kind == WEIR_DECIMAL || b.kind == WEIR_DECIMAL;
    return type_of_kind(has_decimal ? WEIR_DOUBLE : wider);
}

static bool common_nested(Arena *arena, SqlType a, SqlType b, SqlType *common)
{
    if (!type_same_shape(a, b))
        return false;
    weir_field *members = NULL;
    SqlType nested = type_copy(arena, a, &members);
    for (uint32_t i = 0; i < a.member_count; i++) {
        if (!common_type(arena, a.members[i].type, b.members[i].type, &members[i].type))
            return false;
        members[i].type.nullable = a.members[i].type.nullable || b.members[i].type.nullable;
    }
    *common = nested;
    return true;
}

bool common_type(Arena *arena, SqlType a, SqlType b, SqlType *common)
{
    bool both_instants =
        type_is_datetime(a) && type_is_datetime(b) && a.kind != WEIR_TIME && b.kind != WEIR_TIME;
    if (b.kind == WEIR_NULL || type_equal(a, b))
        *common = a;
    else if (a.kind == WEIR_NULL)
        *common = b;
    else if (rt_type_is_nested(a))
        return common_nested(arena, a, b, common);
    else if (type_is_number(a) && type_is_number(b))
        *common = common_number(a, b);
    else if (a.kind == WEIR_STRING && b.kind == WEIR_STRING)
        *common = type_of_kind(WEIR_STRING);
    else if (a.kind == b.kind || both_instants)
        *common =
            (SqlType){.kind = wider_kind(a, b), .precision = larger(a.precision, b.precision)};
    else
        return false;
    return true;
}

bool typed_unify(Diagnostics *d, ExprList values, const char *clause)
{
    if (has_poison(values))
        return false;
    SqlType common = type_of_kind(WEIR_NULL);
    FOR_EACH (value, values) {
        if (common_type(d->arena, common, (*value)->type, &common))
            continue;
        report_error(d, (*value)->span, "%s mixes %s with %s", clause,
                     type_spelling(d->arena, common), type_spelling(d->arena, (*value)->type));
        suggest_conversion(d, *value, common);
        return false;
    }
    FOR_EACH (value, values)
        *value = coerce(d, *value, common);
    return !has_poison(values);
}

const Expr *typed_condition(Diagnostics *d, const Expr *value, const char *clause)
{
    if (value->type.kind == WEIR_BOOLEAN || value->type.kind == WEIR_NULL)
        return coerce(d, value, type_of_kind(WEIR_BOOLEAN));
    report_error(d, value->span, "%s needs a BOOLEAN, but this is %s", clause,
                 type_spelling(d->arena, value->type));
    report_help(d, "compare it with something, as in %s %s",
                span_text(d->arena, d->source, value->span),
                type_is_number(value->type) ? "> 0" : "IS NOT NULL");
    return typed_poison(d, value->span);
}
