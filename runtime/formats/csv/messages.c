/* Many messages are scanned at once as the lines of a file, and that counts only as far as each
 * line ends where its message does. */
#include "runtime/formats/csv/messages.h"

#include <stdio.h>

#include "runtime/formats/csv/state.h"

/* So that one scan takes in them all. */
enum { BATCH_BYTES = 60 << 10, BATCH_LINES = RT_CSV_BATCH_ROWS - RT_CSV_BLOCK };

typedef struct {
    RtMessageDecoder base;
    RtCsvDecoder *csv;
    uint32_t ends[BATCH_LINES]; /* of each message, in the decoder's buffer */
} Decoder;

/* A message may have a line end of its own. */
static RtBytes line_of(RtBytes message)
{
    message.size -= message.size && message.bytes[message.size - 1] == '\n';
    message.size -= message.size && message.bytes[message.size - 1] == '\r';
    return message;
}

static bool feed(RtCsvDecoder *csv, RtBytes text)
{
    for (size_t size = 0; text.size; text = (RtBytes){text.bytes + size, text.size - size}) {
        char *space = rt_csv_space(csv, &size);
        if (!space)
            return rt_csv_out_of_memory(csv);
        size = size < text.size ? size : text.size;
        memcpy(space, text.bytes, size);
        rt_csv_fill(csv, size);
    }
    return true;
}

/* An absent message becomes a blank line, which is no row. Returns how many are one line each. */
static size_t scan(Decoder *d, RtMessages messages)
{
    RtCsvDecoder *csv = d->csv;
    RtCsvFile *file = &csv->file;
    rt_csv_reset(csv);
    file->stage = RT_CSV_AT_ROWS;
    file->line = 2; /* so that no advice takes it for a header */
    size_t count = 0;
    for (; count < messages.count; count++) {
        RtBytes line = line_of(rt_message(messages, count));
        if ((line.bytes && !line.size) || !feed(csv, line) || !feed(csv, (RtBytes){"\n", 1}))
            break;
        d->ends[count] = file->filled - 1;
    }
    if (file->status || !rt_csv_scan(csv, BATCH_LINES + 1))
        return 0;
    size_t lines = 0;
    for (uint32_t fields = 0; lines < count && lines < file->scan.lines; lines++) {
        fields += rt_csv_line(csv, fields).width;
        if (rt_csv_end_of(&file->scan, fields) != d->ends[lines])
            break;
    }
    return lines;
}

static RtRemark remark_of(const char *message, weir_status status)
{
    RtRemark remark = {.status = status};
    snprintf(remark.message, sizeof remark.message, "%s", message);
    return remark;
}

static void reject_first(Decoder *d, RtMessages messages)
{
    RtMessageHost *host = d->base.host;
    const RtCsvFile *file = &d->csv->file;
    messages.count = 1;
    scan(d, messages);
    const char *reason = file->scan.lines ? "the message holds more than one line"
                                          : "the message ends within quotes or in an escape";
    if (!line_of(rt_message(messages, 0)).size)
        reason = "the message is empty";
    RtRemark why = file->status ? remark_of(file->failure.message, file->status)
                                : remark_of(reason, WEIR_BAD_DATA);
    if (!file->dialect.ignore_parse_errors || why.status == WEIR_NO_MEMORY) {
        d->base.failure = why;
        return;
    }
    d->base.taken = 1;
    host->skipped_rows++;
    host->tell(host, &why);
}

static size_t message_at(const Decoder *d, size_t from, uint32_t offset)
{
    while (d->ends[from] < offset)
        from++;
    return from;
}

static void hand_over_report(const RtCsvReport *report, RtMessageHost *host)
{
    host->skipped_rows += report->dropped_rows;
    host->bad_fields += report->bad_fields;
    for (uint32_t i = 0; i < report->example_count; i++)
        host->tell(host, (RtRemark[]){remark_of(report->examples[i].message, WEIR_OK)});
}

static void read_rows(Decoder *d, size_t count)
{
    RtMessageDecoder *decoder = &d->base;
    RtCsvDecoder *csv = d->csv;
    const RtCsvFile *file = &csv->file;
    rt_csv_next(csv, &decoder->batch);
    for (size_t row = 0, message = 0; row < decoder->batch.rows; row++) {
        message = message_at(d, message, rt_csv_span(csv, rt_csv_row(csv, row)).end);
        decoder->origins[row] = (uint32_t)message;
    }
    decoder->taken = file->status == WEIR_BAD_DATA ? message_at(d, 0, file->notes->offset) : count;
    if (file->status)
        decoder->failure = remark_of(file->failure.message, file->status);
    hand_over_report(&file->report, decoder->host);
}

static void decode(RtMessageDecoder *decoder, RtMessages messages)
{
    Decoder *d = (Decoder *)decoder;
    messages.count = messages.count < BATCH_LINES ? messages.count : BATCH_LINES;
    rt_limit_messages(&messages, BATCH_BYTES);
    for (size_t lines = 0; (lines = scan(d, messages)) != messages.count; messages.count = lines) {
        if (d->csv->file.status == WEIR_NO_MEMORY) {
            decoder->failure = remark_of("out of memory", WEIR_NO_MEMORY);
            return;
        }
        if (!lines) {
            reject_first(d, messages);
            return;
        }
    }
    read_rows(d, messages.count);
}

static bool start(RtMessageDecoder *decoder)
{
    Decoder *d = (Decoder *)decoder;
    RtCsvDialect dialect;
    rt_csv_read_dialect(decoder->host->table, &dialect, &(RtOptionProblem){0});
    d->csv = rt_csv_open(decoder->host->memory, decoder->host->table, &dialect, RT_CSV_BEST_KERNEL);
    return d->csv;
}

static void close_decoder(RtMessageDecoder *decoder)
{
    rt_csv_close(((Decoder *)decoder)->csv);
}

const RtMessageKind rt_csv_messages = {
    .file_keys = (const char *const[]){"csv.encoding", "csv.header", "csv.ignore-first-line",
                                       "csv.skip-lines", NULL},
    .implied = {"csv.header", "false"},
    .size = sizeof(Decoder),
    .start = start,
    .close = close_decoder,
    .decode = decode,
};
