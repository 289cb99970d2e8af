#include "runtime/connectors/jdbc/settings.h"

#include "runtime/connectors/connector.h"
#include "runtime/connectors/jdbc/sql.h"

enum { USUAL_PATIENCE = 60000, USUAL_RETRIES = 3 };

#define RANGE_KEYS                                                               \
    "scan.partition.column", "scan.partition.num", "scan.partition.lower-bound", \
        "scan.partition.upper-bound"

bool rt_jdbc_check_keys(const weir_table *table, RtOptionProblem *problem)
{
    static const char *const known[] = {"connector",
                                        "url",
                                        "table-name",
                                        "username",
                                        "password",
                                        "driver",
                                        "compatible-mode",
                                        "connection.max-retry-timeout",
                                        "filter.handling.policy",
                                        RANGE_KEYS,
                                        "scan.fetch-size",
                                        "scan.auto-commit",
                                        "scan.parallelism",
                                        "lookup.max-retries",
                                        "sink.buffer-flush.max-rows",
                                        "sink.buffer-flush.interval",
                                        "sink.max-retries",
                                        "sink.parallelism",
                                        NULL};
    for (int option = 0; option < (int)table->option_count; option++) {
        const char *key = table->options[option].key;
        if (rt_is_listed(known, key) || rt_is_lookup_cache_option(key))
            continue;
        rt_refuse_key(problem, option, "unknown option '%s'", key);
        problem->choices = known;
        return false;
    }
    return true;
}

static bool require(const weir_table *table, const char *key, RtOptionProblem *problem)
{
    return rt_option_text(table, key) ||
           rt_refuse_table(problem, "a jdbc table needs the option '%s'", key);
}

/* Flink's partitions together are the rows between the bounds, and one query reads those. */
static bool read_range(const weir_table *table, RtJdbcSettings *settings, RtOptionProblem *problem)
{
    static const char *const keys[] = {RANGE_KEYS};
    enum { COLUMN, COUNT, LEAST, MOST, KEYS };
    int given = 0;
    for (int i = 0; i < KEYS; i++)
        given += rt_option_text(table, keys[i]) != NULL;
    for (int i = 0; given && i < KEYS; i++)
        if (!rt_option_text(table, keys[i]))
            return rt_refuse_table(problem, "the other 'scan.partition' options need '%s' too",
                                   keys[i]);
    settings->range_column = rt_option_text(table, keys[COLUMN]);
    return rt_option_integer(table, keys[COUNT], 1, INT32_MAX, &(int64_t){0}, problem) &&
           rt_option_integer(table, keys[LEAST], INT64_MIN, INT64_MAX, &settings->least, problem) &&
           rt_option_integer(table, keys[MOST], settings->least, INT64_MAX, &settings->most,
                             problem);
}

/* No row waits for a buffer to fill, and every scan streams, so these have nothing to set. */
static bool check_tuning(const weir_table *table, RtOptionProblem *problem)
{
    int64_t number = 0;
    return rt_option_integer(table, "sink.buffer-flush.max-rows", 0, INT32_MAX, &number, problem) &&
           rt_option_duration(table, "sink.buffer-flush.interval", &number, problem) &&
           rt_option_integer(table, "scan.fetch-size", INT32_MIN, INT32_MAX, &number, problem) &&
           rt_option_boolean(table, "scan.auto-commit", &(bool){false}, problem);
}

bool rt_jdbc_read_settings(RtArena *arena, const weir_table *table, RtJdbcSettings *settings,
                           RtOptionProblem *problem)
{
    *settings = (RtJdbcSettings){.table_name = rt_option_text(table, "table-name"),
                                 .patience = USUAL_PATIENCE,
                                 .sink_retries = USUAL_RETRIES,
                                 .lookup_retries = USUAL_RETRIES};
    if (!require(table, "url", problem) || !require(table, "table-name", problem) ||
        !rt_jdbc_read_url(arena, table, &settings->url, problem))
        return false;
    if (!rt_sql_is_table_name(settings->table_name))
        return rt_refuse_value(problem, rt_option_find(table, "table-name"),
                               "'table-name' must be a name, such as orders or sales.\"Orders\"");
    if (rt_option_text(table, "username"))
        settings->url.user = rt_option_text(table, "username");
    if (rt_option_text(table, "password"))
        settings->url.password = rt_option_text(table, "password");
    return rt_option_duration(table, "connection.max-retry-timeout", &settings->patience,
                              problem) &&
           rt_option_integer(table, "sink.max-retries", 0, INT32_MAX, &settings->sink_retries,
                             problem) &&
           rt_option_integer(table, "lookup.max-retries", 0, INT32_MAX, &settings->lookup_retries,
                             problem) &&
           read_range(table, settings, problem) && check_tuning(table, problem);
}
