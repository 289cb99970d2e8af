#include "runtime/connectors/sink_options.h"

#include "runtime/connectors/filesystem.h"

#define ROLLING "sink.rolling-policy."
#define COMMIT "sink.partition-commit."

enum { SECOND = 1000, MINUTE = 60 * SECOND };

static bool read_rolling(const weir_table *table, RtSinkOptions *options, RtOptionProblem *problem)
{
    if (!rt_option_size(table, ROLLING "file-size", &options->file_size, problem))
        return false;
    if (!options->file_size)
        return rt_refuse_value(problem, rt_option_find(table, ROLLING "file-size"),
                               "a part's size must be above 0");
    return rt_option_duration(table, ROLLING "rollover-interval", &options->rollover_interval,
                              problem) &&
           rt_option_duration(table, ROLLING "inactivity-interval", &options->inactivity_interval,
                              problem) &&
           rt_option_duration(table, ROLLING "check-interval", &options->check_interval, problem);
}

static bool check_only(const weir_table *table, const char *key, const char *value,
                       RtOptionProblem *problem)
{
    const char *given = rt_option_text(table, key);
    return !given || strcmp(given, value) == 0 ||
           rt_refuse_value(problem, rt_option_find(table, key),
                           "weir does not support any '%s' but '%s' yet", key, value);
}

static bool is_hidden_name(const char *name)
{
    return (name[0] == '_' || (name[0] == '.' && name[strspn(name, ".")])) && !strchr(name, '/') &&
           strlen(name) <= NAME_MAX;
}

static bool read_commit(const weir_table *table, RtSinkOptions *options, RtOptionProblem *problem)
{
    const char *name = rt_option_text(table, COMMIT "success-file.name");
    if (name && !is_hidden_name(name))
        return rt_refuse_value(problem, rt_option_find(table, COMMIT "success-file.name"),
                               "a success file needs a plain name that begins with _ or a dot, "
                               "or readers would take it for a part");
    if (rt_option_text(table, COMMIT "policy.kind"))
        options->success_file = name ? name : "_SUCCESS";
    return check_only(table, COMMIT "policy.kind", "success-file", problem) &&
           check_only(table, COMMIT "trigger", "process-time", problem) &&
           rt_option_duration(table, COMMIT "delay", &options->commit_delay, problem);
}

static bool check_default_partition(const weir_table *table, RtOptionProblem *problem)
{
    return *rt_default_partition(table) ||
           rt_refuse_value(problem, rt_option_find(table, RT_DEFAULT_PARTITION_OPTION),
                           "'" RT_DEFAULT_PARTITION_OPTION "' is empty");
}

bool rt_sink_read_options(const weir_table *table, RtSinkOptions *options, RtOptionProblem *problem)
{
    *options = (RtSinkOptions){.file_size = 128 << 20,
                               .rollover_interval = INT64_C(30) * MINUTE,
                               .inactivity_interval = INT64_C(30) * MINUTE,
                               .check_interval = SECOND};
    return read_rolling(table, options, problem) && read_commit(table, options, problem) &&
           check_default_partition(table, problem);
}
