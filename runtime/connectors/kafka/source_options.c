#include "runtime/connectors/kafka/source_options.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/connectors/kafka/connector.h"
#include "runtime/connectors/name_pattern.h"

/* Rows that wait in a new partition for longer than the watermark's delay would be late, so weir
 * looks far more often than Flink. A pattern takes a list of all of the cluster's topics. */
enum { DISCOVERY_OF_PARTITIONS = 1000, DISCOVERY_OF_TOPICS = 5000, COMMIT_INTERVAL = 5000 };

/* ---- Topics ---- */

bool rt_kafka_take_topic(const char **rest, char name[RT_TOPIC_MAX + 2])
{
    const char *start = *rest + strspn(*rest, "; ");
    size_t size = strcspn(start, ";");
    *rest = start + size;
    while (size && start[size - 1] == ' ')
        size--;
    snprintf(name, RT_TOPIC_MAX + 2, "%.*s", (int)size, start);
    return size;
}

bool rt_kafka_is_topic_name(const char *name)
{
    size_t size = 0;
    while (isalnum((unsigned char)name[size]) || (name[size] && strchr("._-", name[size])))
        size++;
    return !name[size] && size <= RT_TOPIC_MAX;
}

static bool read_topics(const weir_table *table, RtKafkaScan *scan, int *count,
                        RtOptionProblem *problem)
{
    int named = rt_option_find(table, "topic"), pattern = rt_option_find(table, "topic-pattern");
    scan->topics = rt_option_text(table, "topic");
    scan->pattern = rt_option_text(table, "topic-pattern");
    if (scan->pattern && scan->topics)
        return rt_refuse_key(problem, pattern, "give 'topic' or 'topic-pattern', and not both");
    if (scan->pattern)
        return rt_name_pattern_check(table, pattern, problem);
    char name[RT_TOPIC_MAX + 2];
    for (const char *rest = scan->topics; rest && rt_kafka_take_topic(&rest, name); ++*count) {
        if (rt_kafka_is_topic_name(name))
            continue;
        rt_refuse_value(problem, named, "a topic's name has up to %d letters, digits, . _ and -",
                        RT_TOPIC_MAX);
        return rt_problem_help(problem, "join several with ; or use 'topic-pattern'");
    }
    return *count || rt_refuse_table(problem, "the table names no 'topic'");
}

bool rt_kafka_check_topics(const weir_table *table, int *count, RtOptionProblem *problem)
{
    return read_topics(table, &(RtKafkaScan){0}, count, problem);
}

/* ---- Where to start and stop ---- */

static bool take_number(const char **rest, const char *label, int64_t most, int64_t *number)
{
    const char *at = *rest + strspn(*rest, " ");
    if (strncmp(at, label, strlen(label)) != 0)
        return false;
    char *end = NULL;
    at += strlen(label);
    errno = 0;
    *number = strtoll(at, &end, 10);
    *rest = end + strspn(end, " ");
    return end != at && !errno && *number >= 0 && *number <= most;
}

bool rt_kafka_take_listed(const char **rest, int32_t *partition, int64_t *offset)
{
    const char *at = *rest;
    int64_t number = 0;
    if (!take_number(&at, "partition:", INT32_MAX, &number) || *at != ',')
        return false;
    at++;
    if (!take_number(&at, "offset:", INT64_MAX, offset) || (*at && *at != ';'))
        return false;
    *partition = (int32_t)number;
    *rest = at + strspn(at, "; ");
    return true;
}

typedef struct {
    const char *mode, *timestamp, *listed;
    const char *const modes[RT_AT_EARLIEST + 2];
} BoundKeys;

static const BoundKeys start_keys = {
    "scan.startup.mode",
    "scan.startup.timestamp-millis",
    "scan.startup.specific-offsets",
    {"group-offsets", "latest-offset", "timestamp", "specific-offsets", "earliest-offset"}};

static const BoundKeys stop_keys = {
    "scan.bounded.mode",
    "scan.bounded.timestamp-millis",
    "scan.bounded.specific-offsets",
    {"group-offsets", "latest-offset", "timestamp", "specific-offsets", "unbounded"}};

static bool check_listed(const weir_table *table, const char *key, int topic_count,
                         RtOptionProblem *problem)
{
    int option = rt_option_find(table, key);
    const char *rest = table->options[option].value;
    if (topic_count != 1)
        return rt_refuse_key(problem, option, "'%s' is for a table with one topic", key);
    do {
        if (!rt_kafka_take_listed(&rest, &(int32_t){0}, &(int64_t){0}))
            return rt_refuse_value(problem, option,
                                   "write offsets as 'partition:0,offset:42;partition:1,offset:7'");
    } while (*rest);
    return true;
}

static bool read_bound(const weir_table *table, const BoundKeys *keys, int topic_count,
                       RtKafkaBound *bound, RtOptionProblem *problem)
{
    int kind = (int)bound->kind;
    if (!rt_option_choice(table, keys->mode, keys->modes, &kind, problem))
        return false;
    *bound = (RtKafkaBound){(RtKafkaBoundKind)kind, .listed = rt_option_text(table, keys->listed)};
    const char *const needs[RT_AT_EARLIEST + 1] = {[RT_AT_GROUP_OFFSETS] = "properties.group.id",
                                                   [RT_AT_TIMESTAMP] = keys->timestamp,
                                                   [RT_AT_LISTED] = keys->listed};
    int mode = rt_option_find(table, keys->mode);
    if (needs[kind] && !rt_option_text(table, needs[kind])) {
        rt_refuse_value(problem, mode, "'%s' = '%s'%s needs the option '%s'", keys->mode,
                        keys->modes[kind], mode < 0 ? ", the default," : "", needs[kind]);
        return mode < 0 &&
               rt_problem_help(problem, "or add 'scan.startup.mode' = 'earliest-offset'");
    }
    return rt_option_integer(table, keys->timestamp, 0, INT64_MAX, &bound->timestamp, problem) &&
           (kind != RT_AT_LISTED || check_listed(table, keys->listed, topic_count, problem));
}

/* ---- The whole ---- */

static bool read_group(const weir_table *table, RtKafkaScan *scan, RtOptionProblem *problem)
{
    static const char *const resets[] = {"none", "earliest", "latest", NULL};
    int reset = RT_RESET_NONE;
    bool commits = false;
    scan->commit_interval = COMMIT_INTERVAL;
    scan->commits_checkpoints = true;
    if (!rt_option_choice(table, "properties.auto.offset.reset", resets, &reset, problem) ||
        !rt_option_boolean(table, "properties.enable.auto.commit", &commits, problem) ||
        !rt_option_boolean(table, "properties.commit.offsets.on.checkpoint",
                           &scan->commits_checkpoints, problem) ||
        !rt_option_integer(table, "properties.auto.commit.interval.ms", 1, INT32_MAX,
                           &scan->commit_interval, problem))
        return false;
    scan->group = rt_option_text(table, "properties.group.id");
    scan->reset = (RtKafkaReset)reset;
    scan->commits_checkpoints &= scan->group != NULL;
    scan->commit_interval *= commits && scan->group;
    return true;
}

bool rt_kafka_read_scan(const weir_table *table, RtKafkaScan *scan, RtOptionProblem *problem)
{
    *scan =
        (RtKafkaScan){.start.kind = table->is_upsert ? RT_AT_EARLIEST : RT_AT_GROUP_OFFSETS,
                      .stop.kind = RT_AT_NO_END,
                      .discovery_interval = rt_option_text(table, "topic") ? DISCOVERY_OF_PARTITIONS
                                                                           : DISCOVERY_OF_TOPICS};
    int topic_count = 0;
    return read_topics(table, scan, &topic_count, problem) &&
           read_bound(table, &start_keys, topic_count, &scan->start, problem) &&
           read_bound(table, &stop_keys, topic_count, &scan->stop, problem) &&
           rt_option_duration(table, "scan.topic-partition-discovery.interval",
                              &scan->discovery_interval, problem) &&
           read_group(table, scan, problem) && rt_read_quiet_options(table, &scan->quiet, problem);
}

bool rt_kafka_source_check(const weir_table *table, RtOptionProblem *problem)
{
    return rt_kafka_read_scan(table, &(RtKafkaScan){0}, problem);
}

bool rt_kafka_is_bounded(const weir_table *table)
{
    int kind = RT_AT_NO_END;
    rt_option_choice(table, stop_keys.mode, stop_keys.modes, &kind, &(RtOptionProblem){0});
    return kind != RT_AT_NO_END;
}
