/* A filter that puts an upper bound on a ROW_NUMBER makes it a dedup or a Top-N, and one above a
 * join becomes part of it. */
#include "compiler/bind/joins.h"

#include "compiler/plan/operator.h"
#include "compiler/plan/over.h"

/* The whole numbers from `first` to `last` that a condition allows in a column. */
typedef struct {
    int column;
    weir_int128 first, last;
} Bounds;

static bool read_bounds(const Expr *term, Bounds *bounds)
{
    if (term->kind != EXPR_COMPARE || term->comparison == COMPARE_NOT_EQUAL)
        return false;
    bool column_first = term->operands.items[0]->kind == EXPR_COLUMN;
    const Expr *column = term->operands.items[!column_first];
    const Expr *limit = term->operands.items[column_first];
    if (column->kind != EXPR_COLUMN || !expr_is_value(limit) || limit->type.kind != WEIR_BIGINT)
        return false;
    unsigned how = column_first ? term->comparison : comparison_mirrored(term->comparison);
    int strict = !(how & COMPARE_EQUAL);
    *bounds = (Bounds){column->column, how & COMPARE_LESS ? 1 : limit->constant.integer + strict,
                       how & COMPARE_GREATER ? INT64_MAX : limit->constant.integer - strict};
    return true;
}

void list_terms(Binder *b, const Expr *condition, ExprList *terms)
{
    if (condition->kind != EXPR_AND && !(expr_is_value(condition) && condition->constant.integer))
        PUSH(b->arena, *terms, condition);
    for (int i = 0; condition->kind == EXPR_AND && i < condition->operands.count; i++)
        list_terms(b, condition->operands.items[i], terms);
}

const Expr *conjunction(Binder *b, ExprList terms)
{
    if (terms.count <= 1)
        return terms.count ? terms.items[0] : NULL;
    return typed_call(b->d, "AND", terms.items[0]->span, terms, terms.items[0]->span);
}

void replace_input(Plan *plan, Plan *input)
{
    plan->input = input;
    plan->updating = input->updating;
    plan->update_span = input->update_span;
    for (int i = 0; i < plan->columns.count; i++) {
        int source = plan_source_column(plan, i);
        if (source >= 0)
            copy_time(&plan->columns.items[i], &input->columns.items[source]);
    }
}

/* Whether the column is the ROW_NUMBER of the first operator below that is not fused. */
static bool is_row_number(const Plan *plan, int column)
{
    for (const Plan *above = plan; plan_is_fused(above); above = above->input)
        if (above->is_shared)
            return false;
    plan = plan_below_fused(plan, &column);
    return plan && plan->kind == PLAN_OVER && column == plan->input->columns.count &&
           plan->over.columns.items[0].call->over->function == OVER_ROW_NUMBER;
}

/* What lies above that operator then takes on its changes, and loses the times that it loses. */
static Plan *with_rank(Binder *b, Plan *plan, Bounds bounds)
{
    if (!plan_is_fused(plan)) {
        Rank rank = {plan->over.partition, plan->over.keys, .first = (int64_t)bounds.first,
                     .last = bounds.last < 0 ? 0 : (int64_t)bounds.last};
        return plan_rank(b, plan->input, rank, plan->span);
    }
    replace_input(plan, with_rank(b, plan->input, bounds));
    return plan;
}

Plan *plan_filter(Binder *b, Plan *input, const Expr *predicate, Span span)
{
    ExprList terms = {0};
    list_terms(b, predicate, &terms);
    input = push_into_joins(b, input, &terms);
    ExprList others = {0};
    Bounds ranks = {.first = 1, .last = INT64_MAX};
    FOR_EACH (term, terms) {
        Bounds bounds;
        if (!read_bounds(*term, &bounds) || bounds.first > INT64_MAX ||
            !is_row_number(input, bounds.column)) {
            PUSH(b->arena, others, *term);
            continue;
        }
        ranks.first = bounds.first > ranks.first ? bounds.first : ranks.first;
        ranks.last = bounds.last < ranks.last ? bounds.last : ranks.last;
    }
    if (ranks.last < INT64_MAX) {
        input = with_rank(b, input, ranks);
        terms = others;
    }
    if (!terms.count)
        return input;
    Plan *filter = plan_over(b, PLAN_FILTER, input, span);
    filter->predicate = conjunction(b, terms);
    return filter;
}
