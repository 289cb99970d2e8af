/* UNNEST in a FROM clause: alone, or joined to the rows that hold its collection. */
#include "compiler/bind/binder.h"

bool is_unnest(const AstFrom *from)
{
    return from->kind == FROM_FUNCTION && is_call_of(from->call, "UNNEST");
}

static const Expr *bind_collection(const Scope *scope, const AstExpr *call)
{
    Binder *b = scope->b;
    if (call->operands.count != 1 || call->call.distinct) {
        report_error(b->d, call->span, "UNNEST takes one array, map or multiset");
        return NULL;
    }
    const Expr *collection = bind_expr(scope, call->operands.items[0]);
    if (collection->kind == EXPR_POISON)
        return NULL;
    if (rt_type_is_nested(collection->type) && collection->type.kind != WEIR_ROW)
        return collection;
    report_error(b->d, collection->span,
                 "UNNEST needs an array, a map or a multiset, but this is %s",
                 type_spelling(b->arena, collection->type));
    return NULL;
}

static void add_column(Binder *b, Plan *unnest, const char *name, SqlType type, bool nullable)
{
    type = type.kind == WEIR_NULL ? type_of_kind(WEIR_STRING) : type;
    type.nullable |= nullable || unnest->unnest.keeps_empty;
    PUSH(b->arena, unnest->columns, (Column){name, type});
}

static void add_own_columns(Binder *b, Plan *unnest, SqlType collection, const char *alias)
{
    SqlType element = collection.members[0].type;
    SqlType spread = collection.kind == WEIR_MAP ? collection : element;
    if (collection.kind == WEIR_MAP) {
        add_column(b, unnest, "KEY", element, element.nullable);
        add_column(b, unnest, "VALUE", spread.members[1].type, spread.members[1].type.nullable);
    } else if (element.kind == WEIR_ROW) {
        for (const weir_field *field = spread.members; field < spread.members + spread.member_count;
             field++)
            add_column(b, unnest, field->name, field->type, element.nullable);
    } else {
        add_column(b, unnest, alias ? alias : default_column_name(b, 0), element, element.nullable);
    }
    if (unnest->unnest.numbered)
        add_column(b, unnest, "ORDINALITY", type_of_kind(WEIR_INT), false);
}

static bool rename_own_columns(Binder *b, Plan *unnest, AstAlias alias)
{
    int first = unnest->input->columns.count;
    if (alias.columns.count &&
        !check_column_names(b, alias.columns, unnest->columns.count - first, alias.name.span))
        return false;
    for (int i = 0; i < alias.columns.count; i++)
        unnest->columns.items[first + i].name = alias.columns.items[i].text;
    return true;
}

/* The collection is computed below the operator, which can then free its scratch as it goes. */
static Plan *plan_unnest(const Scope *scope, Plan *input, const AstFrom *from, bool keeps_empty)
{
    Binder *b = scope->b;
    const Expr *collection = bind_collection(scope, from->call);
    if (!collection)
        return NULL;
    Plan *below = plan_first_columns(b, input, scope->columns.count, from->span);
    int column =
        project_expr(b, below, span_text(b->arena, b->d->source, collection->span), collection);
    Plan *unnest = plan_over(b, PLAN_UNNEST, below, from->span);
    unnest->unnest = (Unnest){column, keeps_empty, from->with_ordinality};
    add_own_columns(b, unnest, collection->type, from->alias.name.text);
    if (!rename_own_columns(b, unnest, from->alias) ||
        !check_column_count(b, unnest->columns.count - 1, from->span))
        return NULL;

    Plan *above = plan_first_columns(b, unnest, column, from->span);
    for (int i = 0; i < column; i++) {
        const char *table = scope->columns.items[i].table;
        above->columns.items[i].table = table ? table : scope->qualifier;
    }
    for (int i = column + 1; i < unnest->columns.count; i++) {
        int own = project_column(b, above, i, from->span);
        above->columns.items[own].table = from->alias.name.text;
    }
    return above;
}

Plan *bind_lone_unnest(Binder *b, const AstFrom *from)
{
    return plan_unnest(&(Scope){.b = b, .clause = "UNNEST"}, plan_single_row(b, from->span), from,
                       false);
}

static bool check_join(Binder *b, const AstJoin *join)
{
    if (join->type == JOIN_RIGHT || join->type == JOIN_FULL || join->natural || join->as_of ||
        join->using_columns.count) {
        report_error(b->d, join->keyword_span, "UNNEST cannot be joined in this way");
        report_help(b->d, "write CROSS JOIN UNNEST(...), or LEFT JOIN UNNEST(...) ON TRUE");
        return false;
    }
    if (join->type != JOIN_LEFT || join->on->kind == AST_TRUE)
        return true;
    refuse_unsupported(b, join->on->span, "a condition other than TRUE in LEFT JOIN UNNEST");
    return false;
}

bool check_alias_is_new(const Scope *scope, Word alias)
{
    FOR_EACH (column, scope->columns) {
        const char *table = column->table ? column->table : scope->qualifier;
        if (alias.text && table && strcmp(table, alias.text) == 0) {
            report_error(scope->b->d, alias.span, "two tables here are named %s", alias.text);
            return false;
        }
    }
    return true;
}

bool is_joined_unnest(const AstFrom *from)
{
    const AstFrom *right = from->join.right;
    return is_unnest(right) ||
           (from->join.cross && right->kind == FROM_JOIN && is_unnest(right->join.right));
}

/* A comma binds loosest, but `t, a JOIN b` has the same rows as `(t, a) JOIN b`. */
static const AstFrom *grouped_to_the_left(Arena *arena, const AstFrom *from)
{
    AstFrom *outer = arena_copy(arena, from->join.right, sizeof *from);
    AstFrom *inner = arena_copy(arena, from, sizeof *from);
    inner->join.right = outer->input;
    outer->input = inner;
    return outer;
}

Plan *bind_joined_unnest(Binder *b, const AstFrom *from)
{
    if (!is_unnest(from->join.right))
        from = grouped_to_the_left(b->arena, from);
    const AstJoin *join = &from->join;
    if (!check_join(b, join) || !enter_query(b, join->keyword_span))
        return NULL;
    Rows left = bind_from(b, from->input);
    b->query_depth--;
    if (!left.plan)
        return NULL;
    Scope scope = {
        .b = b, .clause = "UNNEST", .columns = left.plan->columns, .qualifier = left.name};
    if (!check_alias_is_new(&scope, join->right->alias.name))
        return NULL;
    Plan *joined = plan_unnest(&scope, left.plan, join->right, join->type == JOIN_LEFT);
    if (!joined || !join->on || join->on->kind == AST_TRUE)
        return joined;
    scope = (Scope){.b = b, .clause = "ON", .columns = joined->columns};
    Plan *filter = plan_over(b, PLAN_FILTER, joined, join->on->span);
    filter->predicate = typed_condition(b->d, bind_expr(&scope, join->on), "ON");
    return filter;
}
