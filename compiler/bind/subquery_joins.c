/* Makes joins of subqueries. One that is a whole term of a condition becomes a semi or an anti
 * join. Any other adds columns to the rows, and leaves an expression that reads them. */
#include "compiler/bind/joins.h"
#include "compiler/bind/subqueries.h"

static const ExprList none;

typedef struct {
    const Expr *node;
    bool only_truth;
    const Expr *value;
} Result;

/* The rows around the subqueries of one clause. */
typedef struct {
    Binder *b;
    Plan *plan;
    Plan *domain_source; /* an earlier `plan`, which all domains read */
    LIST(Result) results;
    ExprList unsettled; /* conditions under which a row is to wait */
    int errors;
} Outer;

/* One subquery, ready to be joined. */
typedef struct {
    Outer *outer;
    const Subquery *subquery;
    Correlation correlation;
    ExprList tested;
    Detached rows;
} Use;

static const Expr *without_subqueries(Outer *outer, const Expr *expr, bool only_truth);

static bool has_failed(const Outer *outer)
{
    return failed_since(outer->b, outer->errors);
}

static Plan *plan_plain_filter(Binder *b, Plan *input, const Expr *predicate)
{
    Plan *filter = plan_over(b, PLAN_FILTER, input, predicate->span);
    filter->predicate = predicate;
    return filter;
}

static void replace_rows(Outer *outer, Plan *plan)
{
    if (plan && check_operator_count(outer->b, (PlanList){&plan, 1}, plan->span))
        outer->plan = plan;
}

/* A state that would stop the run may be only passing. Rows that are in it wait, and go on at the
 * end of input if no change has taken them back. */
static void settle(Outer *outer)
{
    Binder *b = outer->b;
    if (!outer->unsettled.count || has_failed(outer))
        return;
    Span span = outer->unsettled.items[0]->span;
    const Expr *waits = call_of(b, "IS TRUE", disjunction(b, outer->unsettled, span), NULL);
    outer->unsettled = none;
    outer->plan->is_shared = true;
    Plan *both[] = {plan_plain_filter(b, outer->plan, call_of(b, "NOT", waits, NULL)),
                    plan_fold(b, plan_plain_filter(b, outer->plan, waits))};
    replace_rows(outer, plan_union_all(b, (PlanList){both, 2}, span));
}

/* ---- Joining ---- */

/* False after an error. The operands may hold subqueries of their own. */
static bool begin_use(Use *use, Outer *outer, const Expr *node)
{
    Binder *b = outer->b;
    *use = (Use){outer, node->subquery, {b, .span = node->span}};
    for (int i = 0; i < node->operands.count; i++) {
        ExprList *list =
            i < use->subquery->parameters.count ? &use->correlation.arguments : &use->tested;
        PUSH(b->arena, *list, without_subqueries(outer, node->operands.items[i], false));
    }
    if (any_has_kind(node->operands, EXPR_SUBQUERY))
        settle(outer);
    if (has_failed(outer))
        return false;
    if (!outer->domain_source || !outer->domain_source->is_shared)
        outer->domain_source = outer->plan;
    use->correlation.outer = outer->domain_source;
    use->rows = detach(&use->correlation, use->subquery->plan);
    return use->rows.plan;
}

/* Expressions of the subquery, as the condition of the next join reads them. */
static ExprList beside_outer(const Use *use, ExprList exprs)
{
    Binder *b = use->outer->b;
    return substitute_all(b, exprs,
                          column_reads(b, use->rows.plan, 0, use->outer->plan->columns.count),
                          use->correlation.arguments);
}

/* Joins on the subquery's conditions and any `tests`. Gives reads of the columns that it adds. */
static ExprList join(const Use *use, JoinType type, ExprList tests)
{
    Outer *outer = use->outer;
    Binder *b = outer->b;
    int width = outer->plan->columns.count;
    const Expr *condition =
        conjunction(b, concatenated(b, beside_outer(use, use->rows.conditions), tests));
    if (has_failed(outer))
        return none;
    use->rows.plan->is_shared = true;
    replace_rows(outer,
                 plan_join(b, type, outer->plan, use->rows.plan, condition, use->subquery->span));
    return column_reads(b, outer->plan, width, 0);
}

/* For a subquery that has at most one row. Gives its values, and *holds if it is total. */
static ExprList join_only_row(const Use *use, const Expr **holds)
{
    Binder *b = use->outer->b;
    ExprList columns = join(use, JOIN_LEFT, none);
    *holds =
        conjunction(b, substitute_all(b, use->rows.having, columns, use->correlation.arguments));
    /* Or a division by a count would fail on a row that has only come before those it counts. */
    const Plan *joined = use->outer->plan;
    if (use->rows.count && joined->updating && joined->bounded)
        PUSH(b->arena, use->outer->unsettled,
             call_of(b, "IS NULL", substitute(b, use->rows.count, columns, none), NULL));
    return substitute_all(b, use->rows.values, columns, use->correlation.arguments);
}

static const Expr *only_if(Binder *b, const Expr *condition, const Expr *value,
                           const Expr *otherwise)
{
    return condition ? typed_case(b->d, OPERANDS(b->d, condition, value, otherwise), value->span)
                     : value;
}

static GroupedCall aggregate_of(Binder *b, AggregateKind kind, const Expr *operand, Span span)
{
    Expr call = {EXPR_AGGREGATE, operand ? operand->type : type_of_kind(WEIR_BIGINT), span,
                 operand ? OPERANDS(b->d, operand) : none, .aggregate = {kind, ANY_VARIABLE}};
    return (GroupedCall){expr_derive(b->arena, call), .name = operand ? "$value" : "$rows",
                         .span = span};
}

/* ---- A value ---- */

/* Of one value, MAX is that value. */
static const Expr *value_of_any_rows(Use *use)
{
    Binder *b = use->outer->b;
    Span span = use->subquery->span;
    bool may_pass = use->outer->plan->updating || use->rows.plan->updating;
    Grouping grouping = {.span = span};
    PUSH(b->arena, grouping.calls, aggregate_of(b, AGGREGATE_COUNT, NULL, span));
    PUSH(b->arena, grouping.calls,
         aggregate_of(b, AGGREGATE_MAX,
                      expr_column(b->arena, 0, use->rows.values.items[0]->type, span), span));
    use->rows = detached_groups(&use->correlation, use->rows, grouping);
    const Expr *holds = NULL;
    ExprList values = use->rows.plan ? join_only_row(use, &holds) : none;
    if (!values.count || has_failed(use->outer))
        return typed_poison(b->d, span);

    const Expr *count = values.items[0];
    if (may_pass)
        PUSH(b->arena, use->outer->unsettled,
             typed_compare(b->d, COMPARE_GREATER, count, typed_integer(b->d, count->type, 1, span),
                           span));
    const Expr *is_alone =
        call_to(&(Call){b->d, .span = span}, &builtin_only_row, OPERANDS(b->d, count));
    return only_if(b, is_alone, values.items[1], expr_null(b->arena, values.items[1]->type, span));
}

static const Expr *scalar_value(Use *use)
{
    Binder *b = use->outer->b;
    Span span = use->subquery->span;
    if (!use->rows.is_total && !use->rows.at_most_one)
        return value_of_any_rows(use);
    if (!use->rows.is_total)
        use->rows = detached_columns(&use->correlation, use->rows);
    if (!use->rows.plan)
        return typed_poison(b->d, span);
    const Expr *holds = NULL;
    const Expr *value = join_only_row(use, &holds).items[0];
    return only_if(b, holds, value, expr_null(b->arena, value->type, span));
}

/* ---- EXISTS and ANY ---- */

static const Expr *compared(const Use *use, int column, const Expr *value)
{
    Binder *b = use->outer->b;
    const Subquery *subquery = use->subquery;
    const Expr *written = column_as_written(b, subquery->plan, column);
    const Expr *test =
        typed_compare(b->d, subquery->relation, use->tested.items[column],
                      written->type.kind == WEIR_NULL ? written : value, subquery->span);
    return subquery->negated ? call_of(b, "NOT", test, NULL) : test;
}

static ExprList comparisons(const Use *use, ExprList values)
{
    ExprList tests = {0};
    for (int i = 0; i < use->tested.count; i++)
        PUSH(use->outer->b->arena, tests, compared(use, i, values.items[i]));
    return tests;
}

static ExprList match_tests(const Use *use)
{
    return comparisons(use, beside_outer(use, use->rows.values));
}

/* For < and its kin only an extreme matters. NULLs and NaNs, which no extreme stands for, are
 * grouped apart by `value = value`. Text that is read as a time is in another order. */
static void keep_only_extreme(Use *use)
{
    Binder *b = use->outer->b;
    Comparison how = use->subquery->relation;
    if (!use->tested.count || how == COMPARE_EQUAL || how == COMPARE_NOT_EQUAL ||
        !has_plain_keys(use->rows))
        return;
    Span span = use->subquery->span;
    const Expr *value = expr_column(b->arena, 0, use->rows.values.items[0]->type, span);
    if (value->type.kind == WEIR_STRING && use->tested.items[0]->type.kind != WEIR_STRING)
        return;
    bool wants_least = (bool)(how & COMPARE_GREATER) != use->subquery->negated;
    Grouping grouping = {OPERANDS(b->d, typed_compare(b->d, COMPARE_EQUAL, value, value, span)),
                         .span = span};
    PUSH(b->arena, grouping.calls,
         aggregate_of(b, wants_least ? AGGREGATE_MIN : AGGREGATE_MAX, value, span));
    use->rows = detached_groups(&use->correlation, use->rows, grouping);
    if (use->rows.plan)
        use->rows.values = OPERANDS(b->d, use->rows.values.items[1]);
}

static const Expr *any_is_null(Binder *b, ExprList values, Span span)
{
    ExprList tests = {0};
    FOR_EACH (value, values)
        if ((*value)->type.nullable)
            PUSH(b->arena, tests, call_of(b, "IS NULL", *value, NULL));
    return disjunction(b, tests, span);
}

/* Adds a column to the subquery's rows, and gives it as the next join reads it. */
static const Expr *add_flag(Use *use, const Expr *flag)
{
    Binder *b = use->outer->b;
    if (expr_has_kind(flag, EXPR_PARAMETER))
        return beside_outer(use, OPERANDS(b->d, flag)).items[0];
    Plan *rows = use->rows.plan;
    use->rows.plan = plan_first_columns(b, rows, rows->columns.count, flag->span);
    int column = project_expr(b, use->rows.plan, "$null", flag);
    return expr_column(b->arena, use->outer->plan->columns.count + column, flag->type, flag->span);
}

/* Joins to the rows against which a test is unknown, and gives the marks if `type` makes any.
 *
 * With one value, all that counts of a row is whether it is NULL, so the join has two rows at most
 * for each key. With several, rows that have a NULL are compared with all those of the other side:
 * first the subquery's, and then the outer ones. */
static ExprList join_unknown(Use use, JoinType type)
{
    Binder *b = use.outer->b;
    Span span = use.subquery->span;
    const Expr *nulls[] = {any_is_null(b, use.rows.values, span), any_is_null(b, use.tested, span)};
    if (!use.tested.count || (expr_is_value(nulls[0]) && expr_is_value(nulls[1])))
        return none;
    if (use.tested.count == 1)
        return join(&use, type,
                    OPERANDS(b->d, call_of(b, "OR", add_flag(&use, nulls[0]), nulls[1])));

    ExprList marks = {0};
    for (int side = 0; side < 2; side++) {
        if (expr_is_value(nulls[side]))
            continue;
        const Expr *has_null =
            side ? typed_compare(b->d, COMPARE_EQUAL, nulls[side], /* a key, so the rest skip it */
                                 add_flag(&use, expr_boolean(b->arena, true, span)), span)
                 : beside_outer(&use, OPERANDS(b->d, nulls[side])).items[0];
        ExprList tests = match_tests(&use);
        FOR_EACH (test, tests)
            if ((*test)->type.nullable)
                *test = call_of(b, "COALESCE", *test, expr_boolean(b->arena, true, span));
        PUSH(b->arena, tests, has_null);
        marks = concatenated(b, marks, join(&use, type, tests));
    }
    return marks;
}

/* Where `only_truth` holds, NULL and FALSE need not be told apart. */
static const Expr *test_value(Use *use, bool only_truth)
{
    Binder *b = use->outer->b;
    Span span = use->subquery->span;
    if (use->rows.is_total) {
        const Expr *holds = NULL;
        const Expr *test = conjunction(b, comparisons(use, join_only_row(use, &holds)));
        return only_if(b, holds, test ? test : expr_boolean(b->arena, true, span),
                       expr_boolean(b->arena, false, span));
    }
    keep_only_extreme(use);
    if (!use->rows.plan)
        return typed_poison(b->d, span);
    ExprList outcomes = join(use, JOIN_MARK, match_tests(use));
    ExprList unknown = only_truth ? none : join_unknown(*use, JOIN_MARK);
    FOR_EACH (mark, unknown)
        PUSH(b->arena, outcomes,
             call_of(b, "AND", *mark, expr_null(b->arena, type_of_kind(WEIR_BOOLEAN), span)));
    return disjunction(b, outcomes, span);
}

/* ---- Expressions ---- */

static const Result *find_result(const Outer *outer, const Expr *node, bool only_truth)
{
    spend(outer->b, 1 + outer->results.count / 16);
    FOR_EACH (result, outer->results)
        if (result->only_truth <= only_truth && expr_equal(result->node, node))
            return result;
    return NULL;
}

static const Expr *subquery_value(Outer *outer, const Expr *node, bool only_truth)
{
    const Result *known = find_result(outer, node, only_truth);
    if (known)
        return known->value;
    Use use;
    if (!begin_use(&use, outer, node))
        return typed_poison(outer->b->d, node->span);
    const Expr *value =
        use.subquery->kind == SUBQUERY_SCALAR ? scalar_value(&use) : test_value(&use, only_truth);
    Result result = {node, only_truth && use.subquery->kind == SUBQUERY_ANY,
                     has_failed(outer) ? typed_poison(outer->b->d, node->span) : value};
    PUSH(outer->b->arena, outer->results, result);
    return result.value;
}

static bool asks_only_truth(const Expr *parent, int operand, bool only_truth)
{
    if (parent->kind == EXPR_CASE)
        return operand % 2 == 0 && operand + 1 < parent->operands.count;
    return only_truth && (parent->kind == EXPR_AND || parent->kind == EXPR_OR);
}

static const Expr *without_subqueries(Outer *outer, const Expr *expr, bool only_truth)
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
    Outer outer = {b, input, .errors = b->d->errors};
    FOR_EACH (expr, exprs)
        *expr = without_subqueries(&outer, *expr, false);
    settle(&outer);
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
    Outer outer = {b, input, .errors = b->d->errors};
    FOR_EACH (call, grouping->calls) {
        check_reads_own_rows(b, call);
        if (call->call)
            call->call = without_subqueries(&outer, call->call, false);
        if (call->filter)
            call->filter = without_subqueries(&outer, call->filter, true);
    }
    settle(&outer);
    return outer.plan;
}

/* ---- Conditions ---- */

/* False, with nothing done, unless the term is a test of the subquery's rows or its negation. */
static bool filter_by_join(Outer *outer, const Expr *term)
{
    bool negated = false;
    for (; term->kind == EXPR_NOT; term = term->operands.items[0])
        negated = !negated;
    if (term->kind != EXPR_SUBQUERY || term->subquery->kind == SUBQUERY_SCALAR ||
        is_total_query(term->subquery->plan))
        return false;
    Use use;
    if (begin_use(&use, outer, term))
        keep_only_extreme(&use);
    if (!use.rows.plan)
        return true;
    join(&use, negated ? JOIN_ANTI : JOIN_SEMI, match_tests(&use));
    if (negated)
        join_unknown(use, JOIN_ANTI);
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
        ExprList *list = expr_has_kind(*term, EXPR_SUBQUERY)    ? &joined
                         : expr_has_kind(*term, EXPR_PARAMETER) ? &correlated
                                                                : &plain;
        PUSH(b->arena, *list, *term);
    }
    if (plain.count == terms.count)
        return plan_filter(b, input, condition, span);
    ColumnList columns = input->columns;
    Outer outer = {b, plain.count ? plan_filter(b, input, conjunction(b, plain), span) : input,
                   .errors = b->d->errors};
    if (correlated.count)
        outer.plan = plan_plain_filter(b, outer.plan, conjunction(b, correlated));
    FOR_EACH (term, joined) {
        if (filter_by_join(&outer, *term))
            continue;
        const Expr *test = without_subqueries(&outer, *term, true);
        settle(&outer);
        if (!has_failed(&outer))
            outer.plan = plan_filter(b, outer.plan, test, (*term)->span);
    }
    return plan_named_like(b, outer.plan, columns, span);
}

/* ---- LATERAL ---- */

Plan *plan_lateral_join(Binder *b, JoinType type, Plan *left, const Subquery *right,
                        const Expr *condition)
{
    Outer outer = {b, left, .errors = b->d->errors};
    Use use = {&outer, right, {b, left, right->parameters, right->span}};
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
        settle(&outer);
        tests = substitute_all(b, tests, concatenated(b, own, values), none);
        if (holds)
            PUSH(b->arena, tests, holds);
        if (tests.count && !has_failed(&outer))
            outer.plan = plan_filter(b, outer.plan, conjunction(b, tests), right->span);
    } else {
        ExprList both = concatenated(b, own, beside_outer(&use, use.rows.values));
        ExprList columns = join(&use, type, substitute_all(b, tests, both, none));
        values = substitute_all(b, use.rows.values, columns, none);
    }
    if (has_failed(&outer))
        return NULL;
    Plan *project = plan_first_columns(b, outer.plan, own.count, right->span);
    for (int i = 0; i < values.count; i++)
        project_expr(b, project, right->plan->columns.items[i].name, values.items[i]);
    return project;
}
