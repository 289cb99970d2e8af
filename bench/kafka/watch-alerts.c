/* Waits for so many alerts. For each, prints the clock as it was first seen, and a JSON object. */
#include "bench/kafka/client.h"

#include <mysql.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char usage[] =
    "usage: watch-alerts COUNT BROKERS TOPIC   where an alert is JSON\n"
    "       watch-alerts COUNT SOCKET          of MariaDB, which has weir.alerts";

static void watch_topic(long count, const char *brokers, const char *topic)
{
    rd_kafka_queue_t *queue = read_topic(rd_kafka_conf_new(), brokers, topic);
    while (count--) {
        rd_kafka_message_t *message = rd_kafka_consume_queue(queue, -1);
        check(message->err);
        printf("%ld %.*s\n", (long)now_ns(), (int)message->len, (const char *)message->payload);
        rd_kafka_message_destroy(message);
    }
}

/* Asks each millisecond for what is new, since alerts come in order of time. */
static void watch_table(long count, const char *socket)
{
    MYSQL *database = mysql_init(NULL);
    if (!mysql_real_connect(database, NULL, "root", NULL, "weir", 0, socket, 0))
        errx(1, "%s", mysql_error(database));
    for (char latest[32] = "2000-01-01", query[128]; count; usleep(1000)) {
        snprintf(query, sizeof query,
                 "SELECT detected_at FROM alerts WHERE detected_at > '%s' ORDER BY 1", latest);
        MYSQL_RES *rows = mysql_query(database, query) ? NULL : mysql_store_result(database);
        if (!rows)
            errx(1, "%s", mysql_error(database));
        for (MYSQL_ROW row; count && (row = mysql_fetch_row(rows)); count--) {
            printf("%ld {\"detected_at\":\"%s\"}\n", (long)now_ns(), row[0]);
            snprintf(latest, sizeof latest, "%s", row[0]);
        }
        mysql_free_result(rows);
    }
}

int main(int argc, char **argv)
{
    if (argc == 4)
        watch_topic(strtol(argv[1], NULL, 10), argv[2], argv[3]);
    else if (argc == 3)
        watch_table(strtol(argv[1], NULL, 10), argv[2]);
    else
        errx(2, "%s", usage);
    return 0;
}
