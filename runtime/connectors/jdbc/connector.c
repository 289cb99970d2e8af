/* The jdbc connector: a table of MySQL, MariaDB, PostgreSQL or SQLite, under Flink's options. */
#include "runtime/connectors/connector.h"

#include "runtime/connectors/jdbc/cells.h"
#include "runtime/connectors/jdbc/parts.h"
#include "runtime/connectors/jdbc/settings.h"

static bool check_types(const weir_table *table, const RtJdbcDriver *driver,
                        RtOptionProblem *problem)
{
    for (uint32_t i = 0; i < table->field_count; i++) {
        const weir_field *field = &table->fields[i];
        char type[RT_SPELLING_MAX];
        if (!rt_cell_has_type(driver, &field->type))
            return rt_refuse_table(problem, "column %s is %s, for which %s has no type",
                                   field->name, rt_spell_type(&field->type, type), driver->name);
    }
    return true;
}

static bool check(const weir_table *table, RtTableUse use, RtOptionProblem *problem)
{
    if (!rt_jdbc_check_keys(table, problem))
        return false;
    if (use == RT_TABLE_DECLARED)
        return true;
    RtMemory memory = {0};
    RtArena arena = {.memory = &memory};
    RtJdbcSettings settings;
    bool is_valid = rt_jdbc_read_settings(&arena, table, &settings, problem) &&
                    check_types(table, settings.url.driver, problem);
    rt_arena_free(&arena);
    return is_valid;
}

static bool is_bounded(const weir_table *table)
{
    (void)table;
    return true;
}

static bool holds_upserts(RtTableUse use)
{
    return use == RT_TABLE_WRITTEN;
}

static RtGuarantee guarantee(const weir_table *table)
{
    return table->is_upsert ? RT_CONVERGES : RT_GIVES_REPEATS;
}

const RtConnector rt_jdbc_connector = {
    .name = "jdbc",
    .has_server = true,
    .check = check,
    .open_source = rt_jdbc_source_open,
    .open_sink = rt_jdbc_sink_open,
    .is_bounded = is_bounded,
    .holds_upserts = holds_upserts,
    .open_lookup = rt_jdbc_lookup_open,
    .guarantee = guarantee,
};
