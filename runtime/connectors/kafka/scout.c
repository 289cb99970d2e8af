#include "runtime/connectors/kafka/scout.h"

void rt_survey_free(RtSurvey *survey)
{
    if (survey->ends)
        rt_kafka.rd_kafka_topic_partition_list_destroy(survey->ends);
    if (survey->topics)
        rt_kafka.rd_kafka_metadata_destroy(survey->topics);
    *survey = (RtSurvey){0};
}

static rd_kafka_resp_err_t ask_ends(const RtScout *scout, RtKafkaOffsets *ends)
{
    rd_kafka_resp_err_t error =
        rt_kafka_ask_offsets(scout->handle, ends, RD_KAFKA_OFFSET_END, scout->patience);
    for (int i = 0; !error && i < ends->cnt; i++)
        if (!scout->has_pattern || !rt_is_deleted(&ends->elems[i]))
            error = ends->elems[i].err;
    return error;
}

/* Called with the lock, which it lets go of meanwhile. */
static void survey(RtScout *scout, int64_t *discovers_at)
{
    RtSurvey made = {rt_milliseconds(),
                     .ends = rt_kafka.rd_kafka_topic_partition_list_copy(scout->partitions)};
    scout->is_urged = false;
    pthread_mutex_unlock(&scout->lock);
    made.error = ask_ends(scout, made.ends);
    if (made.error != RD_KAFKA_RESP_ERR__TIMED_OUT && scout->discovery_interval &&
        made.asked_at >= *discovers_at) {
        rt_kafka.rd_kafka_metadata(scout->handle, scout->has_pattern, NULL, &made.topics,
                                   scout->patience);
        *discovers_at = made.asked_at + scout->discovery_interval;
    }
    pthread_mutex_lock(&scout->lock);
    int64_t now = rt_milliseconds();
    bool was_away = made.error || scout->has_failed;
    made.unanswered = scout->latest.unanswered + (was_away ? now - scout->surveyed_at : 0);
    scout->surveyed_at = now;
    scout->has_failed = made.error;
    if (!made.topics) { /* a discovery that nobody has seen must not be lost */
        made.topics = scout->latest.topics;
        scout->latest.topics = NULL;
    }
    rt_survey_free(&scout->latest);
    scout->latest = made;
    rt_bell_ring(scout->bell);
}

static void rest(RtScout *scout)
{
    int64_t end = rt_milliseconds() + scout->interval;
    struct timespec until = {end / 1000, end % 1000 * 1000000};
    while (!scout->is_urged && !scout->is_stopping &&
           pthread_cond_clockwait(&scout->changed, &scout->lock, CLOCK_MONOTONIC, &until) == 0) {
    }
}

static void *run(void *user)
{
    RtScout *scout = user;
    int64_t discovers_at = rt_milliseconds() + scout->discovery_interval;
    pthread_mutex_lock(&scout->lock);
    for (rest(scout); !scout->is_stopping; rest(scout))
        survey(scout, &discovers_at);
    pthread_mutex_unlock(&scout->lock);
    return NULL;
}

bool rt_scout_start(RtScout *scout, RtIo *io, const RtKafkaOffsets *partitions)
{
    scout->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    scout->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    scout->partitions = rt_kafka.rd_kafka_topic_partition_list_copy(partitions);
    scout->surveyed_at = rt_milliseconds();
    scout->is_running = rt_io_start_thread(io, &scout->thread, run, scout);
    return scout->is_running;
}

static void raise_flag(RtScout *scout, bool *flag)
{
    pthread_mutex_lock(&scout->lock);
    *flag = true;
    pthread_cond_signal(&scout->changed);
    pthread_mutex_unlock(&scout->lock);
}

void rt_scout_urge(RtScout *scout)
{
    raise_flag(scout, &scout->is_urged);
}

void rt_scout_stop(RtScout *scout)
{
    if (scout->is_running) {
        raise_flag(scout, &scout->is_stopping);
        pthread_join(scout->thread, NULL);
    }
    rt_survey_free(&scout->latest);
    if (scout->partitions)
        rt_kafka.rd_kafka_topic_partition_list_destroy(scout->partitions);
}

void rt_scout_follow(RtScout *scout, const RtKafkaOffsets *partitions)
{
    pthread_mutex_lock(&scout->lock);
    rt_kafka.rd_kafka_topic_partition_list_destroy(scout->partitions);
    scout->partitions = rt_kafka.rd_kafka_topic_partition_list_copy(partitions);
    pthread_mutex_unlock(&scout->lock);
}

RtSurvey rt_scout_take(RtScout *scout)
{
    pthread_mutex_lock(&scout->lock);
    RtSurvey taken = scout->latest;
    scout->latest = (RtSurvey){0};
    pthread_mutex_unlock(&scout->lock);
    return taken;
}
