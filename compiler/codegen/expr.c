/* The walk over an expression, and the forms that leave operands unevaluated. */
#include "compiler/codegen/expr.h"

#include "compiler/codegen/step.h"

enum { MOST_REMEMBERED = 256 };

typedef struct {
    const Expr *expr;
    Value value;
} Computed;

typedef struct {
    Gen *g;
    const Scope *scope;
    /* What has surely been evaluated by now. IN, BETWEEN and their kin repeat an operand. */
    LIST(Computed) computed;
} Walk;

static Value evaluate(Walk *w, const Expr *expr);

static Value evaluate_in_branch(Walk *w, IrValue needed, const Expr *expr)
{
    Ir *ir = w->g->ir;
    Value unneeded = value_null(w->g, expr->type);
    IrVariable payload = ir_variable(ir, unneeded.payload, "payload");
    IrVariable is_null = ir_variable(ir, ir_bool(ir, false), "is_null");
    IrIf branch = ir_if(ir, needed, "needed");
    Value value = evaluate(w, expr);
    ir_set(ir, payload, value.payload);
    ir_set(ir, is_null, value.is_null);
    ir_end_if(ir, &branch);
    return (Value){ir_get(ir, payload),
                   ir_is_false(value.is_null) ? value.is_null : ir_get(ir, is_null), value.type};
}

/* Where it is not needed, the expression cannot fail and its value is arbitrary. */
static Value evaluate_if(Walk *w, IrValue needed, const Expr *expr)
{
    Gen *g = w->g;
    if (ir_is_false(ir_not(g->ir, needed)))
        return evaluate(w, expr);

    int known = w->computed.count;
    IrValue guard = g->guard;
    Value value;
    if (expr_is_cheap(expr)) {
        g->guard = ir_and(g->ir, guard, needed);
        value = evaluate(w, expr);
    } else {
        g->guard = ir_bool(g->ir, true);
        value = evaluate_in_branch(w, ir_and(g->ir, guard, needed), expr);
    }
    g->guard = guard;
    w->computed.count = known;
    return value;
}

/* One FALSE decides an AND, and one TRUE an OR. Short of that, one NULL makes it NULL. */
static Value evaluate_junction(Walk *w, const Expr *expr)
{
    Ir *ir = w->g->ir;
    bool is_and = expr->kind == EXPR_AND;
    IrValue open = ir_bool(ir, true);
    IrValue any_null = ir_bool(ir, false);
    FOR_EACH (operand, expr->operands) {
        Value value = evaluate_if(w, open, *operand);
        IrValue neutral = is_and ? value.payload : ir_not(ir, value.payload);
        open = ir_and(ir, open, ir_or(ir, neutral, value.is_null));
        any_null = ir_or(ir, any_null, value.is_null);
    }
    return (Value){is_and ? open : ir_not(ir, open), ir_and(ir, open, any_null), expr->type};
}

static Value evaluate_coalesce(Walk *w, const Expr *expr)
{
    Value result = value_null(w->g, expr->type);
    FOR_EACH (operand, expr->operands) {
        Value value = evaluate_if(w, result.is_null, *operand);
        result.payload = ir_select(w->g->ir, result.is_null, value.payload, result.payload);
        result.is_null = ir_and(w->g->ir, result.is_null, value.is_null);
    }
    return result;
}

static Value evaluate_case(Walk *w, const Expr *expr)
{
    Gen *g = w->g;
    const Expr **operands = expr->operands.items;
    IrValue open = ir_bool(g->ir, true);
    Value result = {0};
    for (int i = 0; i < expr->operands.count; i += 2) {
        bool is_else = i + 1 == expr->operands.count;
        IrValue taken = open;
        if (!is_else) {
            IrValue holds = value_is_true(g, evaluate_if(w, open, operands[i]));
            taken = ir_and(g->ir, open, holds);
            open = ir_and(g->ir, open, ir_not(g->ir, holds));
        }
        Value value = evaluate_if(w, taken, operands[is_else ? i : i + 1]);
        result = i == 0 ? value : value_select(g, taken, value, result);
    }
    return result;
}

static Value evaluate_cast(Walk *w, const Expr *cast)
{
    Gen *g = w->g;
    const Expr *operand = cast->operands.items[0];
    Value value = evaluate(w, operand);
    Step step = step_begin(g, value.is_null, cast->span);
    step.lenient = cast->kind == EXPR_TRY_CAST;
    if (!expr_is_strict(cast)) {
        gen_check_not_null(g, value.is_null, cast->span, cast->target);
        step.is_null = ir_bool(g->ir, false);
    }
    IrValue payload = emit_cast(&step, value, cast->type);
    return (Value){payload, step.is_null, cast->type};
}

static Value evaluate_comparison(Walk *w, const Expr *expr)
{
    Value left = evaluate(w, expr->operands.items[0]);
    Value right = evaluate(w, expr->operands.items[1]);
    IrValue holds = value_compare(w->g, expr->comparison, left, right);
    return (Value){holds, ir_or(w->g->ir, left.is_null, right.is_null), expr->type};
}

static Value evaluate_call(Walk *w, const Expr *call)
{
    int count = call->builtin->operation == OP_IN ? 1 : call->operands.count;
    Value *operands = NEW_ARRAY(w->g->arena, Value, count);
    for (int i = 0; i < count; i++)
        operands[i] = evaluate(w, call->operands.items[i]);
    return gen_call(w->g, call, operands);
}

static Value evaluate_anew(Walk *w, const Expr *expr)
{
    Gen *g = w->g;
    switch (expr->kind) {
    case EXPR_CONSTANT: return value_constant(g, &expr->constant, expr->type);
    case EXPR_CLOCK: return value_of(g, gen_clock(g), expr->type);
    case EXPR_CAST:
    case EXPR_TRY_CAST: return evaluate_cast(w, expr);
    case EXPR_COMPARE: return evaluate_comparison(w, expr);
    case EXPR_IS_NULL: return value_of(g, evaluate(w, *expr->operands.items).is_null, expr->type);
    case EXPR_NOT: {
        Value value = evaluate(w, *expr->operands.items);
        return (Value){ir_not(g->ir, value.payload), value.is_null, expr->type};
    }
    case EXPR_AND:
    case EXPR_OR: return evaluate_junction(w, expr);
    case EXPR_COALESCE: return evaluate_coalesce(w, expr);
    case EXPR_CASE: return evaluate_case(w, expr);
    case EXPR_CALL: return evaluate_call(w, expr);
    default: return w->scope->leaf(g, w->scope, expr);
    }
}

static Value evaluate(Walk *w, const Expr *expr)
{
    FOR_EACH (known, w->computed)
        if (expr_equal(known->expr, expr))
            return known->value;

    Value value = evaluate_anew(w, expr);
    value.type = expr->type;
    if (expr->operands.count > 0 && w->computed.count < MOST_REMEMBERED)
        PUSH(w->g->arena, w->computed, (Computed){expr, value});
    return value;
}

Value gen_expr(Gen *g, const Expr *expr, const Scope *scope)
{
    return evaluate(&(Walk){.g = g, .scope = scope}, expr);
}
