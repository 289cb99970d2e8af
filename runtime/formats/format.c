#include "runtime/formats/format.h"

/* Flink's, built or not. */
static const char *const names[] = {
    "csv",          "json",     "avro",    "avro-confluent",          "debezium-json", "canal-json",
    "maxwell-json", "ogg-json", "parquet", "debezium-avro-confluent", "orc",           "protobuf",
    "raw",          NULL,
};

const RtFormat *rt_format_of(const weir_table *table)
{
    const char *name = rt_option_text(table, "format");
    for (size_t i = 0; name && rt_formats[i]; i++)
        if (strcmp(rt_formats[i]->name, name) == 0)
            return rt_formats[i];
    return NULL;
}

bool rt_format_comes_later(const weir_table *table)
{
    const char *name = rt_option_text(table, "format");
    return name && !rt_format_of(table) && rt_is_listed(names, name);
}

bool rt_format_check(const weir_table *table, RtOptionProblem *problem)
{
    const RtFormat *format = rt_format_of(table);
    if (format)
        return format->check(table, problem);
    int option = rt_option_find(table, "format");
    if (option < 0) {
        rt_refuse_table(problem, "the table has no 'format' option");
        return rt_problem_help(problem, "add 'format' = 'csv'");
    }
    const char *name = table->options[option].value;
    if (rt_format_comes_later(table))
        return rt_refuse_value(problem, option, "weir does not support the format '%s' yet", name);
    rt_refuse_value(problem, option, "unknown format '%s'", name);
    problem->choices = names;
    return false;
}
