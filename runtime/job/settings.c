#include "runtime/job/settings.h"

#include "runtime/connectors/filesystem.h"

/* Flink has renamed most of them. */
static const char *last_of(const weir_table *given, const char *const *keys)
{
    const char *last = keys[0];
    for (; *keys; keys++)
        last = rt_option_find(given, *keys) > rt_option_find(given, last) ? *keys : last;
    return last;
}

#define ANY_OF(given, ...) last_of(given, (const char *const[]){__VA_ARGS__, NULL})

static bool read_path(const weir_table *given, const char *key, const char **path,
                      RtOptionProblem *problem)
{
    *path = rt_local_path(given, key);
    if (!*path)
        return true;
    int option = rt_option_find(given, key), scheme = (int)strcspn(*path, ":/");
    if (!**path)
        return rt_refuse_value(problem, option, "'%s' is empty", key);
    if (strncmp(*path + scheme, "://", strlen("://")) != 0)
        return true;
    rt_refuse_value(problem, option, "weir keeps state only in local folders, and not at %.*s://",
                    scheme, *path);
    return rt_problem_help(problem, "give a path or file:///; remote storage is for weir's code "
                                    "when Flink is its host");
}

bool rt_read_job_settings(const weir_table *given, RtJobSettings *settings,
                          RtOptionProblem *problem)
{
    *settings = (RtJobSettings){0};
    return rt_option_duration(given, "execution.checkpointing.interval", &settings->interval,
                              problem) &&
           rt_option_duration(given, "execution.checkpointing.min-pause", &settings->least_pause,
                              problem) &&
           read_path(given, ANY_OF(given, "execution.checkpointing.dir", "state.checkpoints.dir"),
                     &settings->checkpoint_folder, problem) &&
           read_path(given,
                     ANY_OF(given, "execution.checkpointing.savepoint-dir", "state.savepoints.dir"),
                     &settings->savepoint_folder, problem) &&
           read_path(given,
                     ANY_OF(given, "execution.state-recovery.path", "execution.savepoint.path"),
                     &settings->from, problem) &&
           rt_option_boolean(given,
                             ANY_OF(given, "execution.state-recovery.ignore-unclaimed-state",
                                    "execution.savepoint.ignore-unclaimed-state"),
                             &settings->may_lose_state, problem);
}
