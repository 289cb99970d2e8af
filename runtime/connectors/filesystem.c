#include "runtime/connectors/filesystem.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/connectors/quiet_options.h"
#include "runtime/connectors/sink_options.h"
#include "runtime/connectors/stored.h"
#include "runtime/formats/format.h"

static const char *const known_keys[] = {
    "connector",
    "path",
    "format",
    RT_LATE_ROWS_OPTION,
    RT_MONITOR_OPTION,
    RT_PATTERN_OPTION,
    RT_IDLE_OPTION,
    RT_FOLLOW_CLOCK_OPTION,
    RT_DEFAULT_PARTITION_OPTION,
    RT_SINK_KEYS,
    "sink.parallelism",
    "source.report-statistics", /* these two only tune a cluster */
    NULL,
};

static const char *const later_keys[] = {
    "scan.watermark.",
    "partition.time-extractor.",
    "sink.partition-commit.policy.class",
    "sink.partition-commit.watermark-time-zone",
    "auto-compaction",
    "compaction.",
    NULL,
};

const char *rt_default_partition(const weir_table *table)
{
    const char *name = rt_option_text(table, RT_DEFAULT_PARTITION_OPTION);
    return name ? name : "__DEFAULT_PARTITION__";
}

static bool check_format(const RtFormat *format, const weir_table *table, RtTableUse use,
                         RtOptionProblem *problem)
{
    weir_field *fields = calloc(table->field_count + 1, sizeof *fields);
    if (!fields)
        return rt_refuse_table(problem, "out of memory");
    weir_table stored = rt_stored_table(table, fields);
    bool fits = stored.field_count || !table->partition_key_count
                    ? rt_format_check(format, &stored, problem)
                    : rt_refuse_table(problem, "the table needs a column that is no partition's");
    if (fits && use != RT_TABLE_DECLARED && format && format->check_use)
        fits = format->check_use(&stored, use == RT_TABLE_WRITTEN, problem);
    free(fields);
    return fits;
}

static bool check_path(const weir_table *table, const char *key, bool written,
                       RtOptionProblem *problem)
{
    const char *path = rt_local_path(table, key);
    int option = rt_option_find(table, key);
    if (!path)
        return true;
    if (!*path)
        return rt_refuse_value(problem, option, "'%s' is empty", key);
    if (written && strcmp(path, "-") == 0)
        return rt_refuse_value(problem, option, "'-' is standard input, which cannot be written");
    int scheme = (int)strcspn(path, ":/");
    if (strncmp(path + scheme, "://", strlen("://")) != 0)
        return true;
    if (strncmp(path, "file:", strlen("file:")) == 0)
        return rt_refuse_value(problem, option,
                               "a file URL has three slashes: file:///folder/name");
    return rt_refuse_value(problem, option, "weir does not support %.*s:// paths yet", scheme,
                           path);
}

static bool check(const weir_table *table, RtTableUse use, RtOptionProblem *problem)
{
    const RtFormat *format = rt_format_named(rt_formats, rt_option_text(table, "format"));
    /* Without a format there is no telling its keys from misspelt ones. */
    RtOptionKeys keys = {"", format ? format->option_prefix : NULL, known_keys, later_keys};
    bool has_format = rt_option_text(table, "format");
    if (use == RT_TABLE_DECLARED && (!has_format || (!format && rt_names_known_format(table))))
        return true;
    if (!check_format(format, table, use, problem))
        return false;
    if (!rt_option_check_keys(table, &keys, problem)) {
        problem->rare_choices = problem->choices && format ? format->option_keys : NULL;
        return false;
    }
    if (use == RT_TABLE_DECLARED)
        return true;
    if (!rt_option_text(table, "path")) {
        rt_refuse_table(problem, "the table has no 'path' option");
        return rt_problem_help(problem, "add 'path' = 'FILE OR FOLDER'");
    }
    if (use == RT_TABLE_WRITTEN && !rt_sink_read_options(table, &(RtSinkOptions){0}, problem))
        return false;
    if (format && format->is_binary && rt_option_text(table, RT_LATE_ROWS_OPTION))
        return rt_refuse_key(problem, rt_option_find(table, RT_LATE_ROWS_OPTION),
                             "weir does not support keeping late rows of the format '%s' yet",
                             format->name);
    return check_path(table, "path", use == RT_TABLE_WRITTEN, problem) &&
           check_path(table, RT_LATE_ROWS_OPTION, true, problem) &&
           (use != RT_TABLE_READ || rt_file_source_check(table, problem));
}

static bool is_bounded(const weir_table *table)
{
    return !rt_option_text(table, RT_MONITOR_OPTION);
}

static bool reads_standard_input(const weir_table *table)
{
    return strcmp(rt_local_path(table, "path"), "-") == 0;
}

static bool find_pipe(const weir_table *table, struct stat *status)
{
    int failed = reads_standard_input(table) ? fstat(STDIN_FILENO, status)
                                             : stat(rt_local_path(table, "path"), status);
    return !failed && S_ISFIFO(status->st_mode);
}

static bool share_a_pipe(const weir_table *a, const weir_table *b)
{
    struct stat x, y;
    return find_pipe(a, &x) && find_pipe(b, &y) && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

const RtConnector rt_filesystem_connector = {
    .name = "filesystem",
    .metadata = rt_file_metadata,
    .is_bounded = is_bounded,
    .check = check,
    .open_source = rt_file_source_open,
    .open_sink = rt_file_sink_open,
    .settle = rt_file_sink_settle,
    .estimate_rows = rt_file_estimate_rows,
    .reads_standard_input = reads_standard_input,
    .share_a_pipe = share_a_pipe,
    .guarantee = rt_always_exact,
};
