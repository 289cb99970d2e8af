/* Which partitions a table has. */
#pragma once

#include "runtime/connectors/kafka/offsets.h"
#include "runtime/connectors/name_pattern.h"

/* All zeros can be closed. */
typedef struct {
    RtKafkaClient *client;
    const RtKafkaScan *scan;
    RtNamePattern pattern;
    RtKafkaOffsets *partitions; /* at first by topic and number; those found later follow */
} RtKafkaTopics;

/* Asks the brokers. A topic that is named must exist. */
bool rt_topics_open(RtKafkaTopics *topics, RtKafkaClient *client, const RtKafkaScan *scan);
void rt_topics_close(RtKafkaTopics *topics);

/* Adds the table's partitions that are new in the brokers' listing. */
bool rt_topics_add(RtKafkaTopics *topics, const rd_kafka_metadata_t *listing);
