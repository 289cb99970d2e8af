/* METADATA columns. A scan has them after its physical columns, in the types that its connector
 * gives, and a projection casts them to those that were declared. */
#include "compiler/bind/binder.h"

#include "runtime/connectors/connector.h"

static Word key_of(const AstColumn *column)
{
    return column->metadata.key.text ? column->metadata.key : column->name;
}

static const weir_field *find_key(Binder *b, const weir_table *table, const AstColumn *column)
{
    const RtConnector *connector = rt_connector_of(table);
    Word key = key_of(column);
    if (!connector || !connector->metadata) {
        report_error(b->d, column->metadata.span, "table %s has no connector that gives metadata",
                     table->name);
        return NULL;
    }
    Names keys = {(const void *)&connector->metadata->name, 0, sizeof *connector->metadata};
    for (; connector->metadata[keys.count].name; keys.count++)
        if (strcmp(connector->metadata[keys.count].name, key.text) == 0)
            return &connector->metadata[keys.count];
    report_error(b->d, key.span, "the connector '%s' has no metadata '%s'", connector->name,
                 key.text);
    suggest_name(b, keys, key.text);
    return NULL;
}

Plan *plan_metadata(Binder *b, const Table *table, Plan *scan)
{
    if (!table->metadata.count)
        return scan;
    int errors = b->d->errors, index = table->physical.count;
    weir_field *fields = NEW_ARRAY(b->arena, weir_field, scan->columns.count);
    memcpy(fields, scan->table.fields, (size_t)index * sizeof *fields);
    Plan *project = plan_over(b, PLAN_PROJECT, scan, scan->span);
    for (int i = 0; i < index; i++)
        project_column(b, project, i, scan->span);
    FOR_EACH (written, table->definition.columns) {
        if (!is_metadata(written))
            continue;
        const weir_field *key = find_key(b, &scan->table, written);
        if (!key)
            return NULL;
        Column declared = scan->columns.items[index];
        Span span = written->name.span;
        scan->columns.items[index].type = key->type;
        fields[index] = (weir_field){declared.name, key->type, .metadata = key->name};
        const Expr *given = expr_column(b->arena, index, key->type, span);
        project_expr(b, project, declared.name,
                     typed_cast(b->d, given, declared.type, false, span));
        project->columns.items[index++] = declared;
    }
    scan->table.fields = fields;
    scan->table.field_count = (uint32_t)index;
    return failed_since(b, errors) ? NULL : project;
}

bool check_metadata_is_virtual(Binder *b, const Table *table)
{
    FOR_EACH (column, table->definition.columns) {
        if (!is_metadata(column) || column->metadata.is_virtual)
            continue;
        report_error(b->d, column->metadata.span, "the metadata '%s' cannot be written",
                     key_of(column).text);
        report_help(b->d, "add VIRTUAL after it, so that an INSERT leaves column %s out",
                    column->name.text);
        return false;
    }
    return true;
}
