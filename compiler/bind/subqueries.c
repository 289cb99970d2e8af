/* Binds a subquery where it is written, and the names by which it reads the row outside. */
#include "compiler/bind/subqueries.h"

#include <strings.h>

#include "compiler/bind/match.h"

/* ---- Names ---- */

typedef int (*CompareNames)(const char *a, const char *b);

/* A name with dots starts with a table's path, or with a column that has fields. */
static bool scope_has_name(const Scope *scope, WordList path, CompareNames compare)
{
    spend(scope->b, 1 + scope->columns.count * path.count / 16);
    FOR_EACH (column, scope->columns) {
        if ((path.count == 1 || column->type.kind == WEIR_ROW) &&
            !compare(column->name, path.items[0].text))
            return true;
        const char *table = column->table ? column->table : scope->qualifier;
        for (int i = 0; table && i + 1 < path.count; i++)
            if (!compare(table, path.items[i].text))
                return true;
    }
    return false;
}

/* An exact match in any scope comes before one in another case. */
bool names_outer_column(const Scope *scope, WordList path)
{
    static const CompareNames compares[] = {strcmp, strcasecmp};
    for (int i = 0; scope->b->subquery && !scope->match && i < COUNT_OF(compares); i++) {
        if (scope_has_name(scope, path, compares[i]))
            return false;
        for (const Subquery *s = scope->b->subquery; s; s = s->enclosing)
            if (scope_has_name(&s->outside, path, compares[i]))
                return true;
    }
    return false;
}

const Expr *bind_outer_column(const Scope *scope, const AstExpr *name)
{
    Binder *b = scope->b;
    Subquery *subquery = b->subquery;
    b->subquery = subquery->enclosing;
    const Expr *value = bind_expr(&subquery->outside, name);
    b->subquery = subquery;

    Expr parameter = {EXPR_PARAMETER, value->type, name->span};
    parameter.type.nullable = true; /* a ROLLUP may yet make it so */
    while (parameter.column < subquery->parameters.count &&
           !expr_equal(subquery->parameters.items[parameter.column], value))
        parameter.column++;
    if (value->kind == EXPR_POISON || !spend(b, parameter.column / 8))
        return typed_poison(b->d, name->span);
    if (parameter.column == subquery->parameters.count)
        PUSH(b->arena, subquery->parameters, value);
    return expr_new(b->arena, parameter);
}

/* ---- Subqueries ---- */

Subquery *bind_correlated(const Scope *outside, const AstQuery *query, Span span)
{
    Binder *b = outside->b;
    Subquery *subquery =
        NEW(b->arena, Subquery, .span = span, .outside = *outside, .enclosing = b->subquery);
    subquery->outside.aliases = (AstItemList){0};
    b->subquery = subquery;
    subquery->plan = bind_query(b, query);
    b->subquery = subquery->enclosing;
    return subquery;
}

static const Expr *subquery_node(Binder *b, const Subquery *subquery, SqlType type, ExprList tested)
{
    type.nullable = subquery->kind != SUBQUERY_EXISTS;
    return typed_node(b->d,
                      (Expr){EXPR_SUBQUERY, type, subquery->span,
                             concatenated(b, subquery->parameters, tested), .subquery = subquery});
}

static const Expr *bind_scalar(Binder *b, const Subquery *subquery)
{
    ColumnList columns = subquery->plan->columns;
    if (columns.count == 1)
        return subquery_node(b, subquery, columns.items[0].type, (ExprList){0});
    report_error(b->d, subquery->span,
                 "a subquery that stands for a value must have one column, but this has %d",
                 columns.count);
    report_help(b->d, "to read several, join it in FROM, as in LEFT JOIN LATERAL (...) ON TRUE");
    return typed_poison(b->d, subquery->span);
}

/* The value itself or, for several columns, the fields of a row. */
static ExprList tested_values(Binder *b, const Expr *value, int width)
{
    ExprList values = {0};
    if (width == 1 || value->type.kind != WEIR_ROW) {
        PUSH(b->arena, values, value);
        return values;
    }
    if (value->kind == EXPR_CALL && value->builtin->operation == OP_NEST)
        return value->operands;
    for (int i = 0; i < (int)value->type.member_count; i++)
        PUSH(b->arena, values, typed_field(b->d, value, i, value->span));
    return values;
}

static bool check_tested_values(Binder *b, const Subquery *subquery, ExprList tested)
{
    int errors = b->d->errors;
    int width = subquery->plan->columns.count;
    if (tested.count != width)
        report_error(b->d, subquery->span,
                     "this tests %d value%s, but the subquery has %d column%s", tested.count,
                     tested.count == 1 ? "" : "s", width, width == 1 ? "" : "s");
    else if (width > 1 && (subquery->relation != COMPARE_EQUAL || subquery->negated))
        report_error(b->d, subquery->span,
                     "a row of several values can be tested only with IN, NOT IN, = ANY or <> ALL");
    for (int i = 0; i < tested.count && !failed_since(b, errors); i++)
        typed_compare(b->d, subquery->relation, tested.items[i],
                      column_as_written(b, subquery->plan, i), subquery->span);
    return !failed_since(b, errors);
}

/* A relation holds for ALL rows unless it fails for ANY. */
static const Expr *bind_quantified(const Scope *scope, Subquery *subquery, const AstExpr *written)
{
    Binder *b = scope->b;
    bool is_not_in = written->for_all && written->relation == COMPARE_NOT_EQUAL;
    subquery->kind = SUBQUERY_ANY;
    subquery->relation = is_not_in ? COMPARE_EQUAL : written->relation;
    subquery->negated = written->for_all && !is_not_in;
    const Expr *value = bind_expr(scope, written->operands.items[0]);
    ExprList tested = tested_values(b, value, subquery->plan->columns.count);
    if (value->kind == EXPR_POISON || !check_tested_values(b, subquery, tested))
        return typed_poison(b->d, written->span);
    const Expr *any = subquery_node(b, subquery, type_of_kind(WEIR_BOOLEAN), tested);
    return written->for_all ? call_of(b, "NOT", any, NULL) : any;
}

static bool check_place(const Scope *scope, const AstExpr *written)
{
    if (scope->match) {
        refuse_match_subquery(scope, written);
    } else if (!scope->takes_subqueries) {
        report_error(scope->b->d, written->span, "a subquery cannot stand here");
        report_help(scope->b->d, "select it as a column of a view, and read that column here");
    }
    return scope->takes_subqueries && !scope->match;
}

const Expr *bind_subquery(const Scope *scope, const AstExpr *written)
{
    Binder *b = scope->b;
    Subquery *subquery =
        check_place(scope, written) ? bind_correlated(scope, written->query, written->span) : NULL;
    if (!subquery || !subquery->plan)
        return typed_poison(b->d, written->span);
    if (written->kind == AST_SUBQUERY)
        return bind_scalar(b, subquery);
    if (written->kind == AST_QUANTIFIED)
        return bind_quantified(scope, subquery, written);
    subquery->kind = SUBQUERY_EXISTS;
    return subquery_node(b, subquery, type_of_kind(WEIR_BOOLEAN), (ExprList){0});
}
