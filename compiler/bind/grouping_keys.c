/* The GROUP BY clause: its keys, and the sets of them that ROLLUP, CUBE and GROUPING SETS name. */
#include "compiler/bind/grouping.h"

enum { MAX_GROUPING_SETS = 256, MAX_KEYS_IN_SETS = 64 };

typedef LIST(KeySet) KeySets;

typedef struct {
    Scope scope;
    const AstSelect *select;
    Grouping *grouping;
    bool too_many;
} Clause;

int find_grouping_key(const Grouping *grouping, const Expr *expr)
{
    for (int i = 0; i < grouping->keys.count; i++)
        if (expr_reads_alike(grouping->keys.items[i], expr))
            return i;
    return NOT_FOUND;
}

/* A number is a position in the select list. */
static const Expr *bind_key_value(const Clause *c, const AstExpr *written)
{
    Binder *b = c->scope.b;
    if (written->kind != AST_NUMBER)
        return bind_expr(&c->scope, written);
    int position = 0;
    if (!read_count(b, written->word, 1, c->select->items.count, "a column's position", &position))
        return typed_poison(b->d, written->span);
    Scope scope = c->scope;
    scope.aliases = (AstItemList){0};
    return bind_expr(&scope, c->select->items.items[position - 1].expr);
}

/* One key, or several in brackets. */
static KeySet bind_keys(Clause *c, const AstExpr *written)
{
    Binder *b = c->scope.b;
    KeySet keys = 0;
    if (written->kind == AST_ROW) {
        FOR_EACH (part, written->operands)
            keys |= bind_keys(c, *part);
        return keys;
    }
    const Expr *key = bind_key_value(c, written);
    spend(b, c->grouping->keys.count);
    int index = find_grouping_key(c->grouping, key);
    if (index == NOT_FOUND) {
        index = c->grouping->keys.count;
        PUSH(b->arena, c->grouping->keys, key);
    }
    return index < MAX_KEYS_IN_SETS ? (KeySet)1 << index : 0;
}

static void add_set(Clause *c, KeySets *sets, KeySet set)
{
    if (sets->count == MAX_GROUPING_SETS)
        c->too_many = true;
    else
        PUSH(c->scope.b->arena, *sets, set);
}

static KeySets product(Clause *c, KeySets left, KeySets right)
{
    KeySets sets = {0};
    for (int i = 0; i < left.count && !c->too_many; i++)
        FOR_EACH (set, right)
            add_set(c, &sets, left.items[i] | *set);
    return sets;
}

static KeySets bind_sets(Clause *c, const AstExpr *written)
{
    KeySets sets = {0};
    if (written->kind == AST_GROUPING_SETS) {
        FOR_EACH (part, written->operands) {
            KeySets more = bind_sets(c, *part);
            FOR_EACH (set, more)
                add_set(c, &sets, *set);
        }
    } else if (is_call_of(written, "ROLLUP")) {
        add_set(c, &sets, 0);
        FOR_EACH (part, written->operands)
            add_set(c, &sets, sets.items[sets.count - 1] | bind_keys(c, *part));
    } else if (is_call_of(written, "CUBE")) {
        add_set(c, &sets, 0);
        FOR_EACH (part, written->operands)
            sets = product(c, sets, (KeySets){(KeySet[]){bind_keys(c, *part), 0}, 2});
    } else {
        add_set(c, &sets, bind_keys(c, written));
    }
    return sets;
}

void bind_group_by(Scope scope, const AstSelect *select, Grouping *grouping)
{
    if (!select->group_by.count)
        return;
    Binder *b = scope.b;
    scope.clause = "GROUP BY";
    scope.aliases = select->items;
    Clause c = {scope, select, grouping};
    grouping->span = (Span){select->group_by.items[0]->span.start,
                            select->group_by.items[select->group_by.count - 1]->span.end};
    KeySets sets = {&(KeySet){0}, 1};
    FOR_EACH (written, select->group_by) {
        if (is_window_function(*written))
            bind_group_window(&scope, *written, grouping);
        else
            sets = product(&c, sets, bind_sets(&c, *written));
    }

    if (c.too_many)
        report_error(b->d, grouping->span, "this makes more than %d grouping sets",
                     MAX_GROUPING_SETS);
    else if (sets.count > 1 && grouping->keys.count > MAX_KEYS_IN_SETS)
        report_error(b->d, grouping->span, "grouping sets may have at most %d keys",
                     MAX_KEYS_IN_SETS);
    else if (check_column_count(b, grouping->keys.count, grouping->span) && sets.count > 1)
        FOR_EACH (set, sets)
            PUSH(b->arena, grouping->sets, *set);
}
