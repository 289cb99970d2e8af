/* JSON lines to batches. A line holds a record, or an array of them. A record is a row or, in
 * Debezium's format, a change to one. */
#include <stdio.h>

#include "runtime/formats/format.h"
#include "runtime/formats/json/rows.h"
#include "runtime/values/span.h"

enum { READ_BYTES = 64 << 10, MAX_EXAMPLES = 3, ROWS_OF_AN_UPDATE = 2, EXCERPT_SIZE = 80 };

typedef struct {
    uint64_t number;
    RtSpan text;
} Line;

typedef struct {
    size_t start,
        searched; /* in the input: the next line, and how far it is known to have no end */
    Line line;
    const RtJson *record, *records_end; /* those of that line that are still to be read */

    bool failed;
    RtRemark failure;
    uint64_t skipped_rows, bad_fields;
    RtRemark examples[MAX_EXAMPLES];
    int example_count;
} Stream;

typedef struct {
    RtJsonOptions options;
    RtJsonParser *parser;
    RtBuffer input;
    Stream stream;
    RtJsonRows rows;
    Line origins[RT_JSON_BATCH_ROWS];
    uint8_t changes[RT_JSON_BATCH_ROWS];
} Decoder;

/* ---- Problems ---- */

static void fail(Stream *stream, weir_status status, const char *message)
{
    stream->failed = true;
    stream->failure.status = status;
    stream->failure.line = stream->line.number;
    snprintf(stream->failure.message, sizeof stream->failure.message, "%s", message);
}

static void keep_example(Stream *stream, RtRemark remark)
{
    remark.line = stream->line.number;
    if (stream->example_count < MAX_EXAMPLES)
        stream->examples[stream->example_count++] = remark;
}

static void reject(Decoder *d, const RtRemark *why)
{
    if (!d->options.ignore_parse_errors) {
        fail(&d->stream, WEIR_BAD_DATA, why->message);
        return;
    }
    d->stream.skipped_rows++;
    keep_example(&d->stream, *why);
}

/* Returns false. */
static bool reject_line(Decoder *d, const char *problem, const char *help)
{
    RtSpan text = d->stream.line.text;
    char shown[EXCERPT_SIZE];
    RtRemark why = {0};
    snprintf(why.message, sizeof why.message, "%s: '%s'%s", problem,
             rt_spell_excerpt(text.begin, rt_span_size(text), shown, sizeof shown), help);
    reject(d, &why);
    return false;
}

/* ---- Records ---- */

static bool is_object(const RtJson *json)
{
    return json && json->kind == RT_JSON_OBJECT;
}

static const RtJson *member(const RtJson *object, const char *name)
{
    return rt_json_member(object, name, strlen(name));
}

static bool add_row(Decoder *d, const RtJson *object, weir_change change)
{
    d->origins[d->rows.count] = d->stream.line;
    d->changes[d->rows.count] = (uint8_t)change;
    RtOutcome outcome = rt_json_rows_add(&d->rows, object);
    if (outcome == RT_NO_MEMORY) {
        fail(&d->stream, WEIR_NO_MEMORY, "out of memory");
    } else if (outcome != RT_OK) {
        reject(d, &d->rows.problem);
    } else if (d->rows.bad_fields) {
        d->stream.bad_fields += d->rows.bad_fields;
        keep_example(&d->stream, d->rows.problem);
    }
    return outcome == RT_OK;
}

static bool add_image(Decoder *d, const RtJson *record, weir_change change)
{
    const RtJson *image = member(record, weir_is_retraction(change) ? "before" : "after");
    if (is_object(image))
        return add_row(d, image, change);
    if (weir_is_retraction(change))
        return reject_line(d, "the change has no \"before\" row",
                           "; a PostgreSQL table needs REPLICA IDENTITY FULL to give one");
    return reject_line(d, "the change has no \"after\" row", "");
}

static void add_change(Decoder *d, const RtJson *record)
{
    const RtJson *change = d->options.schema_include ? member(record, "payload") : record;
    if (change && change->kind == RT_JSON_NULL) /* the tombstone that follows a delete */
        return;
    const RtJson *op = member(change, "op");
    switch (op && op->kind == RT_JSON_STRING && op->size == 1 ? op->text[0] : '?') {
    case 'c':
    case 'r': add_image(d, change, WEIR_INSERT); break;
    case 'd': add_image(d, change, WEIR_DELETE); break;
    case 'u':
        if (add_image(d, change, WEIR_UPDATE_BEFORE) && !add_image(d, change, WEIR_UPDATE_AFTER))
            d->rows.count--;
        break;
    default:
        reject_line(
            d, "the change has no \"op\" of c, r, u or d",
            d->options.schema_include == (member(record, "payload") != NULL)
                ? ""
                : "; 'debezium-json.schema-include' says whether changes are in a \"payload\"");
    }
}

static void add_record(Decoder *d, const RtJson *record)
{
    if (d->options.debezium)
        add_change(d, record);
    else if (is_object(record))
        add_row(d, record, WEIR_INSERT);
    else
        reject_line(d, "a row must be a JSON object", "");
}

/* ---- Lines ---- */

static RtSpan trim(Line line)
{
    static const char mark[] = "\xEF\xBB\xBF";
    if (line.number == 1)
        rt_take_span(&line.text, (RtSpan){mark, mark + strlen(mark)});
    while (!rt_span_is_empty(line.text) && rt_is_space(*line.text.begin))
        line.text.begin++;
    return line.text;
}

static const char *likely_cause(RtSpan line)
{
    static const struct {
        const char *sign, *cause;
    } causes[] = {
        {"}\r{", "; lines must end in LF or CRLF, and not in CR alone"},
        {"NaN", "; NaN needs quotes"},
        {"Infinity", "; Infinity needs quotes"},
        {",}", "; a comma stands before a closing brace"},
        {", }", "; a comma stands before a closing brace"},
        {"{'", "; names and text need double quotes"},
    };
    if (rt_span_size(line) <= strlen("{\r"))
        return "; each object must be on one line";
    for (size_t i = 0; i < sizeof causes / sizeof *causes; i++)
        if (memmem(line.begin, rt_span_size(line), causes[i].sign, strlen(causes[i].sign)))
            return causes[i].cause;
    return "";
}

static void parse_line(Decoder *d)
{
    Stream *stream = &d->stream;
    RtSpan text = stream->line.text = trim(stream->line);
    const RtJson *root = NULL;
    if (rt_span_is_empty(text))
        return;
    switch (rt_json_parse(d->parser, text.begin, rt_span_size(text), &root)) {
    case RT_JSON_PARSED:
        stream->record = root + (root->kind == RT_JSON_ARRAY);
        stream->records_end = rt_json_after(root);
        break;
    case RT_JSON_NOT_UTF8: reject_line(d, "the line is not UTF-8", ""); break;
    case RT_JSON_TOO_DEEP: reject_line(d, "the line is nested more than 500 deep", ""); break;
    case RT_JSON_NO_MEMORY: fail(stream, WEIR_NO_MEMORY, "out of memory"); break;
    default: reject_line(d, "the line is not valid JSON", likely_cause(text));
    }
}

/* False if there is no whole line yet. */
static bool take_line(Decoder *d)
{
    Stream *stream = &d->stream;
    if (stream->searched == d->input.size)
        return false;
    const char *begin = d->input.bytes + stream->start;
    const char *end =
        memchr(d->input.bytes + stream->searched, '\n', d->input.size - stream->searched);
    stream->searched = end ? (size_t)(end + 1 - d->input.bytes) : d->input.size;
    if (stream->searched - stream->start - (end != NULL) > RT_JSON_MAX_BYTES) {
        stream->line.number++;
        fail(stream, WEIR_LIMIT, "the line is longer than 16 MB");
        return false;
    }
    if (!end)
        return false;
    stream->start = stream->searched;
    stream->line = (Line){stream->line.number + 1, {begin, end}};
    return true;
}

/* ---- The decoder ---- */

static void reset(void *decoder)
{
    Decoder *d = decoder;
    d->stream = (Stream){0};
    d->input.size = 0;
}

static void close_decoder(void *decoder)
{
    Decoder *d = decoder;
    RtMemory *memory = d->input.memory;
    rt_json_rows_close(&d->rows);
    rt_json_parser_close(d->parser);
    rt_buffer_free(&d->input);
    rt_free(memory, d, sizeof *d);
}

static void *open_decoder(RtMemory *memory, const weir_table *table)
{
    Decoder *d = rt_allocate_zeroed(memory, sizeof *d);
    if (!d)
        return NULL;
    d->input.memory = memory;
    d->parser = rt_json_parser_open(memory);
    rt_json_read_options(table, &d->options, &(RtOptionProblem){0});
    if (rt_json_rows_open(&d->rows, memory, table, &d->options) && d->parser)
        return d;
    close_decoder(d);
    return NULL;
}

static char *space(void *decoder, size_t *capacity)
{
    Decoder *d = decoder;
    Stream *stream = &d->stream;
    if (stream->start) {
        d->input.size -= stream->start;
        memmove(d->input.bytes, d->input.bytes + stream->start, d->input.size);
        stream->searched -= stream->start;
        stream->start = 0;
    }
    *capacity = READ_BYTES;
    return rt_buffer_room(&d->input, READ_BYTES + RT_JSON_PADDING);
}

static void fill(void *decoder, size_t size)
{
    Decoder *d = decoder;
    d->input.size += size;
    if (!size && d->input.size > d->stream.start) /* the last line needs no end of its own */
        d->input.bytes[d->input.size++] = '\n';
}

static bool next(void *decoder, weir_batch *batch, RtRemark *failure)
{
    Decoder *d = decoder;
    Stream *stream = &d->stream;
    rt_json_rows_clear(&d->rows);
    while (!stream->failed && d->rows.count + ROWS_OF_AN_UPDATE <= RT_JSON_BATCH_ROWS) {
        const RtJson *record = stream->record;
        if (record != stream->records_end) {
            stream->record = rt_json_after(record);
            add_record(d, record);
        } else if (take_line(d)) {
            parse_line(d);
        } else {
            break;
        }
    }
    *batch = (weir_batch){d->rows.columns, d->rows.count, d->options.debezium ? d->changes : NULL};
    if (batch->rows || !stream->failed)
        return true;
    *failure = stream->failure;
    return false;
}

static uint64_t row_line(void *decoder, size_t row)
{
    return ((Decoder *)decoder)->origins[row].number;
}

static RtBytes row_text(void *decoder, size_t row)
{
    RtSpan text = ((Decoder *)decoder)->origins[row].text;
    return (RtBytes){text.begin, rt_span_size(text) - (text.end[-1] == '\r')};
}

static RtBytes header_text(void *decoder)
{
    (void)decoder;
    return (RtBytes){"", 0};
}

static void report(void *decoder, RtRemarkCallback *tell, void *user)
{
    const Stream *stream = &((Decoder *)decoder)->stream;
    rt_tell_count(tell, user, "skipped", stream->skipped_rows, "bad row", "");
    rt_tell_count(tell, user, "read", stream->bad_fields, "bad field", " as NULL");
    for (int i = 0; i < stream->example_count; i++)
        tell(user, &stream->examples[i]);
}

static const RtDecoderKind decoder_kind = {
    .open = open_decoder,
    .reset = reset,
    .close = close_decoder,
    .space = space,
    .fill = fill,
    .next = next,
    .row_line = row_line,
    .row_text = row_text,
    .header_text = header_text,
    .report = report,
};

static bool check(const weir_table *table, RtOptionProblem *problem)
{
    return rt_json_read_options(table, &(RtJsonOptions){0}, problem);
}

const RtFormat rt_json_format = {
    .name = "json",
    .option_prefix = "json.",
    .option_keys = rt_json_keys,
    .check = check,
    .decoder = &decoder_kind,
    .encoder = &rt_json_table_encoder,
};

const RtFormat rt_debezium_json_format = {
    .name = "debezium-json",
    .option_prefix = "debezium-json.",
    .option_keys = rt_debezium_json_keys,
    .holds_changes = true,
    .check = check,
    .decoder = &decoder_kind,
    .encoder = &rt_json_table_encoder,
};
