/* The format 'avro-confluent', as far as 'debezium-avro-confluent' builds on it. A message is a
 * zero, the id of its writer's schema in four bytes, and an Avro datum. */
#pragma once

#include "runtime/formats/avro/messages.h"
#include "runtime/formats/format.h"

typedef struct {
    const RtFormat *format;
    /* Gives the fields of a datum, in the arena; false if memory ran out. NULL if they are the
     * table's. */
    bool (*wrap)(RtArena *arena, weir_table *table);
} RtConfluentDialect;

/* These serve as the members of an RtFormat and of its RtMessageKind. */
bool rt_confluent_check(const RtConfluentDialect *dialect, const weir_table *table,
                        RtOptionProblem *problem);
bool rt_confluent_check_use(const RtConfluentDialect *dialect, const weir_table *table,
                            bool written, RtOptionProblem *problem);
bool rt_confluent_share(const RtConfluentDialect *dialect, RtMessageHost *host, RtRemark *failure);
void rt_confluent_unshare(RtMessageHost *host);

/* And these deal in datums. The decoder begins with an RtAvroMessageDecoder. */
bool rt_confluent_start(RtMessageDecoder *decoder);
void rt_confluent_decode(RtMessageDecoder *decoder, RtMessages messages);
RtEncoder *rt_confluent_open_encoder(RtMessageHost *host, RtRemark *failure);
