/* What a Kafka table reads: which topics, from where and up to where. */
#pragma once

#include "runtime/connectors/quiet_options.h"

#define RT_DEAD_LETTER_OPTION "scan.dead-letter.path"

typedef enum {
    RT_AT_GROUP_OFFSETS,
    RT_AT_LATEST,
    RT_AT_TIMESTAMP,
    RT_AT_LISTED,
    RT_AT_EARLIEST,
} RtKafkaBoundKind;

#define RT_AT_NO_END RT_AT_EARLIEST /* its place, for a stop */

typedef struct {
    RtKafkaBoundKind kind;
    int64_t timestamp;
    const char *listed; /* partition:0,offset:42;partition:1,offset:300 */
} RtKafkaBound;

typedef enum { RT_RESET_NONE, RT_RESET_EARLIEST, RT_RESET_LATEST } RtKafkaReset;

/* Times are in milliseconds, and 0 is never. */
typedef struct {
    const char *topics, *pattern; /* one of the two; the topics are joined by ; */
    const char *group;
    RtKafkaBound start, stop;
    RtKafkaReset reset;
    int64_t discovery_interval, commit_interval;
    bool commits_checkpoints;
    RtQuietOptions quiet;
} RtKafkaScan;

bool rt_kafka_read_scan(const weir_table *table, RtKafkaScan *scan, RtOptionProblem *problem);

enum { RT_TOPIC_MAX = 249 };

bool rt_kafka_is_topic_name(const char *name);

/* Judges 'topic' and 'topic-pattern', and adds the number of those that are named to *count. */
bool rt_kafka_check_topics(const weir_table *table, int *count, RtOptionProblem *problem);

/* Takes the first of the topics off *rest. False if there is none. */
bool rt_kafka_take_topic(const char **rest, char name[RT_TOPIC_MAX + 2]);

/* Takes the first entry off the *rest of a list of offsets. False unless that starts with one. */
bool rt_kafka_take_listed(const char **rest, int32_t *partition, int64_t *offset);
