/* The parts of the connectors 'kafka' and 'upsert-kafka'. */
#pragma once

#include "runtime/connectors/connector.h"

extern const RtConnector rt_kafka_connector, rt_upsert_kafka_connector;

bool rt_kafka_is_upsert(const weir_table *table);

/* Each judges only the values of its own options. */
bool rt_kafka_source_check(const weir_table *table, RtOptionProblem *problem);
bool rt_kafka_sink_check(const weir_table *table, RtOptionProblem *problem);

bool rt_kafka_is_bounded(const weir_table *table);
RtSource *rt_kafka_source_open(RtIo *io, const weir_table *table);
RtSink *rt_kafka_sink_open(RtIo *io, const weir_table *table);
bool rt_kafka_was_committed(RtIo *io, const weir_table *table, uint64_t checkpoint, bool *was);

/* Whether its sink writes in transactions, if there are checkpoints. */
bool rt_kafka_may_transact(const weir_table *table);
