#include "runtime/connectors/stream.h"

#include <stdlib.h>

enum { WRITE_BYTES = 64 << 10 };

typedef struct {
    RtSink base;
    RtIo *io;
    int file;
    const char *name;
    RtEncoder *encoder;
} Stream;

static bool encoded(Stream *stream, weir_status status)
{
    return rt_io_encoded(stream->io, stream->name, status, stream->encoder->refusal);
}

static bool drain(Stream *stream)
{
    RtBuffer *out = &stream->encoder->out;
    RtBytes bytes = {out->bytes, out->size};
    out->size = 0;
    return rt_io_write(stream->io, stream->file, stream->name, bytes);
}

static bool write_rows(RtSink *sink, const weir_batch *batch)
{
    Stream *stream = (Stream *)sink;
    for (size_t row = 0; row < batch->rows; row++) {
        if (!encoded(stream, rt_encode_row(stream->encoder, batch, row)))
            return false;
        if (stream->encoder->out.size >= WRITE_BYTES && !drain(stream))
            return false;
    }
    return true;
}

static bool flush(RtSink *sink)
{
    Stream *stream = (Stream *)sink;
    return encoded(stream, rt_encode_flush(stream->encoder, false)) && drain(stream);
}

static bool finish(RtSink *sink)
{
    Stream *stream = (Stream *)sink;
    return encoded(stream, rt_encode_flush(stream->encoder, true)) && drain(stream);
}

static void close_stream(RtSink *sink)
{
    rt_encoder_close(((Stream *)sink)->encoder);
    free(sink);
}

RtSink *rt_stream_open(RtIo *io, int file, const char *name, RtEncoder *encoder)
{
    static const RtSinkKind kind = {write_rows, flush, finish, close_stream};
    Stream *stream = encoder ? malloc(sizeof *stream) : NULL;
    if (!stream) {
        rt_encoder_close(encoder);
        rt_io_no_memory(io);
        return NULL;
    }
    *stream = (Stream){{.kind = &kind}, io, file, name, encoder};
    return &stream->base;
}
