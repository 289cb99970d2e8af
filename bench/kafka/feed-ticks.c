/* Sends gen-ticks' lines to a topic, each with its symbol as key and its time as timestamp. */
#include "bench/kafka/client.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
    "usage: feed-ticks BROKERS TOPIC avro|json [RATE] < ticks.csv\n"
    "  RATE  send so many a second, and print each one's time and the clock as it was sent";

enum { LINE = 128, MESSAGE = 2 * LINE, NOT_NULL = 1 };

typedef struct {
    const char *symbol, *price, *volume, *time;
    int64_t ms;
} Tick;

static Tick parse_tick(char *line)
{
    Tick tick = {0};
    tick.symbol = strsep(&line, ",");
    tick.price = strsep(&line, ",");
    tick.volume = strsep(&line, ",");
    tick.time = strsep(&line, "\n");
    struct tm parts = {0};
    const char *fraction = tick.time ? strptime(tick.time, "%F %T.", &parts) : NULL;
    if (!fraction)
        errx(1, "a line is not a tick");
    tick.ms = timegm(&parts) * 1000 + strtol(fraction, NULL, 10);
    return tick;
}

static char *put_long(char *at, uint64_t natural)
{
    uint64_t zigzag = natural * 2;
    for (; zigzag > 127; zigzag >>= 7)
        *at++ = (char)(zigzag | 128);
    *at++ = (char)zigzag;
    return at;
}

/* In the schema that Flink derives, where each field is a union with null. */
static size_t as_avro(Tick tick, char *message)
{
    double price = strtod(tick.price, NULL);
    char *at = stpcpy(put_long(put_long(message, NOT_NULL), strlen(tick.symbol)), tick.symbol);
    at = mempcpy(put_long(at, NOT_NULL), &price, sizeof price);
    at = put_long(put_long(at, NOT_NULL), strtoull(tick.volume, NULL, 10));
    return (size_t)(put_long(put_long(at, NOT_NULL), (uint64_t)tick.ms) - message);
}

static size_t as_json(Tick tick, char *message)
{
    return (size_t)snprintf(message, MESSAGE,
                            "{\"symbol\":\"%s\",\"price\":%s,\"volume\":%s,\"ts\":\"%s\"}",
                            tick.symbol, tick.price, tick.volume, tick.time);
}

static void delivered(rd_kafka_t *client, const rd_kafka_message_t *message, void *opaque)
{
    (void)client, (void)opaque;
    check(message->err);
}

static rd_kafka_t *open_producer(const char *brokers, bool paced)
{
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    configure(conf, "partitioner", "murmur2");
    configure(conf, "enable.idempotence", "true");
    configure(conf, "linger.ms", paced ? "1" : "50");
    configure(conf, "reconnect.backoff.max.ms", "500");
    configure(conf, "log_level", "2");
    configure(conf, "delivery.report.only.error", "true");
    rd_kafka_conf_set_dr_msg_cb(conf, delivered);
    return open_client(RD_KAFKA_PRODUCER, conf, brokers);
}

static void send_tick(rd_kafka_t *producer, rd_kafka_topic_t *topic, Tick tick, bool json)
{
    char message[MESSAGE];
    size_t size = json ? as_json(tick, message) : as_avro(tick, message);
    for (;; rd_kafka_poll(producer, 1)) {
        rd_kafka_resp_err_t error = rd_kafka_producev(
            producer, RD_KAFKA_V_RKT(topic), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
            RD_KAFKA_V_KEY(tick.symbol, strlen(tick.symbol)), RD_KAFKA_V_VALUE(message, size),
            RD_KAFKA_V_TIMESTAMP(tick.ms), RD_KAFKA_V_END);
        if (error != RD_KAFKA_RESP_ERR__QUEUE_FULL) {
            check(error);
            return;
        }
    }
}

int main(int argc, char **argv)
{
    if (argc < 4)
        errx(2, "%s", usage);
    bool json = !strcmp(argv[3], "json");
    long rate = argc > 4 ? strtol(argv[4], NULL, 10) : 0;
    rd_kafka_t *producer = open_producer(argv[1], rate);
    rd_kafka_topic_t *topic = rd_kafka_topic_new(producer, argv[2], NULL);
    count_partitions(producer, topic);

    char line[LINE];
    for (int64_t sent = 0, start = now_ns(); fgets(line, sizeof line, stdin); sent++) {
        Tick tick = parse_tick(line);
        if (rate) {
            while ((now_ns() - start) / 1000 < sent * 1000000 / rate)
                usleep(200);
            printf("%ld %ld\n", (long)tick.ms, (long)now_ns());
        }
        send_tick(producer, topic, tick, json);
    }
    check(rd_kafka_flush(producer, -1));
    rd_kafka_topic_destroy(topic);
    rd_kafka_destroy(producer);
    return 0;
}
