#include "runtime/formats/avro/messages.h"

#include <stdio.h>

#include "runtime/formats/avro/datum.h"
#include "runtime/formats/avro/format.h"
#include "runtime/formats/avro/problems.h"

enum { BATCH_BYTES = 256 << 10 };

typedef RtAvroMessageDecoder Decoder;

bool rt_avro_start_messages(RtMessageDecoder *decoder, const weir_table *table)
{
    Decoder *d = (Decoder *)decoder;
    d->input.memory = decoder->host->memory;
    return rt_avro_rows_open(&d->rows, decoder->host->memory, table);
}

void rt_avro_close_messages(RtMessageDecoder *decoder)
{
    Decoder *d = (Decoder *)decoder;
    rt_avro_rows_close(&d->rows);
    rt_buffer_free(&d->input);
    rt_json_parser_close(d->parser);
}

/* ---- The binary encoding ---- */

static bool has_header_of(RtBytes message, RtBytes other, size_t header_size)
{
    size_t same = 0;
    while (same < header_size && same < message.size && message.bytes[same] == other.bytes[same])
        same++;
    return message.bytes && same == header_size;
}

/* Adds the next message, and those after it that have its header. False if the batch ends. */
static bool add_run(Decoder *d, RtMessages messages, size_t header_size, const RtAvroPlan *plan)
{
    RtMessageDecoder *decoder = &d->base;
    size_t first = decoder->taken, first_row = d->rows.count, count = 0;
    RtBytes leader = rt_message(messages, first);
    const char *bytes = d->input.bytes;
    for (size_t i = first;
         i < messages.count && has_header_of(rt_message(messages, i), leader, header_size); i++) {
        decoder->origins[first_row + count] = (uint32_t)i;
        d->datums[count++] =
            (RtSpan){bytes + d->bounds[i] + header_size, bytes + d->bounds[i + 1] - 1};
    }
    rt_avro_rows_add_each(&d->rows, plan, d->datums, count, &decoder->failure);
    decoder->taken += d->rows.count - first_row;
    return decoder->taken == first + count;
}

static bool load(Decoder *d, RtMessages *messages)
{
    size_t size = rt_limit_messages(messages, BATCH_BYTES);
    char *room = rt_buffer_room(&d->input, size + RT_AVRO_PADDING);
    if (!room)
        return rt_avro_no_memory(&d->base.failure);
    rt_copy_messages(*messages, room, d->bounds);
    memset(room + size, 0, RT_AVRO_PADDING);
    return true;
}

void rt_avro_decode_messages(RtMessageDecoder *decoder, RtMessages messages, size_t header_size,
                             RtAvroFindPlan *find_plan)
{
    Decoder *d = (Decoder *)decoder;
    rt_avro_rows_clear(&d->rows);
    for (bool more = load(d, &messages); more && decoder->taken < messages.count;) {
        RtBytes message = rt_message(messages, decoder->taken);
        if (message.bytes) {
            const RtAvroPlan *plan = find_plan(decoder, message);
            more = plan && add_run(d, messages, header_size, plan);
        } else {
            decoder->taken++;
        }
    }
    decoder->batch = rt_avro_rows_batch(&d->rows);
}

/* ---- The format 'avro', whose messages have no header ---- */

typedef struct {
    RtArena arena;
    RtAvroOptions options;
    const RtAvroPlan *plan;
} Shared;

static const RtAvroPlan *sole_plan(RtMessageDecoder *decoder, RtBytes message)
{
    (void)message;
    return ((const Shared *)decoder->host->shared)->plan;
}

/* The rows borrow from the buffer, so all are rewritten before any is read. */
static void decode_json(Decoder *d, RtMessages messages, const RtAvroPlan *plan)
{
    RtMessageDecoder *decoder = &d->base;
    size_t count = 0;
    rt_avro_rows_clear(&d->rows);
    d->input.size = d->bounds[0] = 0;
    for (; decoder->taken < messages.count && d->input.size < BATCH_BYTES; decoder->taken++) {
        RtBytes message = rt_message(messages, decoder->taken);
        if (!message.bytes)
            continue;
        if (!rt_avro_rewrite_json(d->parser, (RtSpan){message.bytes, message.bytes + message.size},
                                  "message", plan->writer, &d->input, &decoder->failure))
            break;
        decoder->origins[count++] = (uint32_t)decoder->taken;
        d->bounds[count] = (uint32_t)d->input.size;
    }
    const char *bytes = rt_avro_cursor_over(&d->input).at;
    if (d->input.failed) {
        rt_avro_no_memory(&decoder->failure);
        return;
    }
    for (size_t i = 0; i < count; i++)
        d->datums[i] = (RtSpan){bytes + d->bounds[i], bytes + d->bounds[i + 1]};
    RtRemark failure = {0};
    rt_avro_rows_add_each(&d->rows, plan, d->datums, count, &failure);
    if (d->rows.count < count) {
        decoder->taken = decoder->origins[d->rows.count];
        decoder->failure = failure;
    }
    decoder->batch = rt_avro_rows_batch(&d->rows);
}

static void hint_at_registry(RtRemark *failure, RtBytes message)
{
    size_t used = strlen(failure->message);
    if (message.size > 2 && !message.bytes[0] && !message.bytes[1])
        snprintf(failure->message + used, sizeof failure->message - used,
                 "; if it starts with a schema's id, use the format 'avro-confluent'");
}

static void decode(RtMessageDecoder *decoder, RtMessages messages)
{
    const Shared *shared = decoder->host->shared;
    if (shared->options.json)
        decode_json((Decoder *)decoder, messages, shared->plan);
    else
        rt_avro_decode_messages(decoder, messages, 0, sole_plan);
    if (decoder->failure.status == WEIR_BAD_DATA)
        hint_at_registry(&decoder->failure, rt_message(messages, decoder->taken));
}

static bool start(RtMessageDecoder *decoder)
{
    RtMessageHost *host = decoder->host;
    Shared *shared = host->shared;
    if (!rt_avro_start_messages(decoder, host->table))
        return false;
    if (!shared->plan) {
        RtRemark failure; /* the table is checked, so only memory can lack */
        const RtAvroSchema *writer =
            rt_avro_message_schema(&shared->arena, host->table, &shared->options, &failure);
        shared->plan = writer ? rt_avro_plan_table(&shared->arena, writer, host->table,
                                                   &shared->options, &failure)
                              : NULL;
        if (!shared->plan)
            return false;
        rt_avro_tell_of_plan(shared->plan, host->tell, host);
    }
    return !shared->options.json ||
           (((Decoder *)decoder)->parser = rt_json_parser_open(host->memory));
}

static bool share(RtMessageHost *host, RtRemark *failure)
{
    Shared *shared = host->shared = rt_allocate_zeroed(host->memory, sizeof *shared);
    if (!shared)
        return rt_avro_no_memory(failure);
    shared->arena.memory = host->memory;
    return rt_avro_read_options(host->table, &shared->options, &(RtOptionProblem){0});
}

static void unshare(RtMessageHost *host)
{
    rt_arena_free(&((Shared *)host->shared)->arena);
    rt_free(host->memory, host->shared, sizeof(Shared));
}

const RtMessageKind rt_avro_messages = {
    .file_keys = (const char *const[]){"avro.codec", "avro.framing", NULL},
    .implied = {"avro.framing", "none"},
    .size = sizeof(Decoder),
    .start = start,
    .close = rt_avro_close_messages,
    .decode = decode,
    .share = share,
    .unshare = unshare,
};
