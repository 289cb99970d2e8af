/* What time makes of a join: a band within which partners lie, and after which rows can go. */
#include "compiler/bind/joins.h"

#include "compiler/bind/typing_rules.h"
#include "compiler/plan/window.h"

enum { NANOSECOND_DIGITS = 9 };

static int64_t nanoseconds_a_tick(int precision)
{
    return rt_ticks_per_second(NANOSECOND_DIGITS) / rt_ticks_per_second(precision);
}

/* ---- Reading bounds ---- */

const Expr *without_widening(const Expr *expr)
{
    for (; expr->kind == EXPR_CAST; expr = expr->operands.items[0]) {
        SqlType from = expr->operands.items[0]->type;
        if (from.kind != expr->type.kind || from.precision > expr->type.precision)
            break;
    }
    return expr;
}

static bool read_nanoseconds(const Expr *interval, weir_int128 *length)
{
    interval = without_widening(interval);
    if (expr_is_value(interval)) {
        *length = interval->constant.integer * nanoseconds_a_tick(interval->type.precision);
        return true;
    }
    if (interval->kind != EXPR_CALL)
        return false;
    const Expr **operands = interval->operands.items;
    weir_int128 factor = -1;
    if (interval->builtin->operation == OP_MULTIPLY && expr_is_value(operands[1]) &&
        type_is_integer(operands[1]->type))
        factor = operands[1]->constant.integer;
    else if (interval->builtin->operation != OP_NEGATE)
        return false;
    return read_nanoseconds(operands[0], length) &&
           !__builtin_mul_overflow(*length, factor, length);
}

/* Gives the timestamp that `expr` moves by constant intervals, and adds those to *offset. */
static const Expr *unshifted(const Expr *expr, weir_int128 *offset)
{
    enum { LONGEST_BITS = 70 }; /* more than ten thousand years, and far from overflow */
    expr = without_widening(expr);
    Operation operation = expr->kind == EXPR_CALL ? expr->builtin->operation : OP_CALL;
    weir_int128 length;
    if ((operation != OP_ADD && operation != OP_SUBTRACT) ||
        expr->operands.items[1]->type.kind != WEIR_INTERVAL ||
        !read_nanoseconds(expr->operands.items[1], &length) ||
        (length < 0 ? ~length : length) >> LONGEST_BITS)
        return expr;
    *offset += operation == OP_ADD ? length : -length;
    return unshifted(expr->operands.items[0], offset);
}

static weir_int128 floor_divide(weir_int128 a, int64_t b)
{
    return a / b - (a % b < 0);
}

/* The band that one term states. */
static bool read_band(Binder *b, const JoinRequest *request, const Expr *term, Band *band)
{
    CrossTerm cross;
    if (!read_cross_term(b, request, term, &cross) || cross.nulls_match ||
        cross.how == COMPARE_NOT_EQUAL || !type_is_timestamp(cross.operands[RT_LEFT]->type))
        return false;
    weir_int128 offsets[2] = {0};
    *band = (Band){.lower = INT64_MIN, .upper = INT64_MAX};
    for (int side = RT_LEFT; side <= RT_RIGHT; side++) {
        band->times[side] = unshifted(cross.operands[side], &offsets[side]);
        band->precision = larger(band->precision, tick_digits(band->times[side]->type.precision));
    }
    weir_int128 gap = offsets[RT_LEFT] - offsets[RT_RIGHT];
    int strict = !(cross.how & COMPARE_EQUAL);
    int64_t tick = nanoseconds_a_tick(band->precision);
    if (gap / tick > INT64_MAX / 4 || gap / tick < INT64_MIN / 4)
        return false;
    if (!(cross.how & COMPARE_GREATER))
        band->lower = (int64_t)-floor_divide(-gap - strict, tick);
    if (!(cross.how & COMPARE_LESS))
        band->upper = (int64_t)floor_divide(gap - strict, tick);
    return true;
}

static bool is_between_same_times(const Band *a, const Band *b)
{
    return expr_equal(a->times[RT_LEFT], b->times[RT_LEFT]) &&
           expr_equal(a->times[RT_RIGHT], b->times[RT_RIGHT]);
}

/* ---- Choosing a band ---- */

static TimeRole role_of(const JoinRequest *request, int side, const Expr *time)
{
    return time->kind == EXPR_COLUMN ? request->sides[side]->columns.items[time->column].time
                                     : TIME_NONE;
}

static bool is_closed(const Band *band)
{
    return band->lower != INT64_MIN && band->upper != INT64_MAX;
}

static RtJoinKind kind_of(const JoinRequest *request, const Band *band)
{
    TimeRole role = role_of(request, RT_LEFT, band->times[RT_LEFT]);
    if (!role || role != role_of(request, RT_RIGHT, band->times[RT_RIGHT]) || !is_closed(band))
        return RT_JOIN_REGULAR;
    return role == TIME_EVENT ? RT_JOIN_INTERVAL : RT_JOIN_CLOCK;
}

/* Equal times that let no row go are better as keys. */
static int worth(const Band *band)
{
    if (band->kind != RT_JOIN_REGULAR)
        return 3;
    return band->times[RT_LEFT] && band->lower != band->upper ? 1 + is_closed(band) : 0;
}

static Band take_interval(Binder *b, const JoinRequest *request, ExprList *terms)
{
    Band *stated = NEW_ARRAY(b->arena, Band, terms->count);
    for (int i = 0; i < terms->count; i++)
        if (!read_band(b, request, terms->items[i], &stated[i]))
            stated[i] = (Band){0};
    Band best = {0};
    for (const Band *first = stated; first < stated + terms->count; first++) {
        if (!first->times[RT_LEFT] || !spend(b, terms->count))
            continue;
        Band band = *first;
        for (const Band *next = stated; next < stated + terms->count; next++) {
            if (!next->times[RT_LEFT] || !is_between_same_times(first, next))
                continue;
            band.lower = next->lower > band.lower ? next->lower : band.lower;
            band.upper = next->upper < band.upper ? next->upper : band.upper;
        }
        band.kind = kind_of(request, &band);
        best = worth(&band) > worth(&best) ? band : best;
    }
    ExprList others = {0};
    for (int i = 0; i < terms->count; i++)
        if (!worth(&best) || !stated[i].times[RT_LEFT] || !is_between_same_times(&best, &stated[i]))
            PUSH(b->arena, others, terms->items[i]);
    *terms = others;
    return best;
}

/* ---- Windows ---- */

/* The last tick before the row's window closes. */
static const Expr *last_tick(Binder *b, const Plan *rows, int end_column)
{
    const Window *window = rows->columns.items[end_column].window;
    const Expr *closing = window_closing_time(b, rows, end_column);
    if (!closing)
        closing = typed_cast(b->d, read_column(b, rows, end_column, window->span), window->time,
                             false, window->span);
    SqlType tick = {WEIR_INTERVAL, tick_digits(window->time.precision)};
    return typed_call(b->d, "-", window->span,
                      OPERANDS(b->d, closing, typed_integer(b->d, tick, 1, window->span)),
                      window->span);
}

/* Rows that must have the same window are a band of no width, at its last tick. */
static Band take_window(Binder *b, const JoinRequest *request, ExprList *terms)
{
    IntList keys[2] = {0};
    ExprList equalities = {0};
    FOR_EACH (term, *terms) {
        CrossTerm cross;
        if (!read_cross_term(b, request, *term, &cross) || cross.how != COMPARE_EQUAL ||
            cross.operands[RT_LEFT]->kind != EXPR_COLUMN ||
            cross.operands[RT_RIGHT]->kind != EXPR_COLUMN)
            continue;
        for (int side = RT_LEFT; side <= RT_RIGHT; side++)
            PUSH(b->arena, keys[side], cross.operands[side]->column);
        PUSH(b->arena, equalities, *term);
    }
    WindowBounds bounds = find_window_bounds(request->sides[RT_LEFT], keys[RT_LEFT]);
    if (!bounds.window || !keys[RT_RIGHT].count)
        return (Band){0};
    const Plan *right = request->sides[RT_RIGHT];
    int start = keys[RT_RIGHT].items[int_list_find(keys[RT_LEFT], bounds.start)];
    int end = keys[RT_RIGHT].items[int_list_find(keys[RT_LEFT], bounds.end)];
    if (!are_window_bounds(right, start, end) ||
        !window_equal(bounds.window, right->columns.items[end].window))
        return (Band){0};
    Band band = {.windows = {bounds.window, right->columns.items[end].window}};
    if (bounds.window->clock == TIME_NONE)
        return band;
    band.kind = bounds.window->clock == TIME_EVENT ? RT_JOIN_WINDOW : RT_JOIN_CLOCK;
    band.times[RT_LEFT] = last_tick(b, request->sides[RT_LEFT], bounds.end);
    band.times[RT_RIGHT] = last_tick(b, right, end);
    band.precision = tick_digits(bounds.window->time.precision);
    /* Its last tick tells a window from others, and fewer keys come and go. */
    if (bounds.window->shape.kind != RT_SESSION && bounds.window->time.kind == WEIR_TIMESTAMP) {
        drop_term(b, terms, equalities.items[int_list_find(keys[RT_LEFT], bounds.start)]);
        drop_term(b, terms, equalities.items[int_list_find(keys[RT_LEFT], bounds.end)]);
    }
    return band;
}

Band take_band(Binder *b, const JoinRequest *request, ExprList *terms)
{
    if (request->sides[RT_LEFT]->updating || request->sides[RT_RIGHT]->updating)
        return (Band){request->is_lookup ? RT_JOIN_LOOKUP : RT_JOIN_REGULAR};
    Band band = request->is_lookup ? (Band){0} : take_window(b, request, terms);
    if (!band.windows[RT_LEFT])
        band = take_interval(b, request, terms);
    band.kind = request->is_lookup ? RT_JOIN_LOOKUP : band.kind;
    return band;
}

bool band_keeps_column(const Band *band, int side, int index, const Column *column)
{
    if (band->windows[side])
        return column->window == band->windows[side];
    if (band->kind == RT_JOIN_REGULAR || band->kind == RT_JOIN_LOOKUP)
        return band->kind == RT_JOIN_LOOKUP && side == RT_LEFT;
    return index == band->times[side]->column &&
           tick_digits(band->times[side]->type.precision) ==
               tick_digits(band->times[RT_LEFT]->type.precision);
}

/* ---- Times of different precision ---- */

Plan *plan_rescaled(Binder *b, Plan *input, int from, int to)
{
    if (tick_digits(from) == tick_digits(to))
        return input;
    Plan *plan = plan_over(b, PLAN_RESCALE, input, input->span);
    plan->rescale = (RtRescaleSpec){tick_digits(from), tick_digits(to)};
    return plan;
}

int project_time(Binder *b, Plan **rows, const Expr *time, int precision, TimeRole role)
{
    SqlType type = {time->type.kind, .precision = precision};
    bool is_coarse = tick_digits(time->type.precision) != tick_digits(precision);
    int column =
        column_for(b, *rows, is_coarse ? typed_cast(b->d, time, type, false, time->span) : time);
    if (role != TIME_EVENT)
        return column;
    (*rows)->columns.items[column].time = TIME_EVENT;
    *rows = plan_rescaled(b, *rows, time->type.precision, precision);
    return column;
}
