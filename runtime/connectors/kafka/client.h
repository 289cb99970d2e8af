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
} RtKafkaClient;

typedef struct {
    rd_kafka_type_t type;
    const weir_option
        *defaults;            /* in librdkafka's words, ending in NULL; the table's go over them */
    const weir_option *fixed; /* likewise, but these go over the table's */
    void (*prepare)(rd_kafka_conf_t *conf); /* sets callbacks; may be NULL */
} RtKafkaSetup;

/* Returns once a broker has answered. It fails at once if one turns the credentials down or cannot
 * be trusted, and after 'properties.default.api.timeout.ms' if none answers. */
bool rt_kafka_client_open(RtKafkaClient *client, RtIo *io, const weir_table *table,
                          const RtKafkaSetup *setup);
void rt_kafka_client_close(RtKafkaClient *client);

/* Serves the handle's callbacks, on the job's thread, waiting up to so long for one. Errors that
 * pass are noted as an outage, which the owner ends. False after one that does not. */
bool rt_kafka_client_poll(RtKafkaClient *client, int milliseconds);
