#include "runtime/job/escaped.h"

#include <unistd.h>

static void add_shown_lines(RtBuffer *out, RtBytes text)
{
    for (size_t at = 0; at < text.size;) {
        const char *line = text.bytes + at;
        const char *end = memchr(line, '\n', text.size - at);
        size_t size = end ? (size_t)(end - line) : text.size - at;
        rt_add_shown_text(out, line, size);
        rt_buffer_add_string(out, end ? "\n" : "");
        at += size + 1;
    }
}

bool rt_print_text(RtIo *io, RtBytes text)
{
    RtBuffer shown = {&io->memory};
    if (isatty(STDOUT_FILENO)) {
        add_shown_lines(&shown, text);
        text = (RtBytes){shown.bytes, shown.size};
    }
    bool printed = shown.failed ? rt_io_no_memory(io)
                                : rt_io_write(io, STDOUT_FILENO, "standard output", text);
    rt_buffer_free(&shown);
    return printed;
}

typedef struct {
    RtEncoder base;
    RtEncoder *inner;
} Escaped;

static void take_bytes(RtEncoder *encoder)
{
    RtEncoder *inner = ((Escaped *)encoder)->inner;
    add_shown_lines(&encoder->out, (RtBytes){inner->out.bytes, inner->out.size});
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
