/* What the benchmark's clients of Kafka share. Any failure ends the program. */
#pragma once

#include <err.h>
#include <librdkafka/rdkafka.h>
#include <stdint.h>
#include <time.h>

static inline int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static inline void check(rd_kafka_resp_err_t error)
{
    if (error)
        errx(1, "%s", rd_kafka_err2str(error));
}

static inline void configure(rd_kafka_conf_t *conf, const char *name, const char *value)
{
    char reason[256];
    if (rd_kafka_conf_set(conf, name, value, reason, sizeof reason))
        errx(1, "%s", reason);
}

static inline rd_kafka_t *open_client(rd_kafka_type_t type, rd_kafka_conf_t *conf,
                                      const char *brokers)
{
    char reason[256];
    configure(conf, "bootstrap.servers", brokers);
    configure(conf, "socket.nagle.disable", "true");
    rd_kafka_t *client = rd_kafka_new(type, conf, reason, sizeof reason);
    if (!client)
        errx(1, "%s", reason);
    return client;
}

/* Asking also spares a new client the second that it may wait before it looks for a topic. */
static inline int count_partitions(rd_kafka_t *client, rd_kafka_topic_t *topic)
{
    const rd_kafka_metadata_t *metadata;
    check(rd_kafka_metadata(client, 0, topic, &metadata, 60000));
    check(metadata->topics[0].err);
    int count = metadata->topics[0].partition_cnt;
    rd_kafka_metadata_destroy(metadata);
    return count;
}

/* One queue with all of a topic's messages. */
static inline rd_kafka_queue_t *read_topic(rd_kafka_conf_t *conf, const char *brokers,
                                           const char *name)
{
    configure(conf, "enable.auto.commit", "false");
    configure(conf, "enable.auto.offset.store", "false");
    rd_kafka_t *client = open_client(RD_KAFKA_CONSUMER, conf, brokers);
    rd_kafka_topic_t *topic = rd_kafka_topic_new(client, name, NULL);
    rd_kafka_queue_t *queue = rd_kafka_queue_new(client);
    for (int partition = count_partitions(client, topic); partition--;)
        if (rd_kafka_consume_start_queue(topic, partition, 0, queue))
            check(rd_kafka_last_error());
    return queue;
}
