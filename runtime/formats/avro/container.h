/* The framing of container files: a header with the schema, then blocks of rows. A reader that
 * fails with RT_AVRO_CUT_SHORT in its cursor may yet succeed, given more bytes. */
#pragma once

#include "runtime/formats/avro/codec.h"

typedef struct {
    RtSpan schema;
    RtAvroCodecKind codec;
    char sync[RT_AVRO_SYNC_SIZE];
} RtAvroHeader;

typedef struct {
    int64_t rows;
    RtSpan bytes; /* as they are stored */
} RtAvroBlock;

bool rt_avro_take_header(RtAvroCursor *in, RtAvroHeader *header, RtRemark *failure);
bool rt_avro_take_block(RtAvroCursor *in, const RtAvroHeader *header, RtAvroBlock *block,
                        RtRemark *failure);

void rt_avro_add_header(RtBuffer *out, const RtAvroHeader *header);
void rt_avro_add_block(RtBuffer *out, const RtAvroHeader *header, const RtAvroBlock *block);
