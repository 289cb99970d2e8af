/* Where a table's partitions stand: as bookmarks, and as its group's offsets. */
#include "runtime/connectors/bookmarks.h"
#include "runtime/connectors/kafka/source.h"

int64_t rt_kafka_offset_of(const RtKafkaSource *source, uint32_t index, size_t unfed)
{
    return rt_partition_offset(source->partitions[index],
                               rt_merge_rows_left(source->merge, index, unfed));
}

/* rd_kafka_commit would wait for a broker for longer than a job may take to stop. */
static rd_kafka_resp_err_t await_commit(RtKafkaClient *client, const RtKafkaOffsets *offsets)
{
    rd_kafka_queue_t *queue = rt_kafka.rd_kafka_queue_new(client->handle);
    rd_kafka_resp_err_t error =
        rt_kafka.rd_kafka_commit_queue(client->handle, offsets, queue, NULL, NULL);
    rd_kafka_event_t *answer =
        error ? NULL : rt_kafka.rd_kafka_queue_poll(queue, RT_STOP_MILLISECONDS);
    if (!error)
        error = answer ? rt_kafka.rd_kafka_event_error(answer) : RD_KAFKA_RESP_ERR__TIMED_OUT;
    rt_kafka.rd_kafka_event_destroy(answer);
    rt_kafka.rd_kafka_queue_destroy(queue);
    return error;
}

/* A commit that fails is made good by the next. */
static void commit(RtKafkaClient *client, const RtKafkaOffsets *offsets, bool waits)
{
    rd_kafka_resp_err_t error = waits ? await_commit(client, offsets)
                                      : rt_kafka.rd_kafka_commit(client->handle, offsets, true);
    if (error && error != RD_KAFKA_RESP_ERR__NO_OFFSET)
        rt_io_warn(client->io, client->table->name, "cannot commit its offsets: %s",
                   rt_kafka.rd_kafka_err2str(error));
}

static void mark_partition(const RtKafkaPartition *partition, size_t rows_left, RtBuffer *bookmarks)
{
    const RtInbox *inbox = &partition->inbox;
    RtFact facts[] = {{"partition", inbox->partition},
                      {"offset", rt_partition_offset(partition, rows_left)},
                      {"rows", (int64_t)rt_partition_rows_gone(partition, rows_left)},
                      {inbox->stop < INT64_MAX ? "stop" : NULL, inbox->stop},
                      {0}};
    rt_add_bookmark(bookmarks, partition->topic, facts);
}

static void replace_offsets(RtKafkaOffsets **offsets, RtKafkaOffsets *others)
{
    if (*offsets)
        rt_kafka.rd_kafka_topic_partition_list_destroy(*offsets);
    *offsets = others;
}

static void note_offsets(RtKafkaSource *source, size_t unfed)
{
    replace_offsets(&source->marked,
                    rt_kafka.rd_kafka_topic_partition_list_copy(source->topics.partitions));
    for (uint32_t i = 0; i < source->count; i++)
        source->marked->elems[i].offset = rt_kafka_offset_of(source, i, unfed);
}

bool rt_kafka_mark(RtSource *base, size_t unfed, RtBuffer *bookmarks)
{
    RtKafkaSource *source = (RtKafkaSource *)base;
    for (uint32_t i = 0; i < source->count; i++)
        mark_partition(source->partitions[i], rt_merge_rows_left(source->merge, i, unfed),
                       bookmarks);
    if (source->scan.commits_checkpoints)
        note_offsets(source, unfed);
    return rt_late_file_mark(&source->shared.late_rows, RT_KAFKA_LATE_ROWS, bookmarks) &&
           rt_late_file_mark(&source->shared.dead_letters, RT_KAFKA_DEAD_LETTERS, bookmarks);
}

void rt_kafka_acknowledge(RtSource *base)
{
    RtKafkaSource *source = (RtKafkaSource *)base;
    if (!source->marked || source->client.outage.since)
        return;
    replace_offsets(&source->acknowledged, source->marked);
    source->marked = NULL;
    commit(&source->client, source->acknowledged, false);
}

void rt_kafka_commit_last(RtKafkaSource *source)
{
    bool is_well = source->count && !source->shared.io->failure[0] && !source->client.outage.since;
    if (is_well && source->scan.commit_interval)
        note_offsets(source, 0);
    const RtKafkaOffsets *last =
        source->scan.commit_interval ? source->marked : source->acknowledged;
    if (is_well && last)
        commit(&source->client, last, true);
    replace_offsets(&source->marked, NULL);
    replace_offsets(&source->acknowledged, NULL);
}

void rt_kafka_commit_read(RtKafkaSource *source)
{
    note_offsets(source, 0);
    rt_kafka_acknowledge(&source->base);
}

void rt_kafka_resume_ranges(const RtIo *io, RtKafkaRanges *ranges, size_t *rows_gone)
{
    RtWire rest = rt_wire_of(io->bookmarks);
    bool had_end = false;
    for (RtBookmark bookmark; rt_next_bookmark(&rest, &bookmark);) {
        int64_t stop = rt_bookmark_fact(&bookmark, "stop", -1);
        for (int i = 0; ranges->stops && stop >= 0 && !had_end && i < ranges->stops->cnt; i++)
            ranges->stops->elems[i].offset = 0;
        had_end |= stop >= 0;
        rd_kafka_topic_partition_t *start = rt_kafka.rd_kafka_topic_partition_list_find(
            ranges->starts, bookmark.name, (int32_t)rt_bookmark_fact(&bookmark, "partition", -1));
        if (!start)
            continue;
        ptrdiff_t index = start - ranges->starts->elems;
        start->offset = rt_bookmark_fact(&bookmark, "offset", start->offset);
        rows_gone[index] = (size_t)rt_bookmark_fact(&bookmark, "rows", 0);
        if (ranges->stops && stop >= 0)
            ranges->stops->elems[index].offset = stop;
    }
}
