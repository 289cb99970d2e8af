/* Turns a table's start and stop into an offset for each partition, by asking the brokers. */
#pragma once

#include "runtime/connectors/kafka/client.h"
#include "runtime/connectors/kafka/source_options.h"

typedef rd_kafka_topic_partition_list_t RtKafkaOffsets;

/* Each has the same partitions in the same order. */
typedef struct {
    RtKafkaOffsets *starts, *stops, *ends; /* there are no stops for a table without an end */
} RtKafkaRanges;

/* Free the ranges even after a failure. */
bool rt_kafka_find_ranges(RtKafkaClient *client, const RtKafkaScan *scan,
                          const RtKafkaOffsets *partitions, RtKafkaRanges *ranges);
void rt_kafka_free_ranges(RtKafkaRanges *ranges);

/* Sets each offset to the first at or after a time, RD_KAFKA_OFFSET_BEGINNING or _END. Any thread
 * may ask. Each partition may have an error of its own besides. */
rd_kafka_resp_err_t rt_kafka_ask_offsets(rd_kafka_t *handle, RtKafkaOffsets *offsets, int64_t time,
                                         int milliseconds);

/* Sets each offset to that of the client's group, or below 0. A failure is left in the RtIo. */
void rt_kafka_ask_committed(RtKafkaClient *client, RtKafkaOffsets *offsets);

/* Whether it comes of brokers that are away, starting or changing roles. */
bool rt_kafka_error_passes(rd_kafka_resp_err_t error);

/* After a question that was put as the job starts: whether to put it again. If not, and it failed,
 * the reason is left in the RtIo. */
bool rt_kafka_should_ask_again(RtKafkaClient *client, rd_kafka_resp_err_t error, const char *about);

enum { RT_KAFKA_QUESTION_MILLISECONDS = 5000 };
