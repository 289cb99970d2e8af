/* Code for typed expressions. */
#pragma once

#include "compiler/codegen/value.h"

/* Gives an expression its leaves: columns, navigations, aggregates and the match's time.
 * A struct that starts with a Scope holds whatever `leaf` needs. */
typedef struct Scope {
    Value (*leaf)(Gen *g, const struct Scope *scope, const Expr *node);
} Scope;

/* Cheap operands of AND, OR, CASE and COALESCE are computed without a branch, under the guard. */
Value gen_expr(Gen *g, const Expr *expr, const Scope *scope);
