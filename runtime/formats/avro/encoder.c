/* Writes a container file, or bare messages, in the table's own schema or a stated one. */
#include <stdio.h>
#include <unistd.h>

#include "runtime/formats/avro/container.h"
#include "runtime/formats/avro/datum.h"
#include "runtime/formats/avro/format.h"
#include "runtime/formats/avro/problems.h"
#include "runtime/formats/avro/stated.h"
#include "runtime/formats/avro/write.h"

enum { BLOCK_BYTES = 64000 }; /* as in Apache's libraries */

typedef struct {
    RtEncoder base;
    RtAvroOptions options;
    RtBuffer held; /* the rows of the next block, or the one to be rewritten as JSON */
    int64_t held_rows;
    RtAvroHeader header;
    RtAvroCodec *codec;
    RtArena arena;
    const RtAvroSchema *schema; /* of bare messages */
} Encoder;

static void fail(Encoder *e, const char *place, const RtRemark *failure)
{
    if (failure->status == WEIR_NO_MEMORY)
        e->base.out.failed = true;
    else
        snprintf(e->base.refusal, sizeof e->base.refusal, "%s%.200s", place, failure->message);
}

static bool begin_container(Encoder *e, RtRemark *failure)
{
    e->codec = rt_avro_codec_open(e->held.memory);
    if (!e->codec)
        return rt_avro_no_memory(failure);
    if (getentropy(e->header.sync, sizeof e->header.sync) != 0)
        return rt_avro_fail(failure, WEIR_IO, "the system gave no random bytes for a sync marker");
    if (!rt_avro_add_schema(&e->held, e->base.table, e->options.legacy_timestamps, failure))
        return false;
    e->header.codec = e->options.codec;
    e->header.schema = (RtSpan){e->held.bytes, e->held.bytes + e->held.size};
    rt_avro_add_header(&e->base.out, &e->header);
    e->held.size = 0;
    return true;
}

static void start(RtEncoder *encoder)
{
    Encoder *e = (Encoder *)encoder;
    RtRemark failure;
    e->held.memory = e->arena.memory = encoder->out.memory;
    rt_avro_read_options(encoder->table, &e->options, &(RtOptionProblem){0});
    if (e->options.bare)
        e->schema = rt_avro_message_schema(&e->arena, encoder->table, &e->options, &failure);
    if (e->options.bare ? !e->schema : !begin_container(e, &failure))
        fail(e, "", &failure);
}

static void flush(RtEncoder *encoder, bool last)
{
    Encoder *e = (Encoder *)encoder;
    (void)last;
    if (!e->held_rows)
        return;
    RtAvroBlock block = {e->held_rows, {e->held.bytes, e->held.bytes + e->held.size}};
    RtRemark failure;
    if (e->held.size > RT_AVRO_MAX_BLOCK)
        snprintf(encoder->refusal, sizeof encoder->refusal, "a row does not fit a block of 128 MB");
    else if (rt_avro_compress(e->codec, e->options.codec, &block.bytes, &failure))
        rt_avro_add_block(&encoder->out, &e->header, &block);
    else
        fail(e, "cannot compress a block: ", &failure);
    e->held.size = 0;
    e->held_rows = 0;
}

static void rewrite_as_json(Encoder *e)
{
    RtAvroCursor in = rt_avro_cursor_over(&e->held);
    RtRemark failure;
    if (e->held.failed)
        return;
    rt_avro_to_json(&in, e->schema, &e->base.out);
    rt_end_line(&e->base, &e->base.out);
    e->held.size = 0;
    if (in.fault && !rt_avro_explain(&failure, "", in.fault))
        fail(e, "", &failure);
}

static bool add_datum(Encoder *e, RtBuffer *out, const weir_batch *batch, size_t row,
                      RtRemark *failure)
{
    if (rt_avro_has_stated_schema(&e->options))
        return rt_avro_add_stated_row(out, e->schema, e->base.table, batch, row, failure);
    const weir_field *culprit = rt_avro_add_row(out, e->base.table, batch, row);
    return !culprit || rt_avro_fail(failure, WEIR_BAD_DATA,
                                    "column %s holds a map with a NULL key, which Avro cannot have",
                                    culprit->name);
}

static void add_row(RtEncoder *encoder, const weir_batch *batch, size_t row)
{
    Encoder *e = (Encoder *)encoder;
    if (encoder->refusal[0])
        return;
    RtBuffer *out = e->options.bare && !e->options.json ? &encoder->out : &e->held;
    RtRemark failure;
    if (!add_datum(e, out, batch, row, &failure))
        fail(e, "", &failure);
    else if (e->options.json)
        rewrite_as_json(e);
    else if (!e->options.bare)
        e->held_rows++;
    if (e->held.size >= BLOCK_BYTES)
        flush(encoder, false);
    encoder->out.failed |= e->held.failed;
}

static void close_encoder(RtEncoder *encoder)
{
    Encoder *e = (Encoder *)encoder;
    rt_avro_codec_close(e->codec);
    rt_arena_free(&e->arena);
    rt_buffer_free(&e->held);
}

const RtEncoderKind rt_avro_encoder = {
    .size = sizeof(Encoder),
    .start = start,
    .row = add_row,
    .flush = flush,
    .close = close_encoder,
};
