/* SELECT, VALUES, WITH and ORDER BY. */
#include "compiler/bind/binder.h"

/* ---- VALUES ---- */

static AstExprList values_of_row(AstExpr **row)
{
    bool is_row = (*row)->kind == AST_ROW || is_call_of(*row, "ROW");
    return is_row && (*row)->operands.count ? (*row)->operands : (AstExprList){row, 1, 1};
}

static void unify_values_column(Binder *b, Plan *values, int column)
{
    ExprList cells = {0};
    FOR_EACH (row, values->rows)
        PUSH(b->arena, cells, row->items[column]);
    if (!typed_unify(b->d, cells, "this column of VALUES"))
        return;
    SqlType type = {0};
    for (int i = 0; i < cells.count; i++) {
        const Expr *cell = as_column_value(b, cells.items[i]);
        values->rows.items[i].items[column] = cell;
        bool nullable = type.nullable || cell->type.nullable;
        type = cell->type;
        type.nullable = nullable;
    }
    PUSH(b->arena, values->columns, (Column){default_column_name(b, column), type, TIME_NONE});
}

static Plan *bind_values(Binder *b, const AstQuery *query)
{
    Scope scope = {.b = b, .clause = "VALUES"};
    Plan *values = plan_over(b, PLAN_VALUES, NULL, query->span);
    int width = values_of_row(query->rows.items).count;
    if (!check_column_count(b, width, query->span))
        return NULL;
    FOR_EACH (row, query->rows) {
        AstExprList cells = values_of_row(row);
        if (cells.count != width) {
            report_error(b->d, (*row)->span, "this row has %d values, but the first has %d",
                         cells.count, width);
            return NULL;
        }
        PUSH(b->arena, values->rows, bind_exprs(&scope, cells));
    }
    for (int column = 0; column < width; column++)
        unify_values_column(b, values, column);
    return values;
}

/* ---- ORDER BY ---- */

/* A key is a position or a name in the result, or else an expression over the input, which is
 * added to the projection. */
static int bind_sort_column(const Scope *scope, Plan *project, int width, const AstExpr *key)
{
    Binder *b = scope->b;
    if (key->kind == AST_NUMBER) {
        int position = 0;
        return read_count(b, key->word, 1, width, "a column's position", &position) ? position - 1
                                                                                    : NOT_FOUND;
    }
    if (key->kind == AST_NAME && key->path.count == 1) {
        Word name = key->path.items[0];
        Names results = {project->columns.items, width, sizeof(Column)};
        bool only_in_input = find_exact_name(b, results, name.text) == NOT_FOUND &&
                             find_exact_name(b, NAMES_OF(scope->columns), name.text) != NOT_FOUND;
        if (!only_in_input && match_name(b, results, name.text).index != NOT_FOUND)
            return resolve_name(b, results, name, "column");
    }
    return project_written(scope, project, span_text(b->arena, b->d->source, key->span), key);
}

static Plan *bind_order_by(Scope scope, Plan *project, const AstQuery *ordered)
{
    Binder *b = scope.b;
    AstSortKeyList written = ordered->order;
    int errors = b->d->errors;
    int width = project->columns.count;
    Span span = written.count ? written.items[0].expr->span : ordered->limit.span;
    if (!check_column_count(b, written.count, span))
        return NULL;
    scope.clause = "ORDER BY";
    SortKeyList keys = {0};
    FOR_EACH (key, written)
        PUSH(b->arena, keys, sort_key(key, bind_sort_column(&scope, project, width, key->expr)));
    if (failed_since(b, errors))
        return NULL;
    Plan *plan = NULL;
    if (span_is_place(ordered->limit.span))
        plan = plan_limited(b, project, keys, ordered->limit);
    else if (check_ordering(b, project, keys, written))
        plan = plan_ordered(b, project, keys, span);
    return plan && project->columns.count > width ? plan_first_columns(b, plan, width, span) : plan;
}

/* ---- SELECT ---- */

static void bind_star(const Scope *scope, Plan *project, AstItem item)
{
    Binder *b = scope->b;
    if (item.name.text)
        report_error(b->d, item.name.span, "* stands for many columns, so it takes no name");
    int first = 0, end = 0;
    if (!scope->columns.count)
        report_error(b->d, item.expr->span, "* needs a FROM clause");
    else if (!resolve_table_columns(scope, item.expr->path, &first, &end))
        return;
    for (int i = first; i < end; i++) {
        const char *name = unique_name(b, NAMES_OF(project->columns), scope->columns.items[i].name);
        int column = project_column(b, project, i, item.expr->span);
        project->columns.items[column].name = name;
    }
}

static void bind_item(const Scope *scope, Plan *project, AstItem item)
{
    const char *name =
        item.name.text ? item.name.text : default_column_name(scope->b, project->columns.count);
    int column = project_written(scope, project, name, item.expr);
    const Expr *expr = project->projections.items[column];
    if (item.name.text || item.expr->kind != AST_NAME)
        return;
    project->columns.items[column].name =
        expr->kind == EXPR_COLUMN && scope->columns.count
            ? scope->columns.items[expr->column].name
            : item.expr->path.items[item.expr->path.count - 1].text;
}

static bool check_select_form(Binder *b, const AstSelect *select)
{
    if (span_is_place(select->distinct))
        refuse_unsupported(b, select->distinct, "SELECT DISTINCT");
    else if (select->group_by.count)
        refuse_unsupported(b, select->group_by.items[0]->span, "GROUP BY");
    else if (select->having)
        refuse_unsupported(b, select->having->span, "HAVING");
    else if (select->windows.count)
        refuse_unsupported(b, select->windows.items[0]->span, "OVER windows");
    else if (select->qualify)
        refuse_unsupported(b, select->qualify->span, "QUALIFY");
    else
        return true;
    return false;
}

static Plan *bind_select(Binder *b, const AstQuery *query, const AstQuery *ordered)
{
    const AstSelect *select = &query->select;
    int errors = b->d->errors;
    Rows input =
        select->from ? bind_from(b, select->from) : (Rows){.plan = plan_single_row(b, query->span)};
    if (!input.plan || !check_select_form(b, select))
        return NULL;
    Scope scope = {.b = b, .clause = "WHERE", .qualifier = input.name};
    if (select->from)
        scope.columns = input.plan->columns;
    if (select->where) {
        input.plan = plan_over(b, PLAN_FILTER, input.plan, select->where->span);
        input.plan->predicate = typed_condition(b->d, bind_expr(&scope, select->where), "WHERE");
    }

    scope.clause = "SELECT";
    Plan *project = plan_over(b, PLAN_PROJECT, input.plan, query->span);
    FOR_EACH (item, select->items) {
        (item->expr->kind == AST_STAR ? bind_star : bind_item)(&scope, project, *item);
        if (!check_column_count(b, project->columns.count, query->span))
            return NULL;
    }
    return ordered && !failed_since(b, errors) ? bind_order_by(scope, project, ordered) : project;
}

/* ---- Whole queries ---- */

static Plan *bind_ordered(Binder *b, const AstQuery *query)
{

    if (query->body->kind == QUERY_SELECT)
        return bind_select(b, query->body, query);
    Plan *body = bind_query(b, query->body);
    if (!body)
        return NULL;
    return bind_order_by((Scope){.b = b, .columns = body->columns},
                         plan_first_columns(b, body, body->columns.count, query->span), query);
}

static Plan *bind_with(Binder *b, const AstQuery *query)
{
    CommonTable *outside = b->common_tables;
    for (int i = 0; i < query->common_tables.count && spend(b, 1); i++) {
        const AstCommonTable *definition = &query->common_tables.items[i];
        Word name = definition->alias.name;
        if (find_exact_name(b, NAMES_OF(query->common_tables), name.text) < i)
            report_error(b->d, name.span, "WITH defines %s twice", name.text);
        CommonTable *table = NEW(b->arena, CommonTable, definition, .outer = b->common_tables);
        table->unused = bind_common_table(b, table);
        table->failed = !table->unused;
        b->common_tables = table;
    }
    Plan *plan = bind_query(b, query->body);
    b->common_tables = outside;
    return plan;
}

static Plan *bind_query_form(Binder *b, const AstQuery *query)
{
    switch (query->kind) {
    case QUERY_SELECT: return bind_select(b, query, NULL);
    case QUERY_VALUES: return bind_values(b, query);
    case QUERY_WITH: return bind_with(b, query);
    case QUERY_ORDERED: return bind_ordered(b, query);
    case QUERY_UNION:
        if (query->all)
            return bind_union_all(b, query);
        refuse_unsupported(b, query->keyword_span, "UNION without ALL");
        break;
    case QUERY_INTERSECT: refuse_unsupported(b, query->keyword_span, "INTERSECT"); break;
    case QUERY_EXCEPT: refuse_unsupported(b, query->keyword_span, "EXCEPT"); break;
    }
    return NULL;
}

bool enter_query(Binder *b, Span span)
{
    if (b->query_depth == MAX_QUERY_DEPTH) {
        report_error(b->d, span, "queries and views are nested more than %d deep", MAX_QUERY_DEPTH);
        return false;
    }
    if (!spend(b, 1))
        return false;
    b->query_depth++;
    return true;
}

Plan *bind_query(Binder *b, const AstQuery *query)
{
    int errors = b->d->errors;
    if (!enter_query(b, query->span))
        return NULL;
    Plan *plan = bind_query_form(b, query);
    b->query_depth--;
    if (!plan || failed_since(b, errors) ||
        !check_operator_count(b, (PlanList){&plan, 1}, query->span))
        return NULL;
    return b->settings.batch ? plan_folded(b, plan) : plan;
}
