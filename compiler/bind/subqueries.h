/* Subqueries in expressions, and LATERAL ones.
 *
 * A subquery is bound as any query is, with an EXPR_PARAMETER for each value that it reads from the
 * row outside. In its place stands an EXPR_SUBQUERY, whose operands are those values and then any
 * that are tested against its rows; so it is lifted over GROUP BY like a call. Once the rows
 * outside are planned, it becomes joins with them. */
#pragma once

#include "compiler/bind/grouping.h"
#include "compiler/bind/typing_rules.h"

typedef enum { SUBQUERY_SCALAR, SUBQUERY_EXISTS, SUBQUERY_ANY } SubqueryKind;

typedef struct Subquery {
    SubqueryKind kind;
    Span span;
    Plan *plan;
    Scope outside;
    struct Subquery *enclosing;
    ExprList parameters; /* as they were bound outside */

    /* ANY asks whether some row stands in this relation or, if it is `negated`, fails to. */
    Comparison relation;
    bool negated;
} Subquery;

/* ---- subqueries.c ---- */

const Expr *bind_subquery(const Scope *scope, const AstExpr *written);

/* Binds the query with the columns of `outside` in sight. Its plan is NULL after an error. */
Subquery *bind_correlated(const Scope *outside, const AstQuery *query, Span span);

/* Whether a name is not of this scope, but of one around the subquery that is being bound. */
bool names_outer_column(const Scope *scope, WordList path);
const Expr *bind_outer_column(const Scope *scope, const AstExpr *name);

/* ---- subquery_clauses.c ----
 *
 * The input's columns keep their places. After an error each still gives a plan. */

/* As plan_filter, for a condition that may hold subqueries and parameters. */
Plan *plan_condition(Binder *b, Plan *input, const Expr *condition, Span span);

/* Replaces each subquery in `exprs`, or in the aggregates, by what it adds to the input. */
Plan *plan_subqueries(Binder *b, Plan *input, ExprList exprs);
Plan *plan_aggregated_subqueries(Binder *b, Plan *input, Grouping *grouping);

/* An inner or a LEFT join, with both sides' columns. `condition` may be NULL; so is a failure. */
Plan *plan_lateral_join(Binder *b, JoinType type, Plan *left, const Subquery *right,
                        const Expr *condition);

/* ---- correlation.c ---- */

/* Where a subquery's parameters come from. */
typedef struct {
    Binder *b;
    Plan *outer;
    ExprList arguments; /* for each parameter, its value in a row of `outer` */
    Span span;
} Correlation;

/* A subquery as a plan that has no parameters. For an outer row, it gives `values` for each of the
 * plan's rows that meets `conditions`. Both read the plan's columns and the parameters. */
typedef struct {
    Plan *plan; /* NULL after an error */
    ExprList values, conditions;
    bool at_most_one;

    /* An aggregate with no GROUP BY has a row even if none meets the conditions. Its columns are
     * then NULL. Either way, `having` must hold too. */
    bool is_total;
    ExprList having;
    const Expr *count; /* one of its columns that has a COUNT, if any does */
} Detached;

Detached detach(const Correlation *c, Plan *plan);

/* Whether `detach` gives a form that is total. */
bool is_total_query(const Plan *plan);

/* The same rows, in a form that is not total and in which each value is a column. */
Detached detached_columns(const Correlation *c, Detached rows);

/* Whether the rows can be aggregated with no join to the outer rows. */
bool has_plain_keys(Detached rows);

/* Groups each outer row's rows. The keys and calls read the values, and become the new ones. */
Detached detached_groups(const Correlation *c, Detached rows, Grouping grouping);

/* ---- substitution.c ---- */

bool expr_has_kind(const Expr *expr, ExprKind kind);
bool any_has_kind(ExprList exprs, ExprKind kind);

/* Replaces the columns and the parameters, but for those whose list is empty. */
const Expr *substitute(Binder *b, const Expr *expr, ExprList columns, ExprList parameters);
ExprList substitute_all(Binder *b, ExprList exprs, ExprList columns, ExprList parameters);

/* Reads of the plan's columns from `first` on, as they are numbered after `shift` others. */
ExprList column_reads(Binder *b, const Plan *plan, int first, int shift);

ExprList concatenated(Binder *b, ExprList first, ExprList second);

/* `second` may be NULL. */
const Expr *call_of(Binder *b, const char *name, const Expr *first, const Expr *second);
const Expr *disjunction(Binder *b, ExprList terms, Span span);
