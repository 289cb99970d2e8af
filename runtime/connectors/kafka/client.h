/* A librdkafka handle that is set up from a table's 'properties.*', and what has gone wrong with
 * its brokers. librdkafka itself connects again, with back-off. */
#pragma once

#include "runtime/connectors/kafka/api.h"
#include "runtime/connectors/outage.h"

/* All zeros can be closed. It must not move once it is open, and is the handle's opaque. */
typedef struct {
    rd_kafka_t *handle;
    RtIo *io;
    const weir_table *table;
    RtOutage outage;
    int timeout; /* 'properties.default.api.timeout.ms' */
    bool has_connected, has_failed;
    _Atomic bool is_up; /* the last broker to change its state became ready */
    char last_error[512];
    int64_t logged_at;
} RtKafkaClient;

/* Its lists are in librdkafka's words, and end in a NULL key. Any but `type` may be NULL. */
typedef struct {
    rd_kafka_type_t type;
    const weir_option *defaults;            /* the table's go over these */
    const weir_option *fixed;               /* these go over the table's */
    void (*prepare)(rd_kafka_conf_t *conf); /* sets callbacks */
} RtKafkaSetup;

/* Returns once a broker has answered. It fails at once if one turns the credentials down or cannot
 * be trusted, and after `timeout` if none answers. */
bool rt_kafka_client_open(RtKafkaClient *client, RtIo *io, const weir_table *table,
                          const RtKafkaSetup *setup);

/* The owner has let go of its topics, queues and messages. A consumer is not closed here. */
void rt_kafka_client_close(RtKafkaClient *client);

/* Serves the handle's callbacks, on the job's thread, waiting up to so long for one. Errors that
 * pass are noted as an outage, which the owner ends, or a producer's new connection. False after
 * any other. */
bool rt_kafka_client_poll(RtKafkaClient *client, int milliseconds);

/* Leaves "table NAME: ..." in the RtIo, and returns false, as every poll then does. */
__attribute__((format(printf, 2, 3))) bool rt_kafka_client_fail(RtKafkaClient *client,
                                                                const char *format, ...);
