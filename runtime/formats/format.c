#include "runtime/formats/format.h"

const char *const rt_format_names[] = {
    "csv",          "json",     "avro",    "avro-confluent",          "debezium-json", "canal-json",
    "maxwell-json", "ogg-json", "parquet", "debezium-avro-confluent", "orc",           "protobuf",
    "raw",          NULL,
};

const RtFormat *rt_format_named(const RtFormat *const *formats, const char *name)
{
    for (size_t i = 0; name && formats[i]; i++)
        if (strcmp(formats[i]->name, name) == 0)
            return formats[i];
    return NULL;
}

const RtFormat *rt_format_among(const RtFormat *const *formats, const weir_table *table)
{
    const char *name = rt_option_text(table, "format");
    return rt_format_named(formats, name ? name : rt_option_text(table, "value.format"));
}

bool rt_names_known_format(const weir_table *table)
{
    const char *name = rt_option_text(table, "format");
    return name && rt_is_listed(rt_format_names, name);
}

bool rt_format_check(const RtFormat *format, const weir_table *table, RtOptionProblem *problem)
{
    if (format && format->decoder)
        return format->check(table, problem);
    int option = rt_option_find(table, "format");
    if (option < 0) {
        rt_refuse_table(problem, "the table has no 'format' option");
        return rt_problem_help(problem, "add 'format' = 'csv'");
    }
    const char *name = table->options[option].value;
    if (format)
        return rt_refuse_value(problem, option, "the format '%s' is for Kafka's messages", name);
    if (strstr(name, "avro-confluent") && rt_names_known_format(table))
        return rt_refuse_value(
            problem, option, "weir was built without libcurl and OpenSSL, which '%s' needs", name);
    if (rt_names_known_format(table))
        return rt_refuse_value(problem, option, "weir does not support the format '%s' yet", name);
    rt_refuse_value(problem, option, "unknown format '%s'", name);
    problem->choices = rt_format_names;
    return false;
}

bool rt_format_check_keys(const RtFormat *format, const weir_table *table, RtOptionProblem *problem)
{
    static const char *const known[] = {"format", NULL};
    return rt_option_check_keys(table, &(RtOptionKeys){"", format->option_prefix, known}, problem);
}
