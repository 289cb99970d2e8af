#include "runtime/job/escaped.h"

typedef struct {
    RtEncoder base;
    RtEncoder *inner;
} Escaped;

static void take_bytes(RtEncoder *encoder)
{
    RtEncoder *inner = ((Escaped *)encoder)->inner;
    for (size_t at = 0; at < inner->out.size;) {
        const char *line = inner->out.bytes + at;
        const char *end = memchr(line, '\n', inner->out.size - at);
        size_t size = end ? (size_t)(end - line) : inner->out.size - at;
        rt_add_shown_text(&encoder->out, line, size);
        rt_buffer_add_string(&encoder->out, end ? "\n" : "");
        at += size + 1;
    }
    inner->out.size = 0;
    encoder->out.failed |= inner->out.failed;
    memcpy(encoder->refusal, inner->refusal, sizeof inner->refusal);
}

static void add_row(RtEncoder *encoder, const weir_batch *batch, size_t row)
{
    rt_encode_row(((Escaped *)encoder)->inner, batch, row);
    take_bytes(encoder);
}

static void flush(RtEncoder *encoder, bool last)
{
    rt_encode_flush(((Escaped *)encoder)->inner, last);
    take_bytes(encoder);
}

static void close_escaped(RtEncoder *encoder)
{
    rt_encoder_close(((Escaped *)encoder)->inner);
}

RtEncoder *rt_escaped_open(RtEncoder *inner)
{
    static const RtEncoderKind kind = {
        .size = sizeof(Escaped), .row = add_row, .flush = flush, .close = close_escaped};
    RtEncoder *encoder =
        inner ? rt_encoder_open(inner->out.memory, &kind, inner->table, inner->changelog) : NULL;
    if (encoder)
        ((Escaped *)encoder)->inner = inner;
    else
        rt_encoder_close(inner);
    return encoder;
}
