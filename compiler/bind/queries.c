/* VALUES, WITH, and the choice between the forms of a query. */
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

/* ---- Whole queries ---- */

static Plan *bind_ordered(Binder *b, const AstQuery *query)
{
    if (query->body->kind == QUERY_SELECT)
        return bind_select(b, query->body, query);
    Plan *body = bind_query(b, query->body);
    return body ? bind_order_by(b, body, query) : NULL;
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
    case QUERY_INTERSECT:
    case QUERY_EXCEPT: return bind_set_operation(b, query);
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
