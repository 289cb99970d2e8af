/* The format 'raw' in messages, each of which is one value. */
#include <stdio.h>

#include "runtime/formats/raw/value.h"
#include "runtime/values/type.h"

typedef struct {
    RtMessageDecoder base;
    weir_text values[RT_MESSAGE_ROWS]; /* or numbers, which are smaller */
    bool nulls[RT_MESSAGE_ROWS];
    weir_column column;
    RtRawCodec codec;
    RtArena arena;
} Decoder;

static bool read_value(Decoder *d, RtBytes message, size_t row)
{
    size_t size = rt_type_size(d->codec.type);
    void *value = (char *)d->values + row * size;
    RtRemark *failure = &d->base.failure;
    d->nulls[row] = !message.bytes;
    if (message.bytes) {
        RtSpan text = {message.bytes, message.bytes + message.size};
        RtOutcome outcome = rt_raw_decode(&d->codec, &d->arena, text, value);
        if (outcome != RT_OK)
            *failure = rt_raw_explain(&d->codec, outcome, text, NULL);
    } else if (d->codec.type.nullable) {
        memset(value, 0, size);
        d->column.nulls = d->nulls;
    } else {
        failure->status = WEIR_BAD_DATA;
        snprintf(failure->message, sizeof failure->message,
                 "it is null, but column %.100s is NOT NULL", d->base.host->table->fields->name);
    }
    return !failure->status;
}

static void decode(RtMessageDecoder *decoder, RtMessages messages)
{
    Decoder *d = (Decoder *)decoder;
    size_t rows = 0;
    rt_arena_reset(&d->arena);
    d->column.nulls = NULL;
    for (; decoder->taken < messages.count; decoder->taken++) {
        RtBytes message = rt_message(messages, decoder->taken);
        if (!message.bytes && decoder->host->has_tombstones)
            continue;
        if (d->column.values && !read_value(d, message, rows))
            break;
        decoder->origins[rows++] = (uint32_t)decoder->taken;
    }
    decoder->batch = (weir_batch){&d->column, rows};
}

static bool start(RtMessageDecoder *decoder)
{
    Decoder *d = (Decoder *)decoder;
    const weir_table *table = decoder->host->table;
    d->arena.memory = decoder->host->memory;
    d->column.values = table->fields->unused ? NULL : d->values;
    return rt_raw_open(&d->codec, table, RT_RAW_READS);
}

static void close_decoder(RtMessageDecoder *decoder)
{
    rt_raw_close(&((Decoder *)decoder)->codec);
    rt_arena_free(&((Decoder *)decoder)->arena);
}

const RtMessageKind rt_raw_messages = {
    .has_null = true,
    .size = sizeof(Decoder),
    .start = start,
    .close = close_decoder,
    .decode = decode,
};
