/* Takes the subqueries out of a clause. One that is a whole term of a condition becomes a semi or
 * an anti join. Any other adds columns to the rows, and leaves an expression that reads them. */
#include "compiler/bind/subquery_joins.h"

static const ExprList none;

static const Expr *without_subqueries(OuterRows *outer, const Expr *expr, bool only_truth);

static Plan *plan_plain_filter(Binder *b, Plan *input, const Expr *predicate)
{
    Plan *filter = plan_over(b, PLAN_FILTER, input, predicate->span);
    filter->predicate = predicate;
    return filter;
}

/* A state that would stop the run may be only passing. Rows that are in it wait, and go on at the
 * end of input if no change has taken them back. */
static void settle_rows(OuterRows *outer)
{
    Binder *b = outer->b;
    ExprList states = concatenated(b, outer->unsettled, outer->uncounted);
    outer->unsettled = outer->uncounted = none;
    if (!states.count || outer_failed(outer))
        return;
    Span span = states.items[0]->span;
    const Expr *waits = call_of(b, "IS TRUE", disjunction(b, states, span), NULL);
    outer->plan->is_shared = true;
    Plan *both[] = {plan_plain_filter(b, outer->plan, call_of(b, "NOT", waits, NULL)),
                    plan_fold(b, plan_plain_filter(b, outer->plan, waits))};
    replace_rows(outer, plan_union_all(b, (PlanList){both, 2}, span));
}

/* False after an error. The operands may hold subqueries of their own. */
static bool begin_use(SubqueryUse *use, OuterRows *outer, const Expr *node)
{
    Binder *b = outer->b;
    *use = (SubqueryUse){outer, node->subquery, {b, .span = node->span}};
    for (int i = 0; i < node->operands.count; i++) {
        ExprList *list =
            i < use->subquery->parameters.count ? &use->correlation.arguments : &use->tested;
        PUSH(b->arena, *list, without_subqueries(outer, node->operands.items[i], false));
    }
    if (any_has_kind(node->operands, EXPR_SUBQUERY))
        settle_rows(outer);
    if (outer_failed(outer))
        return false;
    if (!outer->domain_source || !outer->domain_source->is_shared)
        outer->domain_source = outer->plan;
    use->correlation.outer = outer->domain_source;
    use->rows = detach(&use->correlation, use->subquery->plan);
    return use->rows.plan;
}

/* ---- Expressions ---- */

static const SubqueryResult *find_result(const OuterRows *outer, const Expr *node, bool only_truth)
{
    spend(outer->b, 1 + outer->results.count / 16);
    FOR_EACH (result, outer->results)
        if (result->only_truth <= only_truth && expr_equal(result->node, node))
            return result;
    return NULL;
}

static const Expr *subquery_value(OuterRows *outer, const Expr *node, bool only_truth)
{
    const SubqueryResult *known = find_result(outer, node, only_truth);
    if (known)
        return known->value;
    SubqueryUse use;
    if (!begin_use(&use, outer, node))
        return typed_poison(outer->b->d, node->span);
    const Expr *value = use.subquery->kind == SUBQUERY_SCALAR ? subquery_scalar(&use)
                                                              : subquery_test(&use, only_truth);
    SubqueryResult result = {node, only_truth && use.subquery->kind == SUBQUERY_ANY,
                             outer_failed(outer) ? typed_poison(outer->b->d, node->span) : value};
    PUSH(outer->b->arena, outer->results, result);
    return result.value;
}

static bool asks_only_truth(const Expr *parent, int operand, bool only_truth)
{
    if (parent->kind == EXPR_CASE)
        return operand % 2 == 0 && operand + 1 < parent->operands.count;
    return only_truth && (parent->kind == EXPR_AND || parent->kind == EXPR_OR);
}

static const Expr *without_subqueries(OuterRows *outer, const Expr *expr, bool only_truth)
{
    if (expr->kind == EXPR_SUBQUERY)
        return subquery_value(outer, expr, only_truth);
    if (!expr_has_kind(expr, EXPR_SUBQUERY))
        return expr;
    Expr copy = *expr;
    copy.operands = none;
    for (int i = 0; i < expr->operands.count; i++)
        PUSH(outer->b->arena, copy.operands,
             without_subqueries(outer, expr->operands.items[i],
                                asks_only_truth(expr, i, only_truth)));
    return typed_node(outer->b->d, copy);
}

Plan *plan_subqueries(Binder *b, Plan *input, ExprList exprs)
{
    OuterRows outer = {b, input, .errors = b->d->errors};
    FOR_EACH (expr, exprs)
        *expr = without_subqueries(&outer, *expr, false);
    settle_rows(&outer);
    return outer.plan;
}

/* SQL would give such an aggregate to the query outside. */
static void check_reads_own_rows(Binder *b, const GroupedCall *call)
{
    if (call->call && expr_has_kind(call->call, EXPR_PARAMETER) &&
        !expr_has_kind(call->call, EXPR_COLUMN)) {
        refuse_unsupported(b, call->span, "an aggregate of only the outer query's columns");
        report_help(b->d, "compute it in a view, and read that column here");
    }
}

Plan *plan_aggregated_subqueries(Binder *b, Plan *input, Grouping *grouping)
{
    OuterRows outer = {b, input, .errors = b->d->errors};
    FOR_EACH (call, grouping->calls) {
        check_reads_own_rows(b, call);
        if (call->call)
            call->call = without_subqueries(&outer, call->call, false);
        if (call->filter)
            call->filter = without_subqueries(&outer, call->filter, true);
    }
    settle_rows(&outer);
    return outer.plan;
}

/* ---- Conditions ---- */

/* False, with nothing done, unless the term is a test of the subquery's rows or its negation. */
static bool filter_by_join(OuterRows *outer, const Expr *term)
{
    bool negated = false;
    for (; term->kind == EXPR_NOT; term = term->operands.items[0])
        negated = !negated;
    if (term->kind != EXPR_SUBQUERY || term->subquery->kind == SUBQUERY_SCALAR ||
        is_total_query(term->subquery->plan))
        return false;
    SubqueryUse use;
    if (begin_use(&use, outer, term))
        keep_tested_rows(&use, !negated);
    return true;
}

static Plan *plan_named_like(Binder *b, Plan *plan, ColumnList columns, Span span)
{
    Plan *project = plan_first_columns(b, plan, columns.count, span);
    for (int i = 0; i < columns.count; i++) {
        project->columns.items[i].table = columns.items[i].table;
        project->columns.items[i].needs_table = columns.items[i].needs_table;
    }
    return project;
}

/* Terms with parameters have a filter to themselves, which they are later lifted from. */
Plan *plan_condition(Binder *b, Plan *input, const Expr *condition, Span span)
{
    ExprList terms = {0}, plain = {0}, correlated = {0}, joined = {0};
    list_terms(b, condition, &terms);
    FOR_EACH (term, terms) {
        ExprList *list = expr_has_kind(*term, EXPR_PARAMETER) ? &correlated : &plain;
        list = expr_has_kind(*term, EXPR_SUBQUERY) ? &joined : list;
        PUSH(b->arena, *list, *term);
    }
    if (plain.count == terms.count)
        return plan_filter(b, input, condition, span);
    ColumnList columns = input->columns;
    OuterRows outer = {b, plain.count ? plan_filter(b, input, conjunction(b, plain), span) : input,
                       .errors = b->d->errors};
    if (correlated.count)
        outer.plan = plan_plain_filter(b, outer.plan, conjunction(b, correlated));
    FOR_EACH (term, joined) {
        if (filter_by_join(&outer, *term))
            continue;
        const Expr *test = without_subqueries(&outer, *term, true);
        if (outer.unsettled.count || expr_can_fail(test))
            settle_rows(&outer);
        if (!outer_failed(&outer))
            outer.plan = plan_filter(b, outer.plan, test, (*term)->span);
    }
    return plan_named_like(b, outer.plan, columns, span);
}

/* ---- LATERAL ---- */

Plan *plan_lateral_join(Binder *b, JoinType type, Plan *left, const Subquery *right,
                        const Expr *condition)
{
    OuterRows outer = {b, left, .errors = b->d->errors};
    SubqueryUse use = {&outer, right, {b, left, right->parameters, right->span}};
    use.rows = detach(&use.correlation, right->plan);
    if (use.rows.plan && !(use.rows.is_total && type == JOIN_INNER))
        use.rows = detached_columns(&use.correlation, use.rows);
    if (!use.rows.plan)
        return NULL;

    ExprList own = column_reads(b, left, 0, 0);
    ExprList tests = condition ? OPERANDS(b->d, condition) : none;
    ExprList values;
    if (use.rows.is_total) {
        const Expr *holds = NULL;
        values = join_only_row(&use, &holds);
        settle_rows(&outer);
        tests = substitute_all(b, tests, concatenated(b, own, values), none);
        if (holds)
            PUSH(b->arena, tests, holds);
        if (tests.count && !outer_failed(&outer))
            outer.plan = plan_filter(b, outer.plan, conjunction(b, tests), right->span);
    } else {
        ExprList both = concatenated(b, own, beside_outer(&use, use.rows.values));
        ExprList columns = join_subquery(&use, type, substitute_all(b, tests, both, none));
        values = substitute_all(b, use.rows.values, columns, none);
    }
    if (outer_failed(&outer))
        return NULL;
    Plan *project = plan_first_columns(b, outer.plan, own.count, right->span);
    for (int i = 0; i < values.count; i++)
        project_expr(b, project, right->plan->columns.items[i].name, values.items[i]);
    return project;
}
