/* By event time the merge waits for any partition that has nothing to show, so a replay gives the
 * same rows in the same order. It passes one over only if that is *idle*: the scout has just found
 * that it is read to its end, and has been for the time that the table's options give. */
#include <stdio.h>

#include "runtime/connectors/kafka/source.h"

enum { FRESH_SURVEY = 1000 }; /* milliseconds beyond the scout's interval */

static void end_where_it_is(RtKafkaPartition *partition)
{
    const RtInbox *inbox = &partition->inbox;
    if (partition->end_offset > 0 && partition->end_offset > inbox->position)
        rt_io_warn(partition->shared->io, partition->shared->table.name,
                   "topic %s has been deleted before partition %" PRId32 " was read to its end",
                   inbox->topic, inbox->partition);
    partition->end_offset = inbox->position;
}

/* Producers too wait through an outage, so that does not count as quiet. */
static void heed_end(RtKafkaPartition *partition, const RtSurvey *survey,
                     const rd_kafka_topic_partition_t *end)
{
    int64_t since = partition->inbox.quiet_since + survey->unanswered, now = rt_milliseconds();
    partition->inbox.quiet_since = since < now ? since : now;
    if (!survey->error && rt_is_deleted(end))
        end_where_it_is(partition);
    else if (!survey->error)
        partition->end_offset = end->offset;
    bool is_read = !survey->error && partition->inbox.position >= partition->end_offset;
    partition->confirmed_at = is_read ? survey->asked_at : 0;
}

void rt_kafka_heed_ends(RtKafkaSource *source, const RtSurvey *survey)
{
    for (int i = 0; i < survey->ends->cnt; i++)
        heed_end(source->partitions[i], survey, &survey->ends->elems[i]);
}

/* For how long the broker says that it has had nothing; 0 unless it has just said so. */
static int64_t quiet_time_of(const RtKafkaSource *source, const RtKafkaPartition *partition,
                             int64_t now)
{
    int64_t quiet = partition->confirmed_at - partition->inbox.quiet_since;
    bool is_fresh =
        now - partition->confirmed_at <= source->scout.interval + source->fetch_wait + FRESH_SURVEY;
    return is_fresh && quiet > 0 && !partition->inbox.count ? quiet : 0;
}

bool rt_kafka_may_pass_over(const RtKafkaSource *source, const RtKafkaPartition *partition,
                            int64_t now)
{
    const RtInbox *inbox = &partition->inbox;
    if (!source->base.live || inbox->has_news || inbox->count || inbox->error[0])
        return false;
    return !source->by_time ||
           (source->idle_timeout && quiet_time_of(source, partition, now) >= source->idle_timeout);
}

void rt_kafka_recall_partitions(RtKafkaSource *source, int64_t now)
{
    for (uint32_t i = 0; i < source->count; i++) {
        RtKafkaPartition *partition = source->partitions[i];
        if (partition->is_passed_over && !rt_kafka_may_pass_over(source, partition, now)) {
            partition->is_passed_over = false;
            rt_merge_recall(source->merge, i);
        }
    }
}

int64_t rt_kafka_quiet_time(RtSource *base)
{
    const RtKafkaSource *source = (RtKafkaSource *)base;
    int64_t now = rt_milliseconds(), least = INT64_MAX;
    for (uint32_t i = 0; i < source->count; i++) {
        const RtKafkaPartition *partition = source->partitions[i];
        int64_t quiet = partition->is_passed_over ? quiet_time_of(source, partition, now) : 0;
        least = quiet < least ? quiet : least;
    }
    return least;
}

bool rt_kafka_name_holder(RtSource *base, char *text, size_t capacity)
{
    const RtKafkaSource *source = (RtKafkaSource *)base;
    if (!source->count) {
        snprintf(text, capacity, "its pattern, which matches no topic,");
        return true;
    }
    uint32_t awaited = rt_merge_awaited(source->merge), others = 0;
    if (awaited == RT_NO_SPLIT) /* all are idle */
        awaited = 0;
    int64_t now = rt_milliseconds();
    if (!quiet_time_of(source, source->partitions[awaited], now))
        return false;
    for (uint32_t i = 0; i < source->count; i++)
        others += i != awaited && quiet_time_of(source, source->partitions[i], now);
    const RtInbox *inbox = &source->partitions[awaited]->inbox;
    char more[64];
    snprintf(more, sizeof more, ", like %" PRIu32 " more,", others);
    snprintf(text, capacity, "partition %" PRId32 " of topic %s%s", inbox->partition, inbox->topic,
             others ? more : "");
    return true;
}
