/* weir_push_bytes and weir_end_bytes: an input that is fed through its format's decoder. */
#include <inttypes.h>

#include "runtime/core/query.h"
#include "runtime/formats/format.h"

enum { PIECE_BYTES = 64 << 10 }; /* so that they are still in the cache when they are decoded */

typedef struct {
    RtAdapter adapter;
    const weir_options *options;
    uint32_t input;
    const RtDecoderKind *kind;
    void *decoder;
    size_t rows; /* that this stream has given */
} Stream;

/* Puts the line before the message of a failure that one of the batch's rows caused. */
static weir_status name_line(weir_query *query, Stream *stream, weir_status status)
{
    if (query->failed_row < 0)
        return status;
    char message[RT_MESSAGE_MAX];
    memcpy(message, query->message, sizeof message);
    uint64_t line = stream->kind->row_line(stream->decoder, query->failed_row - stream->rows);
    return rt_fail(&query->entry, status, "line %" PRIu64 ": %s", line, message);
}

static weir_status feed_decoded_rows(weir_query *query, Stream *stream)
{
    weir_batch batch = {0};
    RtRemark failure;
    while (stream->kind->next(stream->decoder, &batch, &failure)) {
        if (!batch.rows)
            return WEIR_OK;
        weir_status status = rt_feed(query, stream->input, &batch, stream->rows);
        if (status)
            return name_line(query, stream, status);
        stream->rows += batch.rows;
    }
    weir_status status = rt_flush(query); /* the results before a bad row stand */
    return status ? status
                  : rt_fail(&query->entry, failure.status, "line %" PRIu64 ": %s", failure.line,
                            failure.message);
}

static void pass_on_remark(void *user, const RtRemark *remark)
{
    const Stream *stream = user;
    const weir_options *options = stream->options;
    options->on_warning(options->user, stream->input, remark->line, remark->message);
}

static weir_status end_stream(weir_query *query, RtAdapter *adapter)
{
    Stream *stream = (Stream *)adapter;
    if (!stream->adapter.holds_input)
        return WEIR_OK;
    stream->kind->fill(stream->decoder, 0);
    weir_status status = feed_decoded_rows(query, stream);
    if (query->options.on_warning)
        stream->kind->report(stream->decoder, pass_on_remark, stream);
    stream->kind->reset(stream->decoder);
    stream->rows = 0;
    stream->adapter.holds_input = false;
    return status;
}

static void close_stream(weir_query *query, RtAdapter *adapter)
{
    Stream *stream = (Stream *)adapter;
    if (stream->decoder)
        stream->kind->close(stream->decoder);
    rt_free(&query->memory, stream, sizeof *stream);
}

/* A program links only the formats that its queries name, and CSV. */
static const RtFormat *find_format(const weir_program *program, const weir_table *table)
{
    static const RtFormat *const always[] = {&rt_csv_format, NULL};
    const RtFormat *format = rt_format_among(program->formats, table);
    return format ? format : rt_format_among(always, table);
}

/* The library reads no environment. */
static bool check_variables(const RtFormat *format, const weir_table *table, uint32_t compiled,
                            RtOptionProblem *problem)
{
    for (int i = 0; format && i < (int)compiled; i++) {
        weir_option option = table->options[i];
        if (strstr(option.value, "${") && rt_option_find(table, option.key) == i &&
            strncmp(option.key, format->option_prefix, strlen(format->option_prefix)) == 0) {
            rt_refuse_value(problem, i, "'%s' holds a ${, which only a job expands", option.key);
            return rt_problem_help(problem, "give its value in weir_options.overrides");
        }
    }
    return true;
}

/* The compiler has checked the rest of the WITH clause, and only a format's keys matter here. */
static bool check_table(const weir_query *query, uint32_t input, const RtFormat *format,
                        RtOptionProblem *problem)
{
    const weir_table *table = weir_input(query->program, input);
    if (!format && rt_names_known_format(table)) {
        rt_refuse_table(problem, "the query was compiled without the format '%s'",
                        rt_option_text(table, "format"));
        return rt_problem_help(problem, "name it in the table's WITH clause");
    }
    uint32_t compiled = weir_input(query->compiled, input)->option_count;
    if (!check_variables(format, table, compiled, problem) ||
        !rt_format_check(format, table, problem) || !format)
        return false;
    if (table->partition_key_count || table->fields[table->field_count - 1].metadata)
        return rt_refuse_table(problem, "bytes cannot fill partition or METADATA columns");
    if (format->holds_changes != table->updating)
        return rt_refuse_table(problem, "the query was compiled for a format that holds %s",
                               table->updating ? "changes" : "only inserts");
    if (compiled == table->option_count)
        return true;
    weir_table added = {.options = table->options + compiled,
                        .option_count = table->option_count - compiled};
    return rt_format_check_keys(format, &added, problem);
}

static weir_status open_stream(weir_query *query, uint32_t input, RtAdapter **adapter)
{
    const weir_table *table = weir_input(query->program, input);
    const RtFormat *format = find_format(query->program, table);
    RtOptionProblem problem;
    if (!check_table(query, input, format, &problem))
        return rt_fail(&query->entry, WEIR_MISUSE, "table %s: %s%s%s", table->name, problem.message,
                       problem.help[0] ? "; " : "", problem.help);
    Stream *stream = rt_allocate_zeroed(&query->memory, sizeof *stream);
    if (!stream)
        return WEIR_NO_MEMORY;
    *stream = (Stream){{.end = end_stream, .close = close_stream},
                       .options = &query->options,
                       .input = input,
                       .kind = format->decoder};
    *adapter = &stream->adapter;
    stream->decoder = stream->kind->open(&query->memory, table);
    return stream->decoder ? WEIR_OK : WEIR_NO_MEMORY;
}

static weir_status push(weir_query *query, uint32_t input, const char *bytes, size_t size)
{
    RtAdapter **adapter = rt_input_adapter(query, input, RT_FROM_BYTES);
    if (!adapter)
        return WEIR_MISUSE;
    if (!bytes && size)
        return rt_fail(&query->entry, WEIR_MISUSE, "the bytes are NULL");
    weir_status status = *adapter ? WEIR_OK : open_stream(query, input, adapter);
    Stream *stream = (Stream *)*adapter;
    if (!stream)
        return status;
    while (!status && size) {
        size_t piece = 0;
        char *space = stream->kind->space(stream->decoder, &piece);
        if (!space)
            return WEIR_NO_MEMORY;
        piece = piece < size ? piece : size;
        piece = piece < PIECE_BYTES ? piece : PIECE_BYTES;
        memcpy(space, bytes, piece);
        stream->kind->fill(stream->decoder, piece);
        stream->adapter.holds_input = true;
        bytes += piece;
        size -= piece;
        status = feed_decoded_rows(query, stream);
    }
    return status ? status : rt_flush(query);
}

static weir_status end(weir_query *query, uint32_t input)
{
    RtAdapter **adapter = rt_input_adapter(query, input, RT_FROM_BYTES);
    if (!adapter)
        return WEIR_MISUSE;
    weir_status status = *adapter ? end_stream(query, *adapter) : WEIR_OK;
    return status ? status : rt_flush(query);
}

weir_status weir_push_bytes(weir_query *query, uint32_t input, const void *bytes, size_t size)
{
    return rt_enter(query) ? rt_leave(query, push(query, input, bytes, size)) : query->status;
}

weir_status weir_end_bytes(weir_query *query, uint32_t input)
{
    return rt_enter(query) ? rt_leave(query, end(query, input)) : query->status;
}
