#include "runtime/connectors/decompress.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum { EITHER_HEADER = 32 };

struct RtDecompressor {
    ZSTD_DCtx *zstd; /* or NULL, for */
    z_stream zlib;
    bool within_frame;
};

RtDecompressor *rt_decompressor_open(RtCompression compression)
{
    RtDecompressor *decompressor = calloc(1, sizeof *decompressor);
    if (!decompressor)
        return NULL;
    if (compression == RT_ZSTD)
        decompressor->zstd = ZSTD_createDCtx();
    else if (inflateInit2(&decompressor->zlib, MAX_WBITS + EITHER_HEADER) == Z_OK)
        return decompressor;
    if (decompressor->zstd)
        return decompressor;
    free(decompressor);
    return NULL;
}

void rt_decompressor_close(RtDecompressor *decompressor)
{
    if (decompressor->zstd)
        ZSTD_freeDCtx(decompressor->zstd);
    else
        inflateEnd(&decompressor->zlib);
    free(decompressor);
}

static const char *run_zstd(RtDecompressor *decompressor, RtSpan *input, void *out, size_t *size)
{
    ZSTD_inBuffer from = {input->begin, rt_span_size(*input)};
    ZSTD_outBuffer to = {out, *size};
    size_t result = ZSTD_decompressStream(decompressor->zstd, &to, &from);
    input->begin += from.pos;
    *size = to.pos;
    if (from.pos || to.pos)
        decompressor->within_frame = result != 0;
    return ZSTD_isError(result) ? ZSTD_getErrorName(result) : NULL;
}

static const char *run_zlib(RtDecompressor *decompressor, RtSpan *input, void *out, size_t *size)
{
    z_stream *stream = &decompressor->zlib;
    stream->next_in = (const Bytef *)input->begin;
    stream->avail_in = (uInt)rt_span_size(*input);
    stream->next_out = out;
    stream->avail_out = (uInt)*size;
    int result = inflate(stream, Z_NO_FLUSH);
    input->begin = (const char *)stream->next_in;
    *size -= stream->avail_out;
    if (result == Z_BUF_ERROR) /* there was nothing to do */
        return NULL;
    decompressor->within_frame = result != Z_STREAM_END;
    if (result == Z_STREAM_END)
        result = inflateReset(stream);
    if (result == Z_OK)
        return NULL;
    return stream->msg ? stream->msg : zError(result);
}

const char *rt_decompress(RtDecompressor *decompressor, RtSpan *input, char *out, size_t *size)
{
    return (decompressor->zstd ? run_zstd : run_zlib)(decompressor, input, out, size);
}

bool rt_decompressor_is_whole(const RtDecompressor *decompressor)
{
    return !decompressor->within_frame;
}
