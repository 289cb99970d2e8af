/* The sinks of 'kafka' and 'upsert-kafka': each row becomes a record, with what its METADATA
 * columns say, for a producer. */
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/connectors/kafka/connector.h"
#include "runtime/connectors/kafka/producer.h"
#include "runtime/connectors/kafka/source_options.h"
#include "runtime/connectors/name_pattern.h"
#include "runtime/connectors/upserts.h"
#include "runtime/values/nested.h"

/* ---- Options ---- */

enum { NONE = -1 };

typedef struct {
    int topic, timestamp, headers; /* columns, or NONE */
    bool lists_headers;            /* as an array of rows, and not a map */
    int32_t partition;
    int64_t most_held, hold_time; /* both 0 if no row is held */
} Options;

static int column_of(const weir_table *table, const char *key)
{
    for (uint32_t i = 0; i < table->field_count; i++)
        if (table->fields[i].metadata && strcmp(table->fields[i].metadata, key) == 0)
            return (int)i;
    return NONE;
}

static bool read_columns(const weir_table *table, Options *options, RtOptionProblem *problem)
{
    int topic_count = 0, list = column_of(table, "header-list");
    if (!rt_kafka_check_topics(table, &topic_count, problem))
        return false;
    options->topic = column_of(table, "topic");
    options->timestamp = column_of(table, "timestamp");
    options->headers = column_of(table, "headers");
    if (list != NONE && options->headers != NONE)
        return rt_refuse_table(problem, "write 'headers' or 'header-list', and not both");
    options->lists_headers = list != NONE;
    options->headers = options->lists_headers ? list : options->headers;
    if (topic_count == 1 && options->topic != NONE) {
        rt_refuse_table(problem, "the metadata 'topic' cannot be written, as there is only one");
        return rt_problem_help(problem, "make column %s VIRTUAL",
                               table->fields[options->topic].name);
    }
    if (topic_count == 1 || options->topic != NONE)
        return true;
    rt_refuse_table(problem, "the table has several topics, so each row must name its own");
    return rt_problem_help(problem, "add the column: topic STRING METADATA");
}

/* In Flink too, 'round-robin' is the default for records with no key. */
static bool read_partitioner(const weir_table *table, Options *options, RtOptionProblem *problem)
{
    enum { DEFAULT, FIXED, ROUND_ROBIN };
    static const char *const names[] = {"default", "fixed", "round-robin", NULL};
    int partitioner = DEFAULT;
    if (!rt_option_choice(table, "sink.partitioner", names, &partitioner, problem))
        return false;
    options->partition = partitioner == FIXED ? 0 : RD_KAFKA_PARTITION_UA;
    return partitioner != ROUND_ROBIN || !rt_option_text(table, "key.fields") ||
           rt_refuse_value(problem, rt_option_find(table, "sink.partitioner"),
                           "'round-robin' is for a table with no 'key.fields'");
}

static bool check_guarantee(const weir_table *table, const char *key, RtOptionProblem *problem)
{
    static const char *const names[] = {"exactly-once", "at-least-once", "none", NULL};
    int guarantee = 1;
    if (!rt_option_choice(table, key, names, &guarantee, problem))
        return false;
    return guarantee || rt_refuse_value(problem, rt_option_find(table, key),
                                        "weir does not support 'exactly-once' yet");
}

static bool read_holding(const weir_table *table, Options *options, RtOptionProblem *problem)
{
    static const char rows[] = "sink.buffer-flush.max-rows", time[] = "sink.buffer-flush.interval";
    if (!rt_option_integer(table, rows, 0, INT32_MAX, &options->most_held, problem) ||
        !rt_option_duration(table, time, &options->hold_time, problem))
        return false;
    return !options->most_held == !options->hold_time ||
           rt_refuse_key(problem, rt_option_find(table, options->most_held ? rows : time),
                         "'%s' and '%s' must both be above 0, or neither", rows, time);
}

static bool read_options(const weir_table *table, Options *options, RtOptionProblem *problem)
{
    *options = (Options){0};
    return read_columns(table, options, problem) && read_partitioner(table, options, problem) &&
           check_guarantee(table, "sink.delivery-guarantee", problem) &&
           check_guarantee(table, "sink.semantic", problem) &&
           read_holding(table, options, problem);
}

bool rt_kafka_sink_check(const weir_table *table, RtOptionProblem *problem)
{
    return read_options(table, &(Options){0}, problem);
}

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
    Options options;
    RtProducer producer;
    void *topics; /* a tree of tsearch */
    Topic *last_topic;
    RtNamePattern pattern; /* that any other must match */
    RtUpserts *held;
    int64_t held_since;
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
    topic->handle = rt_producer_find_topic(&self->producer, name);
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
    const weir_column *values = column == NONE ? NULL : &batch->columns[column];
    return !values || (values->nulls && values->nulls[row])
               ? NULL
               : (const char *)values->values + row * size;
}

static bool choose_topic(KafkaSink *self, const weir_text *named)
{
    RtKafkaClient *client = &self->producer.client;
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
    const Options *options = &self->options;
    if (options->topic != NONE &&
        !choose_topic(self, value_at(batch, options->topic, row, sizeof(weir_text))))
        return false;
    const int64_t *time = value_at(batch, options->timestamp, row, sizeof *time);
    if (time && *time <= 0) /* Kafka has no earlier ones, and librdkafka takes 0 for now */
        return rt_kafka_client_fail(&self->producer.client,
                                    "a record's timestamp must be after 1970-01-01 00:00:00 UTC");
    RtParcel parcel = {self->last_topic->handle, options->partition, time ? *time : 0};
    if (!rt_record_write(self->last_topic->writer, batch, row, &parcel.record))
        return false;
    const weir_text *headers = value_at(batch, options->headers, row, sizeof *headers);
    if (headers && headers->size)
        add_headers(&parcel, headers, options->lists_headers);
    return rt_producer_send(&self->producer, &parcel);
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

static bool flush(RtSink *sink)
{
    KafkaSink *self = (KafkaSink *)sink;
    bool is_due =
        self->held_since && rt_milliseconds() - self->held_since >= self->options.hold_time;
    return (!is_due || send_held(self)) && rt_producer_poll(&self->producer);
}

static bool write_rows(RtSink *sink, const weir_batch *batch)
{
    KafkaSink *self = (KafkaSink *)sink;
    return (self->held ? hold_rows(self, batch) : send_rows(self, batch)) && flush(sink);
}

static bool finish(RtSink *sink)
{
    KafkaSink *self = (KafkaSink *)sink;
    return send_held(self) && rt_producer_drain(&self->producer);
}

/* If something else has failed, the rows from before that still go out. */
static void close_sink(RtSink *sink)
{
    KafkaSink *self = (KafkaSink *)sink;
    rt_producer_limit_waiting(&self->producer);
    if (!self->producer.client.has_failed)
        send_held(self);
    rt_producer_salvage(&self->producer);
    tdestroy(self->topics, close_topic);
    rt_producer_close(&self->producer);
    rt_name_pattern_close(&self->pattern);
    rt_upserts_close(self->held);
    free(self);
}

RtSink *rt_kafka_sink_open(RtIo *io, const weir_table *table)
{
    static const RtSinkKind kind = {write_rows, flush, finish, close_sink, .stop = finish};
    KafkaSink *self = rt_io_allocate(io, sizeof *self);
    if (!self)
        return NULL;
    *self = (KafkaSink){{&kind}, io, table};
    read_options(table, &self->options, &(RtOptionProblem){0});
    if (self->options.most_held)
        self->held = rt_upserts_open(io, table);
    if ((self->held || !self->options.most_held) && rt_producer_open(&self->producer, io, table) &&
        open_topics(self))
        return &self->sink;
    close_sink(&self->sink);
    return NULL;
}
