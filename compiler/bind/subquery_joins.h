/* The joins that give one subquery's value or test to the rows around it. */
#pragma once

#include "compiler/bind/subqueries.h"

typedef struct {
    const Expr *node;
    bool only_truth;
    const Expr *value;
} SubqueryResult;

/* The rows around the subqueries of one clause. */
typedef struct {
    Binder *b;
    Plan *plan;
    Plan *domain_source; /* an earlier `plan`, which all domains read */
    LIST(SubqueryResult) results;
    ExprList unsettled; /* conditions under which a row is to wait */
    ExprList uncounted; /* and those that matter only if what reads the row can fail */
    int errors;
} OuterRows;

/* One subquery, ready to be joined. */
typedef struct {
    OuterRows *outer;
    const Subquery *subquery;
    Correlation correlation;
    ExprList tested;
    Detached rows;
} SubqueryUse;

bool outer_failed(const OuterRows *outer);

/* Keeps the old rows if the plan is NULL or too large. */
void replace_rows(OuterRows *outer, Plan *plan);

/* Expressions of the subquery, as the condition of the next join reads them. */
ExprList beside_outer(const SubqueryUse *use, ExprList exprs);

/* Joins on the subquery's conditions and any `tests`. Gives reads of the columns that it adds. */
ExprList join_subquery(const SubqueryUse *use, JoinType type, ExprList tests);

/* For a subquery that has at most one row. Gives its values, and *holds if it is total. */
ExprList join_only_row(const SubqueryUse *use, const Expr **holds);

const Expr *subquery_scalar(SubqueryUse *use);

/* Where `only_truth` holds, NULL and FALSE need not be told apart. */
const Expr *subquery_test(SubqueryUse *use, bool only_truth);

/* Keeps the outer rows for which the test has that outcome. The subquery is not total. */
void keep_tested_rows(SubqueryUse *use, bool outcome);
