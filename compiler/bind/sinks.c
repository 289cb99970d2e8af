/* Where a query's rows go: to the caller, or into a table. */
#include "compiler/bind/binder.h"

static Plan *plan_sink(Binder *b, Plan *input, const Table *table, AstOptionList hints, Span span)
{
    Plan *sink = plan_over(b, PLAN_SINK, input, span);
    if (!describe_table(b, table, hints, RT_TABLE_WRITTEN, span, &sink->table))
        return NULL;
    sink->table.updating = sink->updating;
    return check_sink_takes_changes(b, sink) ? sink : NULL;
}

/* A query may repeat a name, but a table may not. */
static ColumnList distinct_columns(Binder *b, const Plan *query)
{
    ColumnList columns = {0};
    FOR_EACH (column, query->columns) {
        const char *name = unique_name(b, NAMES_OF(columns), column->name);
        PUSH(b->arena, columns, (Column){name, column->type, TIME_NONE});
    }
    return columns;
}

Plan *plan_result(Binder *b, Plan *query)
{
    Table result = {.physical = distinct_columns(b, query)};
    return plan_sink(b, query, &result, (AstOptionList){0}, query->span);
}

/* ---- INSERT ---- */

/* For each of the table's columns, the query's column that fills it, or NOT_FOUND. */
static int *assign_columns(Binder *b, const Table *table, WordList names)
{
    int *sources = NEW_ARRAY(b->arena, int, table->physical.count);
    for (int i = 0; i < table->physical.count; i++)
        sources[i] = names.count ? NOT_FOUND : i;
    for (int i = 0; i < names.count; i++) {
        int column = resolve_name(b, NAMES_OF(table->physical), names.items[i], "physical column");
        if (column == NOT_FOUND)
            return NULL;
        if (sources[column] != NOT_FOUND) {
            report_error(b->d, names.items[i].span, "column %s is named twice",
                         names.items[i].text);
            return NULL;
        }
        sources[column] = i;
    }
    return sources;
}

static Plan *plan_insert(Binder *b, Plan *query, const Table *table, WordList names,
                         AstOptionList hints, Span span)
{
    int errors = b->d->errors;
    const int *sources = assign_columns(b, table, names);
    int wanted = names.count ? names.count : table->physical.count;
    if (!sources)
        return NULL;
    if (query->columns.count != wanted) {
        report_error(b->d, span, "this INSERT fills %d column%s of %s, but its query gives %d",
                     wanted, wanted == 1 ? "" : "s", table->name, query->columns.count);
        return NULL;
    }
    Plan *project = plan_over(b, PLAN_PROJECT, query, span);
    for (int i = 0; i < table->physical.count; i++) {
        Column column = table->physical.items[i];
        const char *target =
            arena_printf(b->arena, "column %s of table %s", column.name, table->name);
        if (sources[i] == NOT_FOUND && !column.type.nullable)
            report_error(b->d, span, "%s is NOT NULL, so it cannot be left out", target);
        const Expr *value = sources[i] == NOT_FOUND
                                ? expr_null(b->arena, type_of_kind(WEIR_NULL), span)
                                : column_as_written(b, query, sources[i]);
        project_expr(b, project, column.name, typed_assignment(b->d, value, column.type, target));
        project->columns.items[i] = column;
    }
    return failed_since(b, errors) ? NULL : plan_sink(b, project, table, hints, span);
}

Plan *bind_insert(Binder *b, const AstStatement *insert)
{
    Span span = insert->path.items[insert->path.count - 1].span;
    if (insert->overwrite) {
        refuse_unsupported(b, span, "INSERT OVERWRITE");
        return NULL;
    }
    const Table *table = resolve_table(b, insert->path);
    Plan *query = bind_query(b, insert->query);
    return table && query ? plan_insert(b, query, table, insert->columns, insert->hints, span)
                          : NULL;
}

/* ---- CREATE TABLE AS ---- */

Plan *bind_create_as(Binder *b, const AstStatement *create, Word name, const Table **table)
{
    AstTable definition = *create->table;
    if (definition.columns.count) {
        refuse_unsupported(b, definition.columns.items[0].name.span, "columns in CREATE TABLE AS");
        report_help(b->d, "declare the table, and then fill it with INSERT INTO");
        return NULL;
    }
    Plan *query = bind_query(b, create->query);
    if (!query)
        return NULL;
    ColumnList columns = distinct_columns(b, query);
    FOR_EACH (column, columns) {
        AstType *type = NEW(b->arena, AstType, .inferred = &column->type);
        PUSH(b->arena, definition.columns, (AstColumn){{column->name, name.span}, .type = type});
    }
    *table = declare_table(b, name, &definition);
    if (!*table)
        return NULL;
    return plan_insert(b, query, *table, (WordList){0}, (AstOptionList){0}, name.span);
}
