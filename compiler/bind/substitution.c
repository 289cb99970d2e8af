/* Moves expressions between a subquery's rows and those around it. */
#include "compiler/bind/subqueries.h"

bool expr_has_kind(const Expr *expr, ExprKind kind)
{
    return expr->kind == kind || any_has_kind(expr->operands, kind);
}

bool any_has_kind(ExprList exprs, ExprKind kind)
{
    FOR_EACH (expr, exprs)
        if (expr_has_kind(*expr, kind))
            return true;
    return false;
}

typedef struct {
    ExprList columns, parameters;
} Substitution;

static const Expr *substitute_leaf(void *context, const Expr *node)
{
    const Substitution *s = context;
    if (node->kind == EXPR_COLUMN && s->columns.count)
        return s->columns.items[node->column];
    if (node->kind == EXPR_PARAMETER && s->parameters.count)
        return s->parameters.items[node->column];
    return NULL;
}

const Expr *substitute(Binder *b, const Expr *expr, ExprList columns, ExprList parameters)
{
    if (!spend(b, expr->weight))
        return typed_poison(b->d, expr->span);
    expr = expr_rewrite(b->arena, expr, substitute_leaf, &(Substitution){columns, parameters});
    bool is_too_large = expr->depth > MAX_EXPR_DEPTH || expr->weight > MAX_EXPR_WEIGHT;
    return is_too_large ? typed_node(b->d, *expr) : expr; /* which reports it */
}

ExprList substitute_all(Binder *b, ExprList exprs, ExprList columns, ExprList parameters)
{
    ExprList results = {0};
    FOR_EACH (expr, exprs)
        PUSH(b->arena, results, substitute(b, *expr, columns, parameters));
    return results;
}

ExprList column_reads(Binder *b, const Plan *plan, int first, int shift)
{
    ExprList reads = {0};
    spend(b, plan->columns.count - first);
    for (int i = first; i < plan->columns.count; i++)
        PUSH(b->arena, reads,
             expr_column(b->arena, shift + i, plan->columns.items[i].type, plan->span));
    return reads;
}

ExprList concatenated(Binder *b, ExprList first, ExprList second)
{
    ExprList both = {0};
    FOR_EACH (expr, first)
        PUSH(b->arena, both, *expr);
    FOR_EACH (expr, second)
        PUSH(b->arena, both, *expr);
    return both;
}

const Expr *call_of(Binder *b, const char *name, const Expr *first, const Expr *second)
{
    ExprList operands = second ? OPERANDS(b->d, first, second) : OPERANDS(b->d, first);
    return typed_call(b->d, name, first->span, operands, first->span);
}

const Expr *disjunction(Binder *b, ExprList terms, Span span)
{
    if (terms.count < 2)
        return terms.count ? terms.items[0] : expr_boolean(b->arena, false, span);
    return typed_call(b->d, "OR", span, terms, span);
}
