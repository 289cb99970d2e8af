/* Walks over one value by its schema alone, with no table in view. */
#pragma once

#include "runtime/formats/avro/schema.h"

void rt_avro_skip(RtAvroCursor *in, const RtAvroSchema *schema);

/* These take the scalars that have bytes which no value has. */
bool rt_avro_take_boolean(RtAvroCursor *in);
int64_t rt_avro_take_integer(RtAvroCursor *in, const RtAvroSchema *schema);
RtSpan rt_avro_take_text(RtAvroCursor *in);

/* Of bytes, a string or a fixed. */
RtSpan rt_avro_take_span(RtAvroCursor *in, const RtAvroSchema *schema);

double rt_avro_take_real(RtAvroCursor *in, const RtAvroSchema *schema);

/* Rewrites a value in Avro's JSON encoding. */
void rt_avro_to_json(RtAvroCursor *in, const RtAvroSchema *schema, RtBuffer *out);

/* The reverse. A field's default differs from the encoding in that it names no union's branch. */
RtAvroFault rt_avro_from_json(const RtJson *json, const RtAvroSchema *schema, bool is_default,
                              RtBuffer *out);

/* Likewise from text, which a failure calls a `noun`; it then adds nothing. */
bool rt_avro_rewrite_json(RtJsonParser *parser, RtSpan text, const char *noun,
                          const RtAvroSchema *schema, RtBuffer *out, RtRemark *failure);
