/* Messages that each hold one Avro datum, behind a header that may say which schema it has. */
#pragma once

#include "runtime/formats/avro/rows.h"
#include "runtime/formats/messages.h"

typedef struct {
    RtMessageDecoder base;
    RtAvroRows rows;
    RtBuffer input; /* a copy of the messages, since the reader needs padding after them */
    uint32_t bounds[RT_MESSAGE_ROWS + 1];
    RtSpan datums[RT_MESSAGE_ROWS];
    RtJsonParser *parser; /* for the JSON encoding */
} RtAvroMessageDecoder;

extern const RtMessageKind rt_avro_messages;

/* For other kinds with such a decoder. */
bool rt_avro_start_messages(RtMessageDecoder *decoder, const weir_table *table);
void rt_avro_close_messages(RtMessageDecoder *decoder);

/* The plan for a message, and for any other with the same header. It is to see that the header is
 * whole. NULL ends the batch, with a failure or without. */
typedef const RtAvroPlan *RtAvroFindPlan(RtMessageDecoder *decoder, RtBytes message);

void rt_avro_decode_messages(RtMessageDecoder *decoder, RtMessages messages, size_t header_size,
                             RtAvroFindPlan *find_plan);
