/* Reads a filesystem table: one file or pipe as it is, or a merge of the files that it has when the
 * source is opened. A table that is watched is then listed again and again, and each time that
 * there are new files, those are merged. */
#include <stdlib.h>

#include "runtime/connectors/event_times.h"
#include "runtime/connectors/file_list.h"
#include "runtime/connectors/file_split.h"
#include "runtime/connectors/filesystem.h"
#include "runtime/connectors/merge.h"
#include "runtime/connectors/monitor.h"
#include "runtime/connectors/quiet_options.h"
#include "runtime/connectors/stored.h"

typedef struct {
    RtSource base;
    const weir_table *table;
    RtFileTable shared;
    weir_field *fields; /* room for both of its tables' */
    RtFileList list;
    RtSource *rows; /* a split or a merge */
    RtMonitor monitor;
} FileSource;

/* ---- Listing ---- */

static RtSource *open_split(void *user, uint32_t split, bool is_glance)
{
    FileSource *source = user;
    return rt_file_split_open(&source->shared, source->list.files[split].path, is_glance);
}

static void choose_columns(FileSource *source, bool with_time)
{
    const weir_table *table = source->table;
    rt_file_table_drop_spare(&source->shared);
    source->shared.table = rt_table_with_time(table, with_time, source->fields);
    source->shared.stored =
        rt_stored_table(&source->shared.table, source->fields + table->field_count);
}

/* Changes are never merged by time: a retraction has the time of the row that it takes back. */
static bool merge_files(FileSource *source)
{
    RtFileList *list = &source->list;
    rt_file_list_free(list);
    if (!rt_file_list(list, source->shared.io, source->table) ||
        (source->monitor.interval && !rt_monitor_sift(&source->monitor, list)))
        return false;
    for (size_t i = 0; i < list->count; i++) {
        if (!rt_late_file_check(&source->shared.late, list->files[i].path))
            return false;
        source->base.bytes_total += source->monitor.interval ? 0 : list->files[i].size;
    }
    bool by_time = source->table->timing && !source->table->updating && list->count > 1;
    choose_columns(source, by_time);
    source->rows = rt_merge_open(source->shared.io, source->table,
                                 (RtSplits){(uint32_t)list->count, by_time, open_split, source});
    return source->rows;
}

/* ---- The source ---- */

static bool next(RtSource *base, weir_batch *batch)
{
    FileSource *source = (FileSource *)base;
    RtSource *rows = source->rows;
    if (!rows->kind->next(rows, batch))
        return false;
    if (batch->rows)
        return true;
    base->ended = rows->ended && !source->monitor.interval;
    base->descriptor = rows->ended ? source->monitor.alarm : rows->descriptor;
    base->bytes_done = source->shared.bytes_done;
    return rt_late_file_flush(&source->shared.late);
}

static bool read_more(RtSource *base)
{
    FileSource *source = (FileSource *)base;
    if (!source->rows->ended)
        return source->rows->kind->read(source->rows);
    source->rows->kind->close(source->rows);
    source->rows = NULL;
    return merge_files(source);
}

static RtRowOrigin origin(RtSource *base, size_t row)
{
    RtSource *rows = ((FileSource *)base)->rows;
    return rows->kind->origin(rows, row);
}

static bool keep_late_row(RtSource *base, size_t row)
{
    RtSource *rows = ((FileSource *)base)->rows;
    return rows->kind->keep_late_row(rows, row);
}

static void close_source(RtSource *base)
{
    FileSource *source = (FileSource *)base;
    if (source->rows)
        source->rows->kind->close(source->rows);
    rt_monitor_close(&source->monitor);
    rt_file_table_drop_spare(&source->shared);
    rt_late_file_close(&source->shared.late);
    rt_file_list_free(&source->list);
    free(source->fields);
    free(source);
}

/* ---- Opening ---- */

static bool check_pattern(const weir_table *table, RtOptionProblem *problem)
{
    int option = rt_option_find(table, RT_PATTERN_OPTION);

    if (option < 0)
        return true;
    if (!rt_path_filters[0])
        return rt_refuse_key(problem, option, "the script was compiled without the option '%s'",
                             RT_PATTERN_OPTION);
    return rt_path_filters[0]->check(table, option, problem);
}

bool rt_file_source_check(const weir_table *table, RtOptionProblem *problem)
{
    int monitor = rt_option_find(table, RT_MONITOR_OPTION);
    int listing = monitor >= 0 ? monitor : rt_option_find(table, RT_PATTERN_OPTION);
    int64_t interval = 1;
    if (listing >= 0 && rt_table_reads_standard_input(table))
        return rt_refuse_key(problem, listing, "'%s' is for files, and '-' is standard input",
                             table->options[listing].key);
    return check_pattern(table, problem) &&
           rt_read_quiet_options(table, &(RtQuietOptions){0}, problem) &&
           rt_option_duration(table, RT_MONITOR_OPTION, &interval, problem) &&
           (interval || rt_refuse_value(problem, monitor, "the interval must be more than 0"));
}

static bool start_one(FileSource *source, const char *path)
{
    choose_columns(source, false);
    source->rows = rt_file_split_open(&source->shared, path, false);
    if (!source->rows)
        return false;
    source->base.live = source->rows->live;
    source->base.bytes_total = source->rows->bytes_total;
    return true;
}

static bool start(FileSource *source)
{
    const weir_table *table = source->table;
    RtIo *io = source->shared.io;
    const char *path = rt_local_path(table, "path"), *late_path = source->base.late_rows_path;
    source->fields = rt_io_allocate(io, 2 * sizeof *source->fields * table->field_count);
    int64_t interval = 0;
    rt_option_duration(table, RT_MONITOR_OPTION, &interval, &(RtOptionProblem){0});
    source->base.live = interval;
    if (!source->fields || (interval && !rt_monitor_open(&source->monitor, io, interval)) ||
        (late_path && !rt_late_file_open(&source->shared.late, io, late_path, path)))
        return false;
    bool is_listed =
        interval || rt_option_text(table, RT_PATTERN_OPTION) || rt_path_names_many(path);
    return is_listed ? merge_files(source) : start_one(source, path);
}

RtSource *rt_file_source_open(RtIo *io, const weir_table *table)
{
    static const RtSourceKind kind = {next, read_more, origin, keep_late_row, close_source};
    FileSource *source = rt_io_allocate(io, sizeof *source);
    if (!source)
        return NULL;
    *source = (FileSource){
        .base = {.kind = &kind,
                 .late_rows_path =
                     io->is_dry_run ? NULL : rt_local_path(table, RT_LATE_ROWS_OPTION)},
        .table = table,
        .shared.io = io,
    };
    if (start(source))
        return &source->base;
    close_source(&source->base);
    return NULL;
}
