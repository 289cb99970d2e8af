/* Gives calls over windows to operators, and later sees that those get their rows in order. */
#include "compiler/bind/binder.h"

#include "compiler/plan/over.h"

/* ---- Which calls share an operator ---- */

typedef struct {
    const Expr *call;
    int column; /* that has its result, or NOT_FOUND so far */
} Use;

typedef struct {
    Binder *b;
    LIST(Use) uses;
} Uses;

static Use *find_use(const Uses *uses, const Expr *call)
{
    spend(uses->b, 1 + uses->uses.count / 16);
    FOR_EACH (use, uses->uses)
        if (expr_equal(use->call, call))
            return use;
    return NULL;
}

static bool note_use(void *context, const Expr *node)
{
    Uses *uses = context;
    if (node->kind == EXPR_OVER && uses->uses.count <= MAX_COLUMNS && !find_use(uses, node))
        PUSH(uses->b->arena, uses->uses, {node, NOT_FOUND});
    return node->kind != EXPR_OVER;
}

static const Expr *read_result(void *context, const Expr *node)
{
    const Uses *uses = context;
    if (node->kind != EXPR_OVER)
        return NULL;
    const Use *use = find_use(uses, node);
    return use && use->column != NOT_FOUND
               ? expr_column(uses->b->arena, use->column, node->type, node->span)
               : typed_poison(uses->b->d, node->span);
}

static bool is_row_number(const Expr *call)
{
    return call->over->function == OVER_ROW_NUMBER;
}

/* A time to live is for all of an operator's state, and a bounded RANGE has none. */
static bool can_share(const Binder *b, const Expr *call, const Expr *other)
{
    const OverCall *x = call->over;
    const OverCall *y = other->over;
    if (is_row_number(call) || is_row_number(other))
        return call == other;
    bool same =
        over_orders_equal(x, y) &&
        (!b->settings.ttl || frame_empties_itself(&x->frame) == frame_empties_itself(&y->frame));
    for (int i = 0; same && i < x->partition_count + x->order.count; i++)
        same = expr_equal(call->operands.items[x->argument_count + i],
                          other->operands.items[y->argument_count + i]);
    return same;
}

/* ---- An operator ---- */

/* A key that is not a column is added to `project`. */
static int key_column(Binder *b, Plan *project, const Expr *key)
{
    if (key->kind == EXPR_COLUMN)
        return key->column;
    int column = project_expr(b, project, span_text(b->arena, b->d->source, key->span), key);
    if (key->kind == EXPR_CLOCK)
        project->columns.items[column].time = TIME_PROCESSING;
    return column;
}

static Plan *plan_window(Binder *b, Plan *input, const Expr *call)
{
    const OverCall *written = call->over;
    Plan *project = plan_first_columns(b, input, input->columns.count, call->span);
    Span *spans = NEW_ARRAY(b->arena, Span, written->order.count);
    Over over = {.key_spans = spans};
    for (int i = 0; i < written->partition_count; i++)
        PUSH(b->arena, over.partition,
             key_column(b, project, call->operands.items[written->argument_count + i]));
    FOR_EACH (key, written->order) {
        const Expr *value = call->operands.items[key->column];
        *spans++ = value->span;
        PUSH(b->arena, over.keys,
             {key_column(b, project, value), key->descending, key->nulls_first});
    }
    bool computes_keys = project->columns.count > input->columns.count;
    Plan *plan = plan_over(b, PLAN_OVER, computes_keys ? project : input, call->span);
    plan->over = over;
    return plan;
}

static const Expr *bound_value(Binder *b, const Expr *key, bool descending, FrameBound bound)
{
    if (!bound.distance)
        return key;
    ExprList operands = {0};
    PUSH(b->arena, operands, key);
    PUSH(b->arena, operands, bound.distance);
    Span span = bound.distance->span;
    return typed_call(b->d, (bound.offset < 0) == descending ? "+" : "-", span, operands, span);
}

/* A type in which the key can move by a distance and not overflow, or lose a part of a day. */
static SqlType roomy_type(SqlType key)
{
    if (key.kind == WEIR_BIGINT)
        return type_decimal(RT_NARROW_DECIMAL_DIGITS + 1, 0);
    if (type_is_integer(key))
        return type_of_kind(WEIR_BIGINT);
    return key.kind == WEIR_DATE ? (SqlType){WEIR_TIMESTAMP, 3} : key;
}

static void bind_range(Binder *b, const Plan *plan, SortKey order, const Frame *frame,
                       OverColumn *column)
{
    SqlType type = plan->input->columns.items[order.column].type;
    Span span = plan->over.key_spans[0];
    const Expr *key = typed_cast(b->d, expr_column(b->arena, order.column, type, span),
                                 roomy_type(type), false, span);
    const Expr *values[] = {key, bound_value(b, key, order.descending, frame->start),
                            bound_value(b, key, order.descending, frame->end)};
    typed_unify(b->d, (ExprList){values, COUNT_OF(values)}, "this RANGE");
    column->position = values[0];
    column->lower = values[1];
    column->upper = values[2];
}

static int add_call(Binder *b, Plan *plan, const Expr *call)
{
    Expr bare = *call;
    bare.operands.count = call->over->argument_count;
    OverColumn column = {expr_new(b->arena, bare)};
    const Frame *frame = &call->over->frame;
    FOR_EACH (key, plan->over.keys) /* with a distance, there is one */
        if (frame->start.distance || frame->end.distance)
            bind_range(b, plan, *key, frame, &column);
    PUSH(b->arena, plan->over.columns, column);
    const char *name = arena_printf(b->arena, "$%d", plan->columns.count);
    PUSH(b->arena, plan->columns, (Column){name, call->type, TIME_NONE});
    return plan->columns.count - 1;
}

/* Only the last operator can become a rank, so that place goes to the call that most needs it. */
typedef enum { LAYER_WINDOWS, LAYER_NUMBERS_BY_TIME, LAYER_OTHER_NUMBERS, LAYER_COUNT } Layer;

static Layer layer_of(const Plan *input, const Expr *call)
{
    if (!is_row_number(call))
        return LAYER_WINDOWS;
    SortKeyList order = call->over->order;
    if (!order.count)
        return LAYER_NUMBERS_BY_TIME;
    const Expr *key = call->operands.items[order.items[0].column];
    bool is_time = key->kind == EXPR_CLOCK || (key->kind == EXPR_COLUMN &&
                                               input->columns.items[key->column].time != TIME_NONE);
    return is_time && !order.items[0].descending ? LAYER_NUMBERS_BY_TIME : LAYER_OTHER_NUMBERS;
}

static Plan *plan_uses(Uses *uses, Plan *input, Layer layer)
{
    Binder *b = uses->b;
    FOR_EACH (first, uses->uses) {
        if (first->column != NOT_FOUND || layer_of(input, first->call) != layer || !spend(b, 1))
            continue;
        input = plan_window(b, b->settings.batch ? plan_folded(b, input) : input, first->call);
        FOR_EACH (use, uses->uses)
            if (use->column == NOT_FOUND && can_share(b, first->call, use->call))
                use->column = add_call(b, input, use->call);
    }
    return input;
}

Plan *plan_over_calls(Binder *b, Plan *input, ExprList exprs)
{
    Uses uses = {b};
    FOR_EACH (expr, exprs)
        expr_walk(*expr, note_use, &uses);
    if (!uses.uses.count)
        return input;
    if (check_column_count(b, uses.uses.count, uses.uses.items[0].call->span))
        for (Layer layer = 0; layer < LAYER_COUNT; layer++)
            input = plan_uses(&uses, input, layer);
    FOR_EACH (expr, exprs)
        *expr = expr_rewrite(b->arena, *expr, read_result, &uses);
    return input;
}

/* ---- The finished statement ---- */

static bool check_looks_back(Binder *b, const Plan *plan)
{
    FOR_EACH (column, plan->over.columns) {
        const OverCall *call = column->call->over;
        if (call->frame.end.offset <= 0 || can_be_held_whole(plan->input))
            continue;
        report_error(b->d, column->call->span, "on a stream, a window cannot read FOLLOWING rows");
        if (!plan->over.keys.count)
            report_help(b->d, "with no ORDER BY it is the whole partition; order it by time");
        else if (plan->input->bounded)
            report_help(b->d, "with no WATERMARK, or in batch mode, a file can be read ahead");
        return false;
    }
    return true;
}

static bool check_keys(Binder *b, const Plan *plan)
{
    AstSortKeyList written = {0};
    for (int i = 0; i < plan->over.keys.count; i++)
        PUSH(b->arena, written, {NEW(b->arena, AstExpr, .span = plan->over.key_spans[i])});
    return check_ordering(b, plan->input, plan->over.keys, written);
}

static bool check_input(Binder *b, const Plan *plan)
{
    if (check_append_only(b, plan->input, "OVER") && check_looks_back(b, plan) &&
        (!plan->over.keys.count || check_keys(b, plan)))
        return true;
    OverFunction function = plan->over.columns.items[0].call->over->function;
    if (function == OVER_ROW_NUMBER || function == OVER_RANK || function == OVER_DENSE_RANK)
        report_help(b->d, "a Top-N takes any order and input: bound one ROW_NUMBER by a whole "
                          "number, as in QUALIFY ROW_NUMBER() OVER (...) <= 3");
    return false;
}

void settle_overs(Binder *b, Plan *plan)
{
    int errors = b->d->errors;
    for (int i = 0; i < plan_input_count(plan); i++)
        settle_overs(b, *plan_input(plan, i));
    if (plan->kind != PLAN_OVER || failed_since(b, errors) || !check_input(b, plan))
        return;
    SortKeyList keys = {0};
    FOR_EACH (key, plan->over.keys)
        PUSH(b->arena, keys, *key);
    if (keys.count)
        plan->input = plan_ordered(b, plan->input, keys, plan->span);
}
