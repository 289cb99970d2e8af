/* Expressions in DEFINE and MEASURES. FIRST, LAST, PREV, NEXT and the aggregates leave no node
 * around their operand's columns: each column becomes a navigation that says which row it reads. */
#include "compiler/bind/match.h"

#include <strings.h>

static const Expr *poison(const Scope *scope, const AstExpr *expr)
{
    return typed_poison(scope->b->d, expr->span);
}

static const Expr *navigation_node(Binder *b, Navigation navigation, SqlType type, Span span)
{
    type.nullable = true;
    return expr_new(
        b->arena,
        (Expr){.kind = EXPR_NAVIGATION, .type = type, .span = span, .navigation = navigation});
}

/* ---- Columns ---- */

bool names_table(const Scope *scope, const char *name)
{
    for (const CommonTable *table = scope->b->common_tables; table && spend(scope->b, 1);
         table = table->outer) {
        if (strcasecmp(table->definition->alias.name.text, name) == 0)
            return true;
    }
    return (scope->qualifier && strcasecmp(scope->qualifier, name) == 0) ||
           match_name(scope->b, NAMES_OF(scope->b->catalog), name).index != NOT_FOUND;
}

static bool resolve_variable(const Scope *scope, WordList qualifiers, int *variable)
{
    Binder *b = scope->b;
    *variable = ANY_VARIABLE;
    if (!qualifiers.count)
        return true;
    Word name = qualifiers.items[qualifiers.count - 1];
    Names variables = NAMES_OF(scope->match->match->variables);
    bool is_variable =
        qualifiers.count == 1 && match_name(b, variables, name.text).index != NOT_FOUND;
    bool is_table = !is_variable && names_table(scope, name.text);
    if (is_table && !(scope->qualifier && strcasecmp(scope->qualifier, name.text) == 0)) {
        refuse_outside_table(scope, qualifiers);
        return false;
    }
    if (is_table || qualifiers.count > 1) {
        report_error(b->d, name.span, "%s can name only pattern variables, and %s is not one",
                     scope->clause, name.text);
        report_help(b->d,
                    "it reads only the rows being matched: write a column alone, or after a "
                    "variable, as in %s.column",
                    scope->match->match->variables.items[0].name);
        return false;
    }
    *variable = resolve_name(b, variables, name, "pattern variable");
    return *variable != NOT_FOUND;
}

static const char *variable_name(const Scope *scope, int variable)
{
    return variable == ANY_VARIABLE ? "the whole match"
                                    : scope->match->match->variables.items[variable].name;
}

/* The first column under a call decides whose rows the call goes over. */
static bool settle_variable(const Scope *scope, int variable, Span span)
{
    Enclosure *enclosure = scope->match->enclosure;
    if (enclosure->has_variable && enclosure->move.variable != variable) {
        report_error(scope->b->d, span,
                     "%s can go over the rows of only one pattern variable, but "
                     "this reads %s after %s",
                     enclosure->call->word.text, variable_name(scope, variable),
                     variable_name(scope, enclosure->move.variable));
        return false;
    }
    enclosure->has_variable = true;
    enclosure->move.variable = variable;
    return true;
}

const Expr *bind_match_column(const Scope *scope, const AstExpr *name)
{
    WordList qualifiers = name->path;
    Word column_name = qualifiers.items[--qualifiers.count];
    Navigation navigation = {0};
    if (!resolve_variable(scope, qualifiers, &navigation.variable))
        return poison(scope, name);
    if (scope->match->enclosure) {
        if (!settle_variable(scope, navigation.variable, name->span))
            return poison(scope, name);
        navigation = scope->match->enclosure->move;
    }
    navigation.column = resolve_name(scope->b, NAMES_OF(scope->columns), column_name, "column");
    if (navigation.column == NOT_FOUND)
        return poison(scope, name);
    return navigation_node(scope->b, navigation, scope->columns.items[navigation.column].type,
                           name->span);
}

/* ---- FIRST, LAST, PREV and NEXT ---- */

static bool is_physical(const AstExpr *expr)
{
    return is_call_of(expr, "PREV") || is_call_of(expr, "NEXT");
}

static bool is_logical(const AstExpr *expr)
{
    return is_call_of(expr, "FIRST") || is_call_of(expr, "LAST");
}

static bool check_modifiers(const Scope *scope, const AstExpr *call)
{
    Binder *b = scope->b;
    bool is_aggregate = is_aggregate_name(call->word.text);
    const char *modifier = call->call.distinct ? "DISTINCT" : "FILTER";
    if ((call->call.distinct || call->call.filter) && is_aggregate)
        refuse_unsupported(b, call->span, arena_printf(b->arena, "%s in an aggregate", modifier));
    else if (call->call.distinct || call->call.filter)
        report_error(b->d, call->span, "%s takes no %s", call->word.text, modifier);
    else if (call->call.view && !is_aggregate && !is_logical(call))
        report_error(b->d, call->span,
                     "RUNNING and FINAL apply only to FIRST, LAST and aggregates");
    else if (call->call.view == VIEW_FINAL && scope->match->defining)
        report_error(b->d, call->span,
                     "FINAL cannot stand in DEFINE, where the match is still open");
    else
        return true;
    return false;
}

/* Adds to a move what one call asks for. */
static bool read_move(Binder *b, const AstExpr *call, Navigation *move)
{
    if (call->operands.count < 1 || call->operands.count > 2) {
        report_error(b->d, call->span, "%s takes a value, and may take an offset", call->word.text);
        return false;
    }
    int count = is_physical(call) ? 1 : 0;
    if (call->operands.count == 2) {
        const AstExpr *offset = call->operands.items[1];
        Word number = {offset->kind == AST_NUMBER ? offset->word.text : "", offset->span};
        if (!read_count(b, number, 0, MAX_NAVIGATION_OFFSET, "an offset", &count))
            return false;
    }
    if (is_physical(call)) {
        move->step = is_call_of(call, "PREV") ? -count : count;
    } else {
        move->from_first = is_call_of(call, "FIRST");
        move->offset = count;
    }
    return true;
}

static bool is_null_without_row(const Expr *expr)
{
    if (expr->kind == EXPR_NAVIGATION)
        return true;
    if (!expr_is_strict(expr))
        return false;
    FOR_EACH (operand, expr->operands)
        if (is_null_without_row(*operand))
            return true;
    return false;
}

/* Outside the partition PREV and NEXT are NULL, even of COALESCE(x, 0). */
static const Expr *null_outside_partition(const Scope *scope, const Expr *value, Navigation move)
{
    Binder *b = scope->b;
    MatchScope *clause = scope->match;
    if (clause->present_column == NOT_FOUND)
        clause->present_column =
            project_expr(b, clause->below, "$present", expr_boolean(b->arena, true, value->span));
    move.column = clause->present_column;
    ExprList arms = {0};
    PUSH(b->arena, arms, navigation_node(b, move, type_of_kind(WEIR_BOOLEAN), value->span));
    PUSH(b->arena, arms, value);
    PUSH(b->arena, arms, expr_null(b->arena, value->type, value->span));
    return typed_case(b->d, arms, value->span);
}

static const Expr *bind_navigation(const Scope *scope, const AstExpr *call)
{
    Binder *b = scope->b;
    Enclosure enclosure = {.call = call};
    if (!read_move(b, call, &enclosure.move))
        return poison(scope, call);
    const AstExpr *operand = call->operands.items[0];
    if (is_physical(call) && is_logical(operand) && !operand->call.over) {
        if (!check_modifiers(scope, operand) || !read_move(b, operand, &enclosure.move))
            return poison(scope, call);
        operand = operand->operands.items[0];
    }

    scope->match->enclosure = &enclosure;
    Expr value = *bind_expr(scope, operand);
    scope->match->enclosure = NULL;
    if (value.kind != EXPR_POISON && !enclosure.has_variable) {
        report_error(b->d, operand->span, "%s needs a column to read", call->word.text);
        return poison(scope, call);
    }
    value.span = call->span;
    if (value.kind == EXPR_POISON || !is_physical(call) || is_null_without_row(&value))
        return expr_new(b->arena, value);
    return null_outside_partition(scope, expr_new(b->arena, value), enclosure.move);
}

/* ---- Aggregates ---- */

static const Expr *bind_aggregate(const Scope *scope, const AstExpr *call)
{
    Enclosure enclosure = {.call = call, .move.variable = ANY_VARIABLE};
    ExprList operands = {0};
    if (is_call_of(call, "COUNT") && call->operands.count == 1 &&
        call->operands.items[0]->kind == AST_STAR) {
        if (!resolve_variable(scope, call->operands.items[0]->path, &enclosure.move.variable))
            return poison(scope, call);
    } else {
        scope->match->enclosure = &enclosure;
        operands = bind_exprs(scope, call->operands);
        scope->match->enclosure = NULL;
    }
    return typed_aggregate(scope->b->d, call->word.text, enclosure.move.variable, operands,
                           call->span);
}

/* ---- The match's own time ---- */

static bool is_time_column(const Scope *scope, const Expr *expr)
{
    return expr->kind == EXPR_NAVIGATION &&
           expr->navigation.column == scope->match->match->time_column;
}

static const Expr *bind_match_rowtime(const Scope *scope, const AstExpr *call)
{
    Binder *b = scope->b;
    if (scope->match->match->time_column == NOT_FOUND) {
        report_error(b->d, call->span,
                     "MATCH_ROWTIME needs rows in ascending order of a timestamp");
        return poison(scope, call);
    }
    SqlType type = {.kind = WEIR_TIMESTAMP, .precision = 3};
    if (call->operands.count) {
        const Expr *time = bind_expr(scope, call->operands.items[0]);
        if (time->kind == EXPR_POISON)
            return time;
        if (call->operands.count > 1 || !is_time_column(scope, time)) {
            report_error(b->d, call->span,
                         "MATCH_ROWTIME takes nothing, or the timestamp that ORDER BY starts with");
            return poison(scope, call);
        }
        type = time->type;
        type.nullable = false;
    }
    return expr_new(b->arena, (Expr){.kind = EXPR_MATCH_TIME, .type = type, .span = call->span});
}

static const Expr *bind_match_proctime(const Scope *scope, const AstExpr *call)
{
    if (!call->operands.count)
        return typed_call(scope->b->d, "PROCTIME", call->word.span, (ExprList){0}, call->span);
    report_error(scope->b->d, call->span, "MATCH_PROCTIME takes no arguments");
    return poison(scope, call);
}

static const Expr *refuse_function(const Scope *scope, const AstExpr *call)
{
    refuse_unsupported(scope->b, call->span, call->word.text);
    return poison(scope, call);
}

/* ---- All of them ---- */

typedef struct {
    const char *name;
    const Expr *(*bind)(const Scope *scope, const AstExpr *call);
    bool measures_only;
} MatchFunction;

static const MatchFunction *find_match_function(const char *name)
{
    static const MatchFunction functions[] = {
        {"FIRST", bind_navigation, false},
        {"LAST", bind_navigation, false},
        {"PREV", bind_navigation, false},
        {"NEXT", bind_navigation, false},
        {"MATCH_ROWTIME", bind_match_rowtime, true},
        {"MATCH_PROCTIME", bind_match_proctime, true},
        {"MATCH_NUMBER", refuse_function, false},
        {"CLASSIFIER", refuse_function, false},
    };
    for (int i = 0; i < COUNT_OF(functions); i++) {
        if (strcasecmp(functions[i].name, name) == 0)
            return &functions[i];
    }
    return NULL;
}

bool is_match_function(const char *name)
{
    return find_match_function(name) != NULL;
}

const Expr *bind_match_call(const Scope *scope, const AstExpr *call)
{
    Diagnostics *d = scope->b->d;
    const MatchFunction *function = find_match_function(call->word.text);
    const Enclosure *enclosure = scope->match->enclosure;
    if (function && function->bind == refuse_function)
        return refuse_function(scope, call);
    if (enclosure) {
        report_error(d, call->span, "%s cannot stand inside %s", call->word.text,
                     enclosure->call->word.text);
        if (is_physical(call) || is_logical(call))
            report_help(d, "only FIRST or LAST nests, as the whole operand of PREV or NEXT");
        return poison(scope, call);
    }
    if (function && function->measures_only && scope->match->defining) {
        report_error(d, call->span, "%s can stand only in MEASURES", function->name);
        return poison(scope, call);
    }
    if (!check_modifiers(scope, call))
        return poison(scope, call);
    return function ? function->bind(scope, call) : bind_aggregate(scope, call);
}
