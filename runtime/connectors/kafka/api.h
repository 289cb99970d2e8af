/* librdkafka, as `rt_kafka.rd_kafka_new(...)` and so on. A client's opening loads it. */
#pragma once

#include <librdkafka/rdkafka.h>

#include "runtime/connectors/library.h"

// clang-format off
#define RT_KAFKA_FUNCTIONS(X) \
    /* Clients */ \
    X(rd_kafka_new) \
    X(rd_kafka_err2str) \
    /* Reading */ \
    X(rd_kafka_message_timestamp) \
    /* Writing */ \
    X(rd_kafka_flush)
// clang-format on

typedef struct {
    RT_KAFKA_FUNCTIONS(RT_LIBRARY_MEMBER)
} RtKafkaApi;

extern RtKafkaApi rt_kafka;
