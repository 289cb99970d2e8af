/* A thread that asks the brokers where each partition ends, and which partitions there are.
 * librdkafka can only block on such questions, and the job must not. */
#pragma once

#include <pthread.h>

#include "runtime/connectors/kafka/bell.h"
#include "runtime/connectors/kafka/offsets.h"

typedef struct {
    int64_t asked_at;   /* 0 if there is no survey */
    int64_t unanswered; /* for how long surveys have failed, since one was last taken */
    rd_kafka_resp_err_t error;
    RtKafkaOffsets *ends;              /* unless there is an error */
    const rd_kafka_metadata_t *topics; /* or NULL */
} RtSurvey;

/* Whether the brokers say that the topic of one of a survey's ends does not exist. */
static inline bool rt_is_deleted(const rd_kafka_topic_partition_t *end)
{
    return end->err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
}

/* Fill in the first part, which is in milliseconds. All zeros can be stopped. */
typedef struct {
    rd_kafka_t *handle;
    RtBell *bell;
    int interval, patience;
    int64_t discovery_interval;
    bool has_pattern; /* so it lists all topics, and it is no error if some have been deleted */

    bool is_running;
    pthread_t thread;
    pthread_mutex_t lock; /* of the rest */
    pthread_cond_t changed;
    RtKafkaOffsets *partitions;
    RtSurvey latest;
    int64_t surveyed_at; /* when the last survey ended, */
    bool has_failed;     /* and how */
    bool is_urged, is_stopping;
} RtScout;

bool rt_scout_start(RtScout *scout, RtIo *io, const RtKafkaOffsets *partitions);
void rt_scout_stop(RtScout *scout);

/* From now on it surveys these, which it copies. */
void rt_scout_follow(RtScout *scout, const RtKafkaOffsets *partitions);

/* Asks for the next survey at once. */
void rt_scout_urge(RtScout *scout);

/* The survey that is new since the last call, if any is. */
RtSurvey rt_scout_take(RtScout *scout);
void rt_survey_free(RtSurvey *survey);
