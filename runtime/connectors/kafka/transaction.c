#include "runtime/connectors/kafka/transaction.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/connectors/bookmarks.h"
#include "runtime/connectors/kafka/connector.h"
#include "runtime/connectors/kafka/offsets.h"
#include "runtime/connectors/kafka/properties.h"

/* In milliseconds. A broker forgets an idle group's offsets, by default after a week. */
enum { ATTEMPT = 2000, OFFSETS_SURELY_KEPT = 24 * 3600 * 1000 };

/* ---- Calls that may have to be made again ---- */

/* Takes the error. If the answer is no and there was one, the reason is left in the RtIo. */
static bool should_repeat(RtProducer *producer, rd_kafka_error_t *error, const char *verb)
{
    RtKafkaClient *client = &producer->client;
    if (!error) {
        rt_outage_end(&client->outage);
        rt_outage_end(&producer->stall);
        return false;
    }
    const char *reason = rt_kafka.rd_kafka_error_string(error);
    bool repeats = rt_kafka.rd_kafka_error_is_retriable(error) && rt_kafka_client_poll(client, 0);
    if (repeats) /* a broker that is up ends an outage, but only an answer ends a stall */
        rt_outage_note(client->outage.since ? &client->outage : &producer->stall, reason);
    repeats = repeats && !rt_outage_gives_up(&client->outage);
    if (!repeats)
        rt_kafka_client_fail(
            client,
            "cannot %s a transaction: %s; the same command resumes from the last checkpoint", verb,
            reason);
    rt_kafka.rd_kafka_error_destroy(error);
    return repeats;
}

/* It fences any earlier run, and ends the transaction that one left. */
static bool open_producer(RtTransaction *transaction, RtIo *io, const weir_table *table)
{
    RtProducer *producer = &transaction->producer;
    const char *timeout = rt_option_text(table, RT_KAFKA_PROPERTY "transaction.timeout.ms");
    const weir_option fixed[] = {
        {"transactional.id", transaction->id},
        {"transaction.timeout.ms", timeout ? timeout : "900000"}, /* the most that brokers allow */
        {NULL},
    };
    if (!rt_producer_open(producer, io, table, fixed))
        return false;
    /* A cluster's first transaction waits for a topic to be made, which is no outage. */
    for (int wait = producer->client.timeout;
         should_repeat(producer, rt_kafka.rd_kafka_init_transactions(producer->client.handle, wait),
                       "begin");)
        wait = ATTEMPT;
    return !producer->client.has_failed;
}

/* ---- Committing, on the checkpoint's thread ---- */

static RtKafkaOffsets *place_of_number(const char *topic)
{
    RtKafkaOffsets *place = rt_kafka.rd_kafka_topic_partition_list_new(1);
    rt_kafka.rd_kafka_topic_partition_list_add(place, topic, 0);
    return place;
}

static void report_to(RtProducer *producer, RtIo *io)
{
    producer->client.io = producer->client.outage.io = producer->stall.io = io;
}

static bool secure(RtCommit *commit, RtIo *io)
{
    RtTransaction *transaction = (RtTransaction *)commit;
    RtProducer *producer = &transaction->producer;
    report_to(producer, io);
    if (!rt_producer_drain(producer))
        return false;
    RtKafkaOffsets *number = place_of_number(transaction->topic);
    rd_kafka_consumer_group_metadata_t *group =
        rt_kafka.rd_kafka_consumer_group_metadata_new(transaction->id);
    number->elems->offset = (int64_t)transaction->checkpoint;
    while (should_repeat(producer,
                         rt_kafka.rd_kafka_send_offsets_to_transaction(
                             producer->client.handle, number, group, producer->client.timeout),
                         "add to")) {
    }
    rt_kafka.rd_kafka_consumer_group_metadata_destroy(group);
    rt_kafka.rd_kafka_topic_partition_list_destroy(number);
    return !producer->client.has_failed;
}

static bool apply(RtCommit *commit, RtIo *io)
{
    (void)io;
    RtTransaction *transaction = (RtTransaction *)commit;
    RtProducer *producer = &transaction->producer;
    while (should_repeat(producer,
                         rt_kafka.rd_kafka_commit_transaction(producer->client.handle, ATTEMPT),
                         "commit")) {
    }
    transaction->is_open = producer->client.has_failed;
    return !transaction->is_open;
}

static void close_commit(RtCommit *commit, bool may_be_stored)
{
    (void)may_be_stored;
    RtTransaction *transaction = (RtTransaction *)commit;
    report_to(&transaction->producer, transaction->io);
    transaction->checkpoint = 0;
    transaction->topic = NULL;
}

/* ---- For the sinks ---- */

bool rt_transaction_admit(RtTransaction *transaction, const char *topic)
{
    RtProducer *producer = &transaction->producer;
    if (!transaction->is_open)
        should_repeat(producer, rt_kafka.rd_kafka_begin_transaction(producer->client.handle),
                      "begin");
    transaction->topic = topic;
    transaction->is_open = true;
    return !producer->client.has_failed;
}

void rt_transaction_prepare(RtTransaction *transaction, uint64_t checkpoint, RtBuffer *bookmarks,
                            RtCommit **commit)
{
    transaction->prepared = (transaction->prepared + 1) % transaction->users;
    if (transaction->prepared || !transaction->topic)
        return;
    rt_add_bookmark(bookmarks, transaction->id,
                    (RtFact[]){{"begun at", rt_epoch_milliseconds()}, {0}});
    rt_add_bookmark(bookmarks, transaction->topic, (RtFact[]){{"partition", 0}, {0}});
    transaction->checkpoint = checkpoint;
    *commit = &transaction->commit;
}

static bool has_properties_of(const weir_table *table, const weir_table *other)
{
    for (uint32_t i = 0; i < other->option_count; i++) {
        const char *key = other->options[i].key, *own = rt_option_text(table, key);
        if (!strncmp(key, RT_KAFKA_PROPERTY, strlen(RT_KAFKA_PROPERTY)) &&
            strcmp(key, RT_KAFKA_PROPERTY "group.id") != 0 &&
            (!own || strcmp(own, rt_option_text(other, key)) != 0))
            return false;
    }
    return true;
}

RtTransaction *rt_transaction_join(RtIo *io, const weir_table *table, bool *is_joined)
{
    RtTransaction *transaction = io->transaction;
    if (transaction) {
        const weir_table *first = transaction->producer.client.table;
        transaction->users++;
        *is_joined = (has_properties_of(table, first) && has_properties_of(first, table)) ||
                     rt_io_fail(io,
                                "tables %s and %s are written in one transaction, so they need the "
                                "same 'properties.*'; or give one 'sink.delivery-guarantee' = "
                                "'at-least-once'",
                                first->name, table->name);
        return transaction;
    }
    transaction = io->transaction = rt_io_allocate(io, sizeof *transaction);
    if (!transaction)
        return NULL;
    const char *prefix = rt_option_text(table, "sink.transactional-id-prefix");
    *transaction = (RtTransaction){{secure, apply, close_commit, .decides = true}, io, .users = 1};
    snprintf(transaction->id, sizeof transaction->id, "%.200s-%016" PRIx64,
             prefix ? prefix : "weir", io->job);
    *is_joined = open_producer(transaction, io, table);
    return transaction;
}

/* Readers of committed records would otherwise wait until the next run, or the time-out. */
void rt_transaction_leave(RtTransaction *transaction)
{
    if (--transaction->users)
        return;
    RtKafkaClient *client = &transaction->producer.client;
    transaction->producer.is_abandoned = true;
    rd_kafka_error_t *error =
        transaction->is_open ? rt_kafka.rd_kafka_abort_transaction(client->handle, ATTEMPT) : NULL;
    if (error)
        rt_kafka.rd_kafka_error_destroy(error);
    rt_producer_close(&transaction->producer);
    transaction->io->transaction = NULL;
    free(transaction);
}

/* ---- After a crash ---- */

static bool read_number(RtIo *io, const weir_table *table, const char *group, const char *topic,
                        int64_t *number)
{
    const weir_option fixed[] = {
        {"group.id", group}, {"isolation.level", "read_committed"}, {NULL}};
    RtKafkaClient client;
    if (rt_kafka_client_open(&client, io, table,
                             &(RtKafkaSetup){RD_KAFKA_CONSUMER, .fixed = fixed})) {
        RtKafkaOffsets *place = place_of_number(topic);
        rt_kafka_ask_committed(&client, place);
        *number = place->elems->offset;
        rt_kafka.rd_kafka_topic_partition_list_destroy(place);
    }
    rt_kafka_client_close(&client);
    return !io->failure[0];
}

bool rt_kafka_was_committed(RtIo *io, const weir_table *table, uint64_t checkpoint, bool *was)
{
    RtWire rest = rt_wire_of(io->bookmarks);
    RtBookmark group, topic;
    if (!rt_next_bookmark(&rest, &group) || !rt_next_bookmark(&rest, &topic))
        return rt_io_fail(io, "the checkpoint names no transaction for table %s", table->name);
    RtTransaction fence = {0};
    int64_t number = -1;
    snprintf(fence.id, sizeof fence.id, "%s", group.name);
    bool is_known =
        open_producer(&fence, io, table) && read_number(io, table, group.name, topic.name, &number);
    rt_producer_close(&fence.producer);
    *was = number == (int64_t)checkpoint;
    if (!is_known || number >= 0 ||
        rt_epoch_milliseconds() - rt_bookmark_fact(&group, "begun at", 0) < OFFSETS_SURELY_KEPT)
        return is_known;
    return rt_io_fail(io,
                      "Kafka may have forgotten whether the last rows for table %s were committed; "
                      "remove the file checkpoint.pending to write them again, or rename it to "
                      "checkpoint to leave them out",
                      table->name);
}
