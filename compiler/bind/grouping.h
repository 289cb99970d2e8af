/* GROUP BY and aggregates.
 *
 * What follows the grouping is bound over the rows before it, with an EXPR_AGGREGATE in place of
 * each call; its `variable` is the call's index here. It is then lifted to read the groups. */
#pragma once

#include "compiler/bind/binder.h"

typedef uint64_t KeySet; /* bit i is key i */

typedef struct {
    const Expr *call;   /* NULL for GROUPING */
    const Expr *filter; /* or NULL */
    bool distinct;
    IntList keys; /* the operands of GROUPING */
    const char *name;
    Span span;
} GroupedCall;

typedef struct Grouping {
    ExprList keys;
    LIST(KeySet) sets; /* empty unless there is more than the one set of all the keys */
    LIST(GroupedCall) calls;
    Span span; /* of what makes the query a grouped one; no place if nothing does */
} Grouping;

/* ---- grouping_keys.c ---- */

void bind_group_by(Scope scope, const AstSelect *select, Grouping *grouping);
int find_grouping_key(const Grouping *grouping, const Expr *expr);

/* ---- grouping.c ---- */

bool is_grouped_call(const AstExpr *call);
const Expr *bind_grouped_call(const Scope *scope, const AstExpr *written);

/* Its columns are the keys, then the calls. */
Plan *plan_grouped(Binder *b, Plan *input, const Grouping *grouping);

/* Reports any column of the scope that is neither a key nor in an aggregate. */
const Expr *lift_to_groups(const Scope *scope, const Plan *groups, const Expr *expr);
