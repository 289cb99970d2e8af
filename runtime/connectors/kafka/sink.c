/* The sinks of 'kafka' and 'upsert-kafka': each row becomes a record, with what its METADATA
 * columns say, for a producer. */
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/connectors/kafka/connector.h"
#include "runtime/connectors/kafka/sink_options.h"
#include "runtime/connectors/kafka/source_options.h"
#include "runtime/connectors/kafka/transaction.h"
#include "runtime/connectors/name_pattern.h"
#include "runtime/connectors/upserts.h"
#include "runtime/values/nested.h"

enum { CROWDED_BYTES = 32 << 20 };

/* ---- Topics ---- */

typedef struct {
    char name[RT_TOPIC_MAX + 2]; /* first, so that a name is a key of the tree */
    rd_kafka_topic_t *handle;
    RtRecordWriter *writer;
} Topic;

typedef struct {
    RtSink sink;
    RtIo *io;
    const weir_table *table;
    RtKafkaSinkOptions options;
    RtProducer *producer; /* its own, or that of the transaction */
    RtProducer own;
    RtTransaction *transaction;
    void *topics; /* a tree of tsearch */
    Topic *last_topic;
    RtNamePattern pattern; /* that any other must match */
    RtUpserts *held;
    int64_t held_since;

    /* Rows that came while the transaction was being committed, all of them. */
    RtUpserts *backlog;
    weir_table keyless;
    RtIo backlog_io;
} KafkaSink;

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void close_topic(void *node)
{
    Topic *topic = node;
    if (topic->handle)
        rt_kafka.rd_kafka_topic_destroy(topic->handle);
    rt_record_writer_close(topic->writer);
    free(topic);
}

static Topic *find_topic(const KafkaSink *self, const char *name)
{
    Topic *const *node = (Topic *const *)tfind(name, &self->topics, compare_names);
    return node ? *node : NULL;
}

static Topic *open_topic(KafkaSink *self, const char *name)
{
    Topic *topic = rt_io_allocate(self->io, sizeof *topic);
    if (!topic)
        return NULL;
    snprintf(topic->name, sizeof topic->name, "%s", name);
    topic->handle = rt_producer_find_topic(self->producer, name);
    if (topic->handle)
        topic->writer = rt_record_writer_open(self->io, self->table,
                                              rt_kafka_is_upsert(self->table), topic->name);
    if (topic->writer &&
        (tsearch(topic, &self->topics, compare_names) || rt_io_no_memory(self->io)))
        return topic;
    close_topic(topic);
    return NULL;
}

static bool open_topics(KafkaSink *self)
{
    const char *rest = rt_option_text(self->table, "topic");
    if (!rest)
        return rt_name_pattern_open(&self->pattern, self->io,
                                    rt_option_text(self->table, "topic-pattern"));
    for (char name[RT_TOPIC_MAX + 2]; rt_kafka_take_topic(&rest, name);) {
        if (!find_topic(self, name))
            self->last_topic = open_topic(self, name);
        if (!self->last_topic)
            return false;
    }
    return true;
}

/* NULL for a NULL. */
static const void *value_at(const weir_batch *batch, int column, size_t row, size_t size)
{
    const weir_column *values = column == RT_NO_COLUMN ? NULL : &batch->columns[column];
    return !values || (values->nulls && values->nulls[row])
               ? NULL
               : (const char *)values->values + row * size;
}

static bool choose_topic(KafkaSink *self, const weir_text *named)
{
    RtKafkaClient *client = &self->producer->client;
    char name[RT_TOPIC_MAX + 2] = "";
    if (named && named->size <= RT_TOPIC_MAX)
        memcpy(name, weir_text_bytes(named), named->size);
    if (!*name || strlen(name) != named->size || !rt_kafka_is_topic_name(name))
        return rt_kafka_client_fail(client, "a row's topic is %s",
                                    named ? "no valid name" : "NULL");
    self->last_topic = find_topic(self, name);
    bool matches = false;
    if (self->last_topic)
        return true;
    if (self->pattern.text && !rt_name_pattern_match(&self->pattern, name, &matches))
        return false;
    if (!matches)
        return rt_kafka_client_fail(client, "a row is for topic %s, which is not among the table's",
                                    name);
    self->last_topic = open_topic(self, name);
    return self->last_topic;
}

/* ---- Rows ---- */

/* A header with no name is left out, as in Flink. */
static void add_header(RtParcel *parcel, RtElement name, RtElement value)
{
    if (!name.begin)
        return;
    rt_kafka.rd_kafka_header_add(parcel->headers, name.begin, (ssize_t)rt_span_size(name),
                                 value.begin, (ssize_t)rt_span_size(value));
    parcel->header_bytes += rt_span_size(name) + rt_span_size(value);
}

static void add_pairs(RtParcel *parcel, RtSpan pairs)
{
    for (RtElements rest = rt_elements(pairs); rest.count;) {
        RtElement name = rt_take_element(&rest);
        add_header(parcel, name, rt_take_element(&rest));
    }
}

static void add_headers(RtParcel *parcel, const weir_text *nested, bool is_list)
{
    RtSpan all = {weir_text_bytes(nested), weir_text_bytes(nested) + nested->size};
    parcel->headers = rt_kafka.rd_kafka_headers_new(weir_element_count(nested));
    if (!is_list)
        add_pairs(parcel, all);
    for (RtElements rest = rt_elements(all); is_list && rest.count;)
        add_pairs(parcel, rt_take_element(&rest));
}

static bool send_row(KafkaSink *self, const weir_batch *batch, size_t row)
{
    const RtKafkaSinkOptions *options = &self->options;
    if (options->topic != RT_NO_COLUMN &&
        !choose_topic(self, value_at(batch, options->topic, row, sizeof(weir_text))))
        return false;
    const int64_t *time = value_at(batch, options->timestamp, row, sizeof *time);
    if (time && *time <= 0) /* Kafka has no earlier ones, and librdkafka takes 0 for now */
        return rt_kafka_client_fail(&self->producer->client,
                                    "a record's timestamp must be after 1970-01-01 00:00:00 UTC");
    RtParcel parcel = {self->last_topic->handle, options->partition, time ? *time : 0};
    if (!rt_record_write(self->last_topic->writer, batch, row, &parcel.record) ||
        (self->transaction && !rt_transaction_admit(self->transaction, self->last_topic->name)))
        return false;
    const weir_text *headers = value_at(batch, options->headers, row, sizeof *headers);
    if (headers && headers->size)
        add_headers(&parcel, headers, options->lists_headers);
    return rt_producer_send(self->producer, &parcel);
}

static bool send_rows(KafkaSink *self, const weir_batch *batch)
{
    for (size_t row = 0; row < batch->rows; row++)
        if (!send_row(self, batch, row))
            return false;
    return true;
}

static bool send_held(KafkaSink *self)
{
    if (!self->held_since)
        return true;
    weir_batch rows = rt_upserts_rows(self->held);
    bool is_sent = send_rows(self, &rows);
    rt_upserts_clear(self->held);
    self->held_since = 0;
    return is_sent;
}

static bool hold_rows(KafkaSink *self, const weir_batch *batch)
{
    for (size_t done = 0, most = (size_t)self->options.most_held; done < batch->rows;) {
        size_t room = most - rt_upserts_rows(self->held).rows;
        size_t count = batch->rows - done < room ? batch->rows - done : room;
        if (!self->held_since)
            self->held_since = rt_milliseconds();
        if (!rt_upserts_add(self->held, batch, done, count) ||
            (rt_upserts_rows(self->held).rows == most && !send_held(self)))
            return false;
        done += count;
    }
    return true;
}

/* ---- The sink ---- */

static bool is_committing(const KafkaSink *self)
{
    return self->transaction && self->transaction->checkpoint;
}

static bool take_rows(KafkaSink *self, const weir_batch *batch)
{
    return self->held ? hold_rows(self, batch) : send_rows(self, batch);
}

static bool take_backlog(KafkaSink *self)
{
    weir_batch rows = self->backlog ? rt_upserts_rows(self->backlog) : (weir_batch){0};
    if (!rows.rows)
        return true;
    rows.changes = self->table->updating ? rows.changes : NULL;
    bool is_taken = take_rows(self, &rows);
    rt_upserts_close(self->backlog);
    self->backlog = NULL;
    return is_taken;
}

static bool flush(RtSink *sink)
{
    KafkaSink *self = (KafkaSink *)sink;
    if (is_committing(self))
        return true;
    bool is_due =
        self->held_since && rt_milliseconds() - self->held_since >= self->options.hold_time;
    return take_backlog(self) && (!is_due || send_held(self)) && rt_producer_poll(self->producer);
}

static bool write_rows(RtSink *sink, const weir_batch *batch)
{
    KafkaSink *self = (KafkaSink *)sink;
    if (!is_committing(self))
        return take_backlog(self) && take_rows(self, batch) && flush(sink);
    if (!self->backlog)
        self->backlog = rt_upserts_open(&self->backlog_io, &self->keyless);
    return (self->backlog && rt_upserts_add(self->backlog, batch, 0, batch->rows)) ||
           rt_io_no_memory(self->io);
}

static bool is_crowded(RtSink *sink)
{
    return ((KafkaSink *)sink)->backlog_io.memory.held > CROWDED_BYTES;
}

static bool finish(RtSink *sink)
{
    KafkaSink *self = (KafkaSink *)sink;
    return send_held(self) && rt_producer_drain(self->producer);
}

static bool prepare(RtSink *sink, uint64_t checkpoint, bool is_last, RtBuffer *bookmarks,
                    RtCommit **commit)
{
    (void)is_last;
    KafkaSink *self = (KafkaSink *)sink;
    if (!self->transaction)
        return finish(sink);
    if (!take_backlog(self) || !send_held(self))
        return false;
    rt_transaction_prepare(self->transaction, checkpoint, bookmarks, commit);
    return true;
}

/* If something else has failed, the rows from before that still go out. */
static void salvage(KafkaSink *self)
{
    rt_producer_limit_waiting(self->producer);
    if (!self->producer->client.has_failed)
        send_held(self);
    rt_producer_salvage(self->producer);
}

static void close_sink(RtSink *sink)
{
    KafkaSink *self = (KafkaSink *)sink;
    if (!self->transaction)
        salvage(self);
    tdestroy(self->topics, close_topic);
    if (self->transaction)
        rt_transaction_leave(self->transaction);
    rt_producer_close(&self->own);
    rt_name_pattern_close(&self->pattern);
    rt_upserts_close(self->held);
    rt_upserts_close(self->backlog);
    free(self);
}

static bool open_producer(KafkaSink *self)
{
    RtIo *io = self->io;
    if (!io->job && self->options.guarantee == RT_EXACTLY_ONCE)
        return rt_io_fail(io,
                          "table %s is to be written exactly once, which takes checkpoints; set "
                          "'execution.checkpointing.interval' and 'execution.checkpointing.dir'",
                          self->table->name);
    if (!io->job || !rt_kafka_may_transact(self->table))
        return rt_producer_open(&self->own, io, self->table, NULL);
    bool is_joined = false;
    self->transaction = rt_transaction_join(io, self->table, &is_joined);
    self->producer = self->transaction ? &self->transaction->producer : self->producer;
    return is_joined;
}

RtSink *rt_kafka_sink_open(RtIo *io, const weir_table *table)
{
    static const RtSinkKind kind = {write_rows,
                                    flush,
                                    finish,
                                    close_sink,
                                    .stop = finish,
                                    .prepare = prepare,
                                    .is_crowded = is_crowded};
    KafkaSink *self = rt_io_allocate(io, sizeof *self);
    if (!self)
        return NULL;
    *self = (KafkaSink){{&kind}, io, table, .producer = &self->own, .keyless = *table};
    self->keyless.has_key = false;
    rt_kafka_read_sink_options(table, &self->options, &(RtOptionProblem){0});
    if (self->options.most_held)
        self->held = rt_upserts_open(io, table);
    if ((self->held || !self->options.most_held) && open_producer(self) && open_topics(self))
        return &self->sink;
    close_sink(&self->sink);
    return NULL;
}
