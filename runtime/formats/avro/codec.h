/* Compresses the blocks of container files. */
#pragma once

#include "runtime/formats/avro/wire.h"
#include "runtime/formats/decoder.h"

typedef enum {
    RT_AVRO_UNCOMPRESSED,
    RT_AVRO_DEFLATE,
    RT_AVRO_SNAPPY,
    RT_AVRO_ZSTANDARD
} RtAvroCodecKind;

extern const char *const rt_avro_codec_names[]; /* of each kind, and then NULL */

typedef struct RtAvroCodec RtAvroCodec;

RtAvroCodec *rt_avro_codec_open(RtMemory *memory); /* NULL if memory ran out */
void rt_avro_codec_close(RtAvroCodec *codec);      /* takes NULL too */

/* These replace *block with bytes that last until the next call, and that have RT_AVRO_PADDING more
 * after them; without compression they leave it alone. */
bool rt_avro_compress(RtAvroCodec *codec, RtAvroCodecKind kind, RtSpan *block, RtRemark *failure);
bool rt_avro_expand(RtAvroCodec *codec, RtAvroCodecKind kind, RtSpan *block, RtRemark *failure);
