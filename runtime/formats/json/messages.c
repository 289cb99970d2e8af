/* Messages of JSON: each is a record, or an array of them. They are copied into the decoder's
 * buffer with a zero after each, which fits no token. A record's `line` is its message's index. */
#include "runtime/formats/json/decoder.h"
#include "runtime/formats/json/metadata.h"
#include "runtime/formats/json/problems.h"
#include "runtime/values/utf8.h"

enum { BATCH_BYTES = 256 << 10 };

typedef struct {
    RtMessageDecoder base;
    RtJsonDecoder *json;
    uint32_t bounds[RT_MESSAGE_ROWS + 1];
    const char *resume; /* after an element of the first message, whose rows fill many batches */
    bool has_seen_names;
} Decoder;

typedef enum { WHOLE, BROKEN, BATCH_IS_FULL } Progress;

/* ---- One message ---- */

static RtSpan text_of(const Decoder *d, size_t index)
{
    const char *base = d->json->records.scan.base;
    return (RtSpan){base + d->bounds[index], base + d->bounds[index + 1] - 1};
}

static bool has_room(const RtJsonDecoder *json)
{
    return json->rows.count + (json->envelope ? RT_ROWS_OF_AN_UPDATE : 1) <= RT_JSON_BATCH_ROWS;
}

static const char *read_record(RtJsonDecoder *json, const char *at)
{
    RtJsonRecords *records = &json->records;
    RtJsonTarget target = rt_json_next_target(json);
    records->scan.record++;
    const char *end = rt_json_scan(&records->scan, at, target.field, target.cell, 0);
    if (end) {
        records->record.text = (RtSpan){at, end};
        rt_json_add_record(json);
    }
    return end;
}

static Progress end_message(RtJsonLexer *lexer, const char *at, RtSpan text)
{
    at = at ? rt_json_skip_spaces(lexer, at) : NULL;
    if (at && at != text.end)
        at = rt_json_fail(lexer, at, RT_JSON_MALFORMED);
    return at ? WHOLE : BROKEN;
}

static Progress read_elements(Decoder *d, const char *at, bool first, RtSpan text)
{
    RtJsonDecoder *json = d->json;
    RtJsonLexer *lexer = &json->records.scan.lexer;
    for (bool closed = false; at && !json->tally.failed; first = false) {
        const char *element = rt_json_next_item(lexer, at, ']', first, &closed);
        if (!element || closed)
            return end_message(lexer, element, text);
        if (!has_room(json)) {
            d->resume = at;
            return BATCH_IS_FULL;
        }
        at = read_record(json, element);
    }
    return at ? WHOLE : BROKEN;
}

static Progress read_message(Decoder *d, RtSpan text)
{
    RtJsonRecords *records = &d->json->records;
    RtJsonLexer *lexer = &records->scan.lexer;
    const char *at = text.begin;
    if (rt_span_size(text) > RT_JSON_MAX_BYTES || (records->stream.doubted && !rt_is_utf8(text))) {
        rt_json_fail(lexer, at,
                     rt_span_size(text) > RT_JSON_MAX_BYTES ? RT_JSON_TOO_LONG : RT_JSON_NOT_UTF8);
        return BROKEN;
    }
    if (*at != '{')
        at = rt_json_skip_spaces(lexer, at + (memcmp(at, "\xEF\xBB\xBF", 3) ? 0 : 3));
    return *at == '[' ? read_elements(d, at, true, text)
                      : end_message(lexer, read_record(d->json, at), text);
}

static void reject_broken(RtJsonDecoder *json, RtSpan text)
{
    json->records.record.text = text;
    RtRemark why = rt_json_explain_message(&json->records);
    json->rows.out_of_memory |= why.status == WEIR_NO_MEMORY;
    rt_json_reject(json, why, json->records.record);
}

/* The cell after them may be half filled. */
static void take_back_rows(RtJsonRows *rows, uint32_t first)
{
    for (uint32_t row = first; row <= rows->count; row++)
        rt_json_empty_cell(rows->root, row);
    rows->count = first;
}

/* False if the batch has no room for all of its rows. */
static bool add_message(Decoder *d, size_t index)
{
    RtJsonDecoder *json = d->json;
    uint32_t first = json->rows.count;
    uint64_t skipped = json->tally.skipped_rows;
    json->records.record.line = index;
    Progress progress = read_message(d, text_of(d, index));
    if (progress == WHOLE)
        return true;
    take_back_rows(&json->rows, first);
    json->tally.skipped_rows = skipped;
    d->resume = NULL;
    if (progress == BROKEN)
        reject_broken(json, text_of(d, index));
    return progress == BROKEN;
}

/* ---- A message with more rows than a batch ---- */

static Progress read_next_part(Decoder *d)
{
    const char *at = d->resume;
    d->resume = NULL;
    rt_json_begin_batch(d->json);
    return at ? read_elements(d, at, false, text_of(d, 0)) : read_message(d, text_of(d, 0));
}

/* A bad message gives no rows, so it is read to its end before any is given. */
static bool is_sound(Decoder *d)
{
    RtJsonDecoder *json = d->json;
    Progress progress = BATCH_IS_FULL;
    while (progress == BATCH_IS_FULL && !json->tally.failed) {
        progress = read_next_part(d);
        if (progress != BROKEN)
            rt_json_make_columns(json);
    }
    d->resume = NULL;
    rt_json_begin_batch(json);
    if (json->tally.failed)
        return false;
    json->tally = (RtJsonTally){0};
    if (progress == BROKEN)
        reject_broken(json, text_of(d, 0));
    return progress == WHOLE;
}

/* ---- Batches ---- */

static bool load(Decoder *d, RtMessages *messages)
{
    RtJsonRecords *records = &d->json->records;
    size_t size = rt_limit_messages(messages, BATCH_BYTES);
    rt_json_records_reset(records);
    char *space = rt_json_records_space(records, size);
    if (space) {
        rt_copy_messages(*messages, space, d->bounds);
        rt_json_records_fill(records, size);
    }
    return space;
}

/* Returns how many are done with. */
static size_t add_messages(Decoder *d, RtMessages messages)
{
    RtJsonDecoder *json = d->json;
    size_t index = 0;
    rt_json_begin_batch(json);
    for (; index < messages.count && has_room(json) && !json->tally.failed; index++) {
        RtBytes message = rt_message(messages, index);
        bool is_tombstone = json->envelope ? !message.size : !message.bytes;
        if (!is_tombstone && !add_message(d, index))
            break;
    }
    if (index)
        return index;
    return !is_sound(d) || read_next_part(d) == WHOLE;
}

static void hand_over_tally(Decoder *d)
{
    RtMessageHost *host = d->base.host;
    RtJsonTally *tally = &d->json->tally;
    RtRemark remark;
    host->skipped_rows += tally->skipped_rows;
    host->bad_fields += tally->bad_fields;
    for (int i = 0; i < tally->example_count; i++)
        host->tell(host, &tally->examples[i].remark);
    tally->gave_rows = d->base.batch.rows;
    if (tally->gave_rows && !d->has_seen_names && rt_json_remark_on_names(d->json, &remark))
        host->tell(host, &remark);
    d->has_seen_names |= tally->gave_rows;
    tally->skipped_rows = tally->bad_fields = tally->example_count = 0;
    tally->failed = false;
}

static void decode(RtMessageDecoder *decoder, RtMessages messages)
{
    Decoder *d = (Decoder *)decoder;
    RtJsonDecoder *json = d->json;
    if (d->resume)
        decoder->taken = read_next_part(d) == WHOLE;
    else if (load(d, &messages))
        decoder->taken = add_messages(d, messages);
    else
        json->rows.out_of_memory = true;
    uint32_t count = json->rows.out_of_memory ? 0 : rt_json_make_columns(json);
    if (json->rows.out_of_memory) {
        decoder->failure = (RtRemark){0, "out of memory", WEIR_NO_MEMORY};
        return;
    }
    if (json->tally.failed) {
        decoder->failure = json->tally.failure;
        decoder->taken = decoder->failure.line;
        while (count && json->origins[count - 1].line == decoder->taken)
            count--;
    }
    for (uint32_t row = 0; row < count; row++)
        decoder->origins[row] = (uint32_t)json->origins[row].line;
    decoder->batch = (weir_batch){json->columns, count, json->envelope ? json->changes : NULL};
    hand_over_tally(d);
}

static bool start(RtMessageDecoder *decoder)
{
    Decoder *d = (Decoder *)decoder;
    d->json = rt_json_decoder_open(decoder->host->memory, decoder->host->table);
    return d->json;
}

static void close_decoder(RtMessageDecoder *decoder)
{
    rt_json_decoder_close(((Decoder *)decoder)->json);
}

static bool read_metadata(RtMessageDecoder *decoder, RtBytes message, uint32_t wanted,
                          const void **values)
{
    RtJsonDecoder *json = ((Decoder *)decoder)->json;
    const RtJson *parsed = NULL;
    RtSpan text = {message.bytes, message.bytes + message.size};
    RtJsonStatus status = rt_json_parse(json->rows.parser, text, &parsed);
    return status != RT_JSON_NO_MEMORY &&
           rt_debezium_read_metadata(&json->rows.values, status ? NULL : parsed,
                                     json->options.schema_include, wanted, values);
}

const RtMessageKind rt_json_messages = {
    .size = sizeof(Decoder),
    .start = start,
    .close = close_decoder,
    .decode = decode,
};

const RtMessageKind rt_debezium_json_messages = {
    .size = sizeof(Decoder),
    .start = start,
    .close = close_decoder,
    .decode = decode,
    .metadata = rt_debezium_metadata,
    .read_metadata = read_metadata,
};
