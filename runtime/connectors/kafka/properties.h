/* A table's 'properties.*', which are written for Kafka's Java clients, in librdkafka's words. */
#pragma once

#include "runtime/connectors/check.h"
#include "runtime/connectors/kafka/api.h"

#define RT_KAFKA_PROPERTY "properties."
#define RT_KAFKA_SERVERS RT_KAFKA_PROPERTY "bootstrap.servers"

/* Sets those that apply to this type of client. */
bool rt_kafka_properties_apply(const weir_table *table, rd_kafka_type_t type, rd_kafka_conf_t *conf,
                               RtOptionProblem *problem);
