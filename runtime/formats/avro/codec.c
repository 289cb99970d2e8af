/* zlib and libzstd are sealed in with this file, and allocate through the query's memory. libsnappy
 * needs the C++ library, so it is loaded only when a block calls for it. */
#include "runtime/formats/avro/codec.h"

#include <dlfcn.h>
#include <endian.h>
#include <snappy-c.h>
#define ZLIB_CONST
#include <zlib.h>
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>
#include <zstd_errors.h>

#include "runtime/formats/avro/problems.h"

enum { FIRST_ROOM = 128 << 10, DEFLATE_MEMORY_LEVEL = 8 };

const char *const rt_avro_codec_names[] = {"null", "deflate", "snappy", "zstandard", NULL};

typedef enum { DONE, NO_ROOM, DAMAGED, WRONG_CHECKSUM, NO_MEMORY, NO_LIBRARY } Outcome;

/* Each library's state is made on first use. */
struct RtAvroCodec {
    RtBuffer out;
    z_stream deflater, inflater;
    ZSTD_CCtx *zstd_compressor;
    ZSTD_DCtx *zstd_expander;
    void *snappy;
    __typeof__(snappy_compress) *snappy_compress;
    __typeof__(snappy_uncompress) *snappy_uncompress;
};

/* Fills up to *size bytes of `out`, and sets *size to how many. */
typedef Outcome Transform(RtAvroCodec *codec, RtSpan in, char *out, size_t *size);

/* ---- Memory: the libraries do not say how large a block is when they free it ---- */

typedef struct {
    _Alignas(max_align_t) size_t size;
} Prefix;

static void *allocate(void *memory, size_t size)
{
    Prefix *prefix = rt_resize(memory, NULL, 0, sizeof *prefix + size);
    if (!prefix)
        return NULL;
    prefix->size = sizeof *prefix + size;
    return prefix + 1;
}

static void *allocate_items(void *memory, unsigned count, unsigned size)
{
    return allocate(memory, (size_t)count * size);
}

static void release(void *memory, void *block)
{
    if (block)
        rt_free(memory, (Prefix *)block - 1, ((Prefix *)block - 1)->size);
}

/* ---- Deflate, with no header or checksum ---- */

static Outcome run_zlib(z_stream *stream, int (*run)(z_stream *, int), RtSpan in, char *out,
                        size_t *size)
{
    stream->next_in = (const Bytef *)in.begin;
    stream->avail_in = (uInt)rt_span_size(in);
    stream->next_out = (Bytef *)out;
    stream->avail_out = (uInt)*size;
    int status = run(stream, Z_FINISH);
    *size -= stream->avail_out;
    if (status == Z_STREAM_END) /* Python's writers leave part of zlib's checksum after the end */
        return DONE;
    if (status == Z_MEM_ERROR)
        return NO_MEMORY;
    return status == Z_DATA_ERROR || stream->avail_out ? DAMAGED : NO_ROOM;
}

static Outcome deflate_block(RtAvroCodec *codec, RtSpan in, char *out, size_t *size)
{
    z_stream *stream = &codec->deflater;
    int status = stream->state ? deflateReset(stream)
                               : deflateInit2(stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS,
                                              DEFLATE_MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
    return status == Z_OK ? run_zlib(stream, deflate, in, out, size) : NO_MEMORY;
}

static Outcome inflate_block(RtAvroCodec *codec, RtSpan in, char *out, size_t *size)
{
    z_stream *stream = &codec->inflater;
    int status = stream->state ? inflateReset(stream) : inflateInit2(stream, -MAX_WBITS);
    return status == Z_OK ? run_zlib(stream, inflate, in, out, size) : NO_MEMORY;
}

/* ---- Snappy, followed by a CRC of the plain bytes ---- */

static bool load_snappy(RtAvroCodec *codec)
{
    if (!codec->snappy)
        codec->snappy = dlopen("libsnappy.so.1", RTLD_NOW | RTLD_NODELETE);
    if (codec->snappy && !codec->snappy_compress) {
        codec->snappy_compress = dlsym(codec->snappy, "snappy_compress");
        codec->snappy_uncompress = dlsym(codec->snappy, "snappy_uncompress");
    }
    return codec->snappy_compress && codec->snappy_uncompress;
}

static uint32_t stored_checksum(const char *bytes, size_t size)
{
    return htobe32((uint32_t)crc32_z(0, (const Bytef *)bytes, size));
}

static Outcome snappy_compress_block(RtAvroCodec *codec, RtSpan in, char *out, size_t *size)
{
    uint32_t checksum = stored_checksum(in.begin, rt_span_size(in));
    if (!load_snappy(codec))
        return NO_LIBRARY;
    *size -= sizeof checksum;
    if (codec->snappy_compress(in.begin, rt_span_size(in), out, size) != SNAPPY_OK)
        return NO_ROOM;
    memcpy(out + *size, &checksum, sizeof checksum);
    *size += sizeof checksum;
    return DONE;
}

static Outcome snappy_expand_block(RtAvroCodec *codec, RtSpan in, char *out, size_t *size)
{
    uint32_t checksum = 0;
    if (!load_snappy(codec))
        return NO_LIBRARY;
    if (rt_span_size(in) < sizeof checksum)
        return DAMAGED;
    in.end -= sizeof checksum;
    memcpy(&checksum, in.end, sizeof checksum);
    snappy_status status = codec->snappy_uncompress(in.begin, rt_span_size(in), out, size);
    if (status != SNAPPY_OK)
        return status == SNAPPY_BUFFER_TOO_SMALL ? NO_ROOM : DAMAGED;
    return checksum == stored_checksum(out, *size) ? DONE : WRONG_CHECKSUM;
}

/* ---- Zstandard ---- */

static Outcome zstd_outcome(size_t result)
{
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error: return DONE;
    case ZSTD_error_dstSize_tooSmall: return NO_ROOM;
    case ZSTD_error_checksum_wrong: return WRONG_CHECKSUM;
    case ZSTD_error_memory_allocation: return NO_MEMORY;
    default: return DAMAGED;
    }
}

static ZSTD_customMem zstd_memory(const RtAvroCodec *codec)
{
    return (ZSTD_customMem){allocate, release, codec->out.memory};
}

static Outcome zstd_compress_block(RtAvroCodec *codec, RtSpan in, char *out, size_t *size)
{
    if (!codec->zstd_compressor)
        codec->zstd_compressor = ZSTD_createCCtx_advanced(zstd_memory(codec));
    if (!codec->zstd_compressor)
        return NO_MEMORY;
    ZSTD_CCtx_reset(codec->zstd_compressor, ZSTD_reset_session_only);
    ZSTD_CCtx_setParameter(codec->zstd_compressor, ZSTD_c_checksumFlag, true);
    *size = ZSTD_compress2(codec->zstd_compressor, out, *size, in.begin, rt_span_size(in));
    return zstd_outcome(*size);
}

static Outcome zstd_expand_block(RtAvroCodec *codec, RtSpan in, char *out, size_t *size)
{
    if (!codec->zstd_expander)
        codec->zstd_expander = ZSTD_createDCtx_advanced(zstd_memory(codec));
    if (!codec->zstd_expander)
        return NO_MEMORY;
    *size = ZSTD_decompressDCtx(codec->zstd_expander, out, *size, in.begin, rt_span_size(in));
    return zstd_outcome(*size);
}

/* ---- Blocks ---- */

static bool explain(Outcome outcome, RtRemark *failure)
{
    switch (outcome) {
    case DONE: return true;
    case NO_ROOM: return rt_avro_fail(failure, WEIR_LIMIT, "it holds more than 128 MB");
    case DAMAGED: return rt_avro_fail(failure, WEIR_BAD_DATA, "its compressed data is damaged");
    case WRONG_CHECKSUM: return rt_avro_fail(failure, WEIR_BAD_DATA, "its checksum is wrong");
    case NO_LIBRARY:
        return rt_avro_fail(failure, WEIR_IO,
                            "the snappy codec needs libsnappy.so.1, which cannot be loaded");
    default: return rt_avro_no_memory(failure);
    }
}

/* A block need not state its size, so the room doubles until it is enough. It is then kept. */
static bool transform(RtAvroCodec *codec, Transform *run, RtSpan *block, RtRemark *failure)
{
    size_t room =
        codec->out.capacity > FIRST_ROOM ? codec->out.capacity - RT_AVRO_PADDING - 1 : FIRST_ROOM;
    for (;; room *= 2) {
        size_t size = room = room < RT_AVRO_MAX_BLOCK ? room : RT_AVRO_MAX_BLOCK;
        char *out = rt_buffer_room(&codec->out, room + RT_AVRO_PADDING);
        Outcome outcome = out ? run(codec, *block, out, &size) : NO_MEMORY;
        if (outcome == DONE)
            *block = (RtSpan){out, memset(out + size, 0, RT_AVRO_PADDING)};
        if (outcome != NO_ROOM || room == RT_AVRO_MAX_BLOCK)
            return explain(outcome, failure);
    }
}

bool rt_avro_compress(RtAvroCodec *codec, RtAvroCodecKind kind, RtSpan *block, RtRemark *failure)
{
    static Transform *const ways[] = {NULL, deflate_block, snappy_compress_block,
                                      zstd_compress_block};
    return !ways[kind] || transform(codec, ways[kind], block, failure);
}

bool rt_avro_expand(RtAvroCodec *codec, RtAvroCodecKind kind, RtSpan *block, RtRemark *failure)
{
    static Transform *const ways[] = {NULL, inflate_block, snappy_expand_block, zstd_expand_block};
    return !ways[kind] || transform(codec, ways[kind], block, failure);
}

RtAvroCodec *rt_avro_codec_open(RtMemory *memory)
{
    RtAvroCodec *codec = rt_allocate_zeroed(memory, sizeof *codec);
    z_stream stream = {.zalloc = allocate_items, .zfree = release, .opaque = memory};
    if (codec)
        *codec = (RtAvroCodec){{memory}, stream, stream};
    return codec;
}

void rt_avro_codec_close(RtAvroCodec *codec)
{
    if (!codec)
        return;
    deflateEnd(&codec->deflater);
    inflateEnd(&codec->inflater);
    ZSTD_freeCCtx(codec->zstd_compressor);
    ZSTD_freeDCtx(codec->zstd_expander);
    if (codec->snappy)
        dlclose(codec->snappy);
    rt_buffer_free(&codec->out);
    rt_free(codec->out.memory, codec, sizeof *codec);
}
