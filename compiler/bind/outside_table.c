/* DEFINE and MEASURES read only the rows being matched. A script that reaches for another table
 * there is shown the ASOF JOIN that brings that table's columns to those rows. */
#include "compiler/bind/match.h"

/* Its event time, or else its first timestamp, or else a name to be filled in. */
static const char *time_name(ColumnList columns)
{
    FOR_EACH (column, columns)
        if (column->time == TIME_EVENT)
            return column->name;
    FOR_EACH (column, columns)
        if (type_is_timestamp(column->type))
            return column->name;
    return "<time>";
}

/* Empty if the table is not known, or cannot be read. */
static ColumnList columns_of_table(const Scope *scope, WordList path)
{
    Binder *b = scope->b;
    if (!path.count || !names_table(scope, path.items[path.count - 1].text))
        return (ColumnList){0};
    Plan *plan = bind_from(b, &(AstFrom){FROM_TABLE, path.items[0].span, .path = path}).plan;
    return plan ? plan->columns : (ColumnList){0};
}

static const char *join_to_write(const Scope *scope, WordList path)
{
    Binder *b = scope->b;
    const Match *match = scope->match->match;
    const char *left = scope->qualifier ? scope->qualifier : "<input>";
    const char *right = path.count ? path.items[path.count - 1].text : "<table>";
    ColumnList columns = columns_of_table(scope, path);
    const char *alias = strcmp(left, right) ? right : "other";

    Buffer join = {.arena = b->arena};
    buffer_printf(&join, "%s ASOF LEFT JOIN %s%s ON ", left, right,
                  alias == right ? "" : " AS other");
    FOR_EACH (key, match->partition) {
        if (*key >= scope->columns.count)
            continue;
        const char *name = scope->columns.items[*key].name;
        bool has_it = match_name(b, NAMES_OF(columns), name).index != NOT_FOUND;
        buffer_printf(&join, "%s.%s = %s.%s AND ", left, name, alias, has_it ? name : "<key>");
    }
    const char *time = match->time_column == NOT_FOUND
                           ? time_name(scope->columns)
                           : scope->match->below->columns.items[match->time_column].name;
    buffer_printf(&join, "%s.%s >= %s.%s", left, time, alias, time_name(columns));
    return buffer_text(&join);
}

static void suggest_join(Binder *b, const char *join)
{
    report_help(b->d,
                "first give each row the other table's latest, and match on a view that selects "
                "from %s",
                join);
}

void refuse_outside_table(const Scope *scope, WordList path)
{
    Word name = path.items[path.count - 1];
    const char *join = join_to_write(scope, path);
    report_error(scope->b->d, name.span,
                 "%s reads only the rows being matched, so it cannot name table %s", scope->clause,
                 name.text);
    suggest_join(scope->b, join);
}

void refuse_match_subquery(const Scope *scope, const AstExpr *subquery)
{
    const AstQuery *query = subquery->query;
    while (query->body)
        query = query->body;
    const AstFrom *from = query->kind == QUERY_SELECT ? query->select.from : NULL;
    const char *join =
        join_to_write(scope, from && from->kind == FROM_TABLE ? from->path : (WordList){0});
    report_error(scope->b->d, subquery->span,
                 "%s reads only the rows being matched, so it cannot hold a subquery",
                 scope->clause);
    suggest_join(scope->b, join);
}
