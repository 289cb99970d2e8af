/* The parts of rt_avro_format. */
#pragma once

#include "runtime/formats/avro/options.h"
#include "runtime/formats/avro/plan.h"
#include "runtime/formats/format.h"

extern const RtDecoderKind rt_avro_decoder;
extern const RtEncoderKind rt_avro_encoder;
RtDescribe rt_avro_describe;

/* The schema of bare messages: the one that the options state, or else the table's own. */
const RtAvroSchema *rt_avro_message_schema(RtArena *arena, const weir_table *table,
                                           const RtAvroOptions *options, RtRemark *failure);

/* As rt_avro_plan, with what the options say of the reader. */
const RtAvroPlan *rt_avro_plan_table(RtArena *arena, const RtAvroSchema *writer,
                                     const weir_table *table, const RtAvroOptions *options,
                                     RtRemark *failure);
