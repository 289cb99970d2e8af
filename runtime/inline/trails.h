/* The labels of the NFA's readings. Each reading points to its last *run*, of rows with one label,
 * and that to the run before; so readings that have parted share what they had until then. */
#pragma once

#include "runtime/inline/log.h"
#include "runtime/inline/readings.h"

#define TRAIL(reading) FIELD(uint32_t, reading, nfa.trail_at) /* 0 for none */

static inline ALWAYS_INLINE RtRowLog *trails_of(RtMatchKey *key)
{
    return &FIELD(RtRowLog, key, nfa.trails_at);
}

static inline ALWAYS_INLINE RtRun *run_at(RtMatchKey *key, uint32_t trail)
{
    return (RtRun *)trails_of(key)->rows.bytes + trail - 1;
}

/* Frees the runs that no reading leads to. A run lies after the one that it points to. */
static NEVER_INLINE RtFault make_room_for_runs(RtMatcher *matcher, RtMatchKey *key, size_t more)
{
    RtRowLog *trails = trails_of(key);
    char *end = key->items.bytes + key->count * nfa.reading_size;
    for (uint32_t trail = 1; trail <= trails->count; trail++)
        run_at(key, trail)->moved_to = 0;
    for (char *reading = key->items.bytes; reading < end; reading += nfa.reading_size)
        for (uint32_t trail = TRAIL(reading); trail && !run_at(key, trail)->moved_to;
             trail = run_at(key, trail)->before)
            run_at(key, trail)->moved_to = 1;

    uint32_t kept = 0;
    for (RtRun *run = run_at(key, 1); trails->count && run <= run_at(key, (uint32_t)trails->count);
         run++) {
        if (run->moved_to && run->before)
            run->before = run_at(key, run->before)->moved_to;
        run->moved_to = run->moved_to ? ++kept : 0;
    }
    for (char *reading = key->items.bytes; reading < end; reading += nfa.reading_size)
        TRAIL(reading) = TRAIL(reading) ? run_at(key, TRAIL(reading))->moved_to : 0;
    for (uint32_t trail = 1; trail <= trails->count; trail++)
        if (run_at(key, trail)->moved_to)
            *run_at(key, run_at(key, trail)->moved_to) = *run_at(key, trail);
    trails->count = kept;

    size_t wanted = 2 * (kept + more);
    if (wanted > RT_MAX_RUNS)
        return rt_matcher_pass_limit(matcher, key, RT_TOO_MANY_RUNS);
    return wanted > trails->rows.capacity
               ? rt_items_grow(&matcher->keyed, &trails->rows, sizeof(RtRun), wanted)
               : RT_OK;
}

/* There must be room for a run. */
static inline ALWAYS_INLINE void extend_trail(RtMatchKey *key, char *reading, uint64_t number,
                                              const RtEdge *edge)
{
    int8_t label = rt_label(edge);
    if (label == RT_NO_VARIABLE || (TRAIL(reading) && run_at(key, TRAIL(reading))->label == label))
        return;
    uint32_t trail = (uint32_t)++trails_of(key)->count;
    *run_at(key, trail) = (RtRun){TRAIL(reading), .first = number, .label = label};
    TRAIL(reading) = trail;
}

/* Labels the reading's rows in the log, of which `end` is past the last. */
static inline ALWAYS_INLINE void label_rows(RtMatchKey *key, const char *reading, uint64_t end)
{
    for (uint32_t trail = TRAIL(reading); trail; trail = run_at(key, trail)->before)
        while (end > run_at(key, trail)->first)
            LABEL(logged_row(key, --end)) = (int8_t)run_at(key, trail)->label;
}
