/* A join as FROM writes it: the names of its columns, ON, USING and NATURAL. */
#include "compiler/bind/joins.h"
#include "compiler/bind/subqueries.h"

typedef struct {
    Binder *b;
    const AstJoin *written;
    Rows sides[2];
    Scope scope;             /* of both sides' columns */
    IntList merged[2];       /* the columns that USING pairs, as the scope numbers them */
    const Subquery *lateral; /* the right side, if it reads the left */
} Joined;

static bool list_columns(Joined *j)
{
    Binder *b = j->b;
    int left_width = j->sides[RT_LEFT].plan->columns.count;
    for (int side = RT_LEFT; side <= RT_RIGHT; side++) {
        FOR_EACH (column, j->sides[side].plan->columns) {
            Column named = *column;
            named.table = named.table ? named.table : j->sides[side].name;
            bool is_new =
                side == RT_RIGHT && named.table &&
                (column == j->sides[side].plan->columns.items || column[-1].table != column->table);
            Scope left = {b, .columns = {j->scope.columns.items, left_width}};
            if (is_new && !check_alias_is_new(&left, (Word){named.table, j->written->right->span}))
                return false;
            PUSH(b->arena, j->scope.columns, named);
        }
    }
    return check_column_count(b, j->scope.columns.count, j->written->keyword_span);
}

static const Expr *column_of(const Joined *j, int column, Span span)
{
    return expr_column(j->b->arena, column, j->scope.columns.items[column].type, span);
}

/* ---- USING and NATURAL ---- */

static WordList common_names(const Joined *j)
{
    Names right = unqualified_names(j->b, j->sides[RT_RIGHT].plan->columns);
    WordList names = {0};
    FOR_EACH (column, j->sides[RT_LEFT].plan->columns)
        if (!column->needs_table && match_name(j->b, right, column->name).index != NOT_FOUND)
            PUSH(j->b->arena, names, (Word){column->name, j->written->keyword_span});
    return names;
}

static const Expr *bind_using(Joined *j, WordList names)
{
    Binder *b = j->b;
    ExprList terms = {0};
    FOR_EACH (name, names) {
        const Expr *pair[2];
        for (int side = RT_LEFT, first = 0; side <= RT_RIGHT; side++) {
            ColumnList columns = j->sides[side].plan->columns;
            int column = resolve_name(b, unqualified_names(b, columns), *name, "column");
            if (column == NOT_FOUND)
                return NULL;
            if (int_list_has(j->merged[side], first + column)) {
                report_error(b->d, name->span, "column %s is named twice", name->text);
                return NULL;
            }
            PUSH(b->arena, j->merged[side], first + column);
            pair[side] = column_of(j, first + column, name->span);
            first += columns.count;
        }
        PUSH(b->arena, terms,
             typed_compare(b->d, COMPARE_EQUAL, pair[RT_LEFT], pair[RT_RIGHT], name->span));
    }
    return conjunction(b, terms);
}

/* One column for each pair that USING names, and then both sides' own. */
static Plan *plan_named(const Joined *j, Plan *joined)
{
    Binder *b = j->b;
    Span span = j->written->keyword_span;
    Plan *project = plan_over(b, PLAN_PROJECT, joined, span);
    for (int i = 0; i < j->merged[RT_LEFT].count; i++) {
        ExprList pair = {0};
        for (int side = RT_LEFT; side <= RT_RIGHT; side++) {
            PUSH(b->arena, pair, read_column(b, joined, j->merged[side].items[i], span));
        }
        typed_unify(b->d, pair, "USING");
        project_expr(b, project, joined->columns.items[j->merged[RT_LEFT].items[i]].name,
                     j->written->type == JOIN_FULL ? typed_call(b->d, "COALESCE", span, pair, span)
                                                   : pair.items[j->written->type == JOIN_RIGHT]);
    }
    for (int i = 0; i < j->scope.columns.count; i++) {
        int place = project_column(b, project, i, span);
        Column *column = &project->columns.items[place];
        column->table = j->scope.columns.items[i].table;
        column->needs_table = j->scope.columns.items[i].needs_table ||
                              int_list_has(j->merged[RT_LEFT], i) ||
                              int_list_has(j->merged[RT_RIGHT], i);
    }
    return project;
}

/* ---- FOR SYSTEM_TIME AS OF ---- */

static bool is_lookup(const Plan *plan)
{
    return plan->kind == PLAN_JOIN && plan->join->kind == RT_JOIN_LOOKUP;
}

/* False if it has a lookup of its own, whose table would have to be read earlier still. */
static bool mark_as_lookup(Plan *plan)
{
    if (plan->kind == PLAN_SCAN)
        plan->table.is_lookup = true;
    for (int i = 0; i < plan_input_count(plan); i++)
        if (is_lookup(plan) || !mark_as_lookup(*plan_input(plan, i)))
            return false;
    return true;
}

static bool has_rows_before_any_table(Plan *plan)
{
    for (int i = 0; i < (is_lookup(plan) ? 1 : plan_input_count(plan)); i++)
        if (has_rows_before_any_table(*plan_input(plan, i)))
            return true;
    return plan->kind == PLAN_VALUES;
}

/* A left side that would not wait for the table is joined as usual, and padded at the end. */
static Plan *plan_lookup_join(Binder *b, JoinRequest request)
{
    Plan *left = request.sides[RT_LEFT];
    Plan *right = request.sides[RT_RIGHT];
    bool is_asked = can_be_asked(right);
    if (!is_asked && right->bounded && has_rows_before_any_table(left)) {
        request.sides[RT_RIGHT] = plan_folded(b, right);
        request.at_end = true;
    } else if (is_asked || mark_as_lookup(right)) {
        request.is_lookup = true;
    } else {
        report_error(b->d, request.span, "a table that is looked up cannot itself look rows up");
        report_help(b->d, "join it to its own table without FOR SYSTEM_TIME");
        return NULL;
    }
    return plan_requested_join(b, request);
}

static Plan *plan_by_system_time(const Joined *j, JoinRequest request, const AstExpr *written)
{
    Binder *b = j->b;
    ColumnList columns = request.sides[RT_LEFT]->columns;
    Scope left = {b, "AS OF", {j->scope.columns.items, columns.count}};
    const Expr *time = bind_expr(&left, written);
    if (time->kind == EXPR_POISON)
        return NULL;
    if (is_call_of(written, "PROCTIME") ||
        (time->kind == EXPR_COLUMN && columns.items[time->column].time == TIME_PROCESSING))
        return plan_lookup_join(b, request);
    return plan_temporal_join(b, request, time);
}

/* ---- The join ---- */

static Rows bind_lateral(Joined *j, const AstFrom *right)
{
    Scope left = {j->b, "LATERAL", j->sides[RT_LEFT].plan->columns, j->sides[RT_LEFT].name};
    Subquery *subquery = bind_correlated(&left, right->query, right->span);
    subquery->plan =
        plan_renamed(j->b, subquery->plan, right->alias.columns, right->alias.name.span);
    j->lateral = subquery->parameters.count ? subquery : NULL;
    return (Rows){subquery->plan, right->alias.name.text};
}

static bool is_named(const AstFrom *from)
{
    return from->kind == FROM_TABLE || from->kind == FROM_FILE;
}

static bool bind_sides(Joined *j, const AstFrom *from)
{
    Binder *b = j->b;
    if (!enter_query(b, from->join.keyword_span))
        return false;
    AstFrom right = *from->join.right;
    if (is_named(&right))
        right.as_of = NULL;
    j->sides[RT_LEFT] = bind_from(b, from->input);
    bool is_lateral = right.kind == FROM_QUERY && right.lateral && j->sides[RT_LEFT].plan;
    j->sides[RT_RIGHT] = is_lateral ? bind_lateral(j, &right) : bind_from(b, &right);
    b->query_depth--;
    return j->sides[RT_LEFT].plan && j->sides[RT_RIGHT].plan && list_columns(j);
}

static Plan *plan_as_written(const Joined *j, JoinRequest request)
{
    const AstJoin *written = j->written;
    const AstExpr *system_time = is_named(written->right) ? written->right->as_of : NULL;
    if (!system_time && !written->as_of && !j->lateral)
        return plan_requested_join(j->b, request);
    const char *plain_name = j->lateral ? "a LATERAL join" : "an ASOF JOIN";
    if (j->lateral && written->as_of)
        report_error(j->b->d, written->keyword_span,
                     "the right side of an ASOF JOIN cannot read its left");
    else if (system_time && written->as_of)
        report_error(j->b->d, system_time->span,
                     "ASOF JOIN takes its times from ON, not from here");
    else if (request.type != JOIN_INNER && request.type != JOIN_LEFT)
        report_error(j->b->d, written->keyword_span, "%s can only be inner or LEFT",
                     system_time ? "a join FOR SYSTEM_TIME AS OF" : plain_name);
    else if (j->lateral)
        return plan_lateral_join(j->b, request.type, request.sides[RT_LEFT], j->lateral,
                                 conjunction(j->b, request.terms));
    else
        return system_time ? plan_by_system_time(j, request, system_time)
                           : plan_as_of_join(j->b, request);
    return NULL;
}

static const Expr *take_subquery_terms(Binder *b, ExprList *terms)
{
    ExprList taken = {0};
    ExprList others = {0};
    FOR_EACH (term, *terms) {
        ExprList *list = expr_has_kind(*term, EXPR_SUBQUERY) ? &taken : &others;
        PUSH(b->arena, *list, *term);
    }
    *terms = others;
    return conjunction(b, taken);
}

Plan *bind_joined_tables(Binder *b, const AstFrom *from)
{
    const AstJoin *written = &from->join;
    Joined j = {
        b, written,
        .scope = {b, "ON", .takes_subqueries = written->type == JOIN_INNER && !written->as_of}};
    int errors = b->d->errors;
    if (!bind_sides(&j, from))
        return NULL;
    const Expr *condition =
        written->on ? typed_condition(b->d, bind_expr(&j.scope, written->on), "ON")
                    : bind_using(&j, written->natural ? common_names(&j) : written->using_columns);
    if (failed_since(b, errors))
        return NULL;
    JoinRequest request = request_join(b, written->type, j.sides[RT_LEFT].plan,
                                       j.sides[RT_RIGHT].plan, condition, written->keyword_span);
    for (int side = RT_LEFT; side <= RT_RIGHT; side++)
        request.ttls[side] = hinted_ttl(b, b->ttl_hints, j.sides[side].name);
    const Expr *afterwards = take_subquery_terms(b, &request.terms);
    Plan *joined = plan_as_written(&j, request);
    if (joined && afterwards)
        joined = plan_condition(b, joined, afterwards, afterwards->span);
    return joined ? plan_named(&j, joined) : NULL;
}
