/* One row's work on the NFA's list of readings, which is in the order of their attempts' starts and
 * then of preference. A reading that dies is written like the others and not counted, so where
 * readings cannot multiply the loop has no branch on the data.
 *
 * A reading that can only do what an earlier one will is dropped. If it is a later attempt's, that
 * attempt is *lost*, as on the DFA, and the earlier reading notes its start. */
#pragma once

#include "runtime/core/watch.h"
#include "runtime/inline/trails.h"

/* Sets *fits to those of the variables in `wanted` that the row fits, given the reading so far. */
RtFault pattern_test(RtMatcher *matcher, const void *reading, const void *row, uint64_t wanted,
                     uint64_t *fits);

/* For pattern_test, when a condition has failed. */
bool engine_is_offered(const void *reading, uint64_t fits, int variable);

#define STATE(reading) FIELD(uint16_t, reading, nfa.state_at)
#define START(reading) FIELD(uint64_t, reading, nfa.start_at)
#define START_TIME(reading) FIELD(int64_t, reading, nfa.start_time_at)
#define RESUME(reading) FIELD(uint64_t, reading, nfa.resume_at) /* the skip's row, or 0 */
#define END(reading) FIELD(uint64_t, reading, nfa.end_at)       /* past a finished one's last row */
#define LOST(reading) FIELD(uint64_t, reading, nfa.lost_at)     /* the latest such start, or 0 */

/* The readings that one row has made so far. */
typedef struct {
    RtMatcher *matcher;
    RtMatchKey *key;
    const void *row;
    uint64_t number;
    char *first, *end;
    uint64_t decided; /* the start of the last attempt that has a finished reading, or 0 */
    bool merges, lacks_rows;
    uint64_t index_mask;
    uint64_t takers; /* with the top bit for no variable */
} Step;

static inline ALWAYS_INLINE const RtEdge *edges_of(size_t state)
{
    return &nfa.edges[nfa.states[state].first_edge];
}

bool engine_is_offered(const void *reading, uint64_t fits, int variable)
{
    return rt_is_offered(edges_of(STATE(reading)), fits, variable);
}

static inline ALWAYS_INLINE char *end_of(const RtMatchKey *key)
{
    return key->items.bytes + key->count * nfa.reading_size;
}

/* A walk computes the measures afresh. */
static inline ALWAYS_INLINE RtFault take(Step *step, RtMove move, uint64_t possible, bool wanted,
                                         RtTakeParts parts)
{
    return pattern_take(step->matcher, step->end, step->row, move.variable, possible, wanted,
                        matching.walks ? parts & RT_TAKE_REST : parts);
}

/* Writes the reading after the last one, as it is once `move` is made. */
static inline ALWAYS_INLINE RtFault write_moved(Step *step, const char *reading, RtMove move,
                                                uint64_t possible, bool wanted, RtTakeParts parts)
{
    char *moved = memmove(step->end, reading, nfa.reading_size);
    STATE(moved) = move.target;
    step->takers |= (uint64_t)1 << (move.variable & 63);
    if (nfa.is_watched && move.variable != RT_NO_VARIABLE)
        FIELD(RtReadingNote, moved, nfa.note_at).taker = (uint8_t)(move.variable + 1);
    return take(step, move, possible, wanted, parts);
}

/* Under Flink's rule the first reading to finish replaces all the others of its attempt. */
static inline ALWAYS_INLINE RtFault finish(Step *step, const char *reading, RtMove move,
                                           const RtEdge *edge, bool is_new)
{
    step->decided = START(reading);
    uint64_t lost = nfa.merges ? LOST(reading) : 0;
    while (!nfa.waits_for_preferred && nfa.fan_out > 1 && step->end > step->first &&
           START(step->end - nfa.reading_size) == step->decided) {
        step->end -= nfa.reading_size;
        lost = nfa.merges ? later(lost, LOST(step->end)) : 0;
    }
    TRY(write_moved(step, reading, move,
                    is_new ? nfa.states[RT_STATE_START].offered : nfa.finishing, false,
                    RT_TAKE_ALL));
    bool has_row = move.variable != RT_NO_VARIABLE;
    if (nfa.merges)
        LOST(step->end) = lost;
    if (nfa.skip == RT_SKIP_PAST_LAST_ROW && move.kind == RT_MOVE_FINISH)
        RESUME(step->end) = step->number + has_row;
    if (nfa.skip != RT_SKIP_NEXT_ROW && is_new && !has_row) /* an empty match moves on by one */
        RESUME(step->end) = step->number + 1;
    if (matching.walks && move.kind == RT_MOVE_FINISH) {
        END(step->end) = step->number + has_row;
        extend_trail(step->key, step->end, step->number, edge);
    }
    step->end += nfa.reading_size;
    return RT_OK;
}

/* Where the workspace has the place of the last reading like this one. It may be stale. */
static inline ALWAYS_INLINE uint32_t *index_entry(const Step *step, const char *reading)
{
    uint64_t hash = STATE(reading);
    for (size_t at = 0; at < nfa.tested_size; at += sizeof(uint64_t))
        hash = (hash ^ hash >> 29 ^ FIELD(uint64_t, reading, at)) * 0x9e3779b97f4a7c15U;
    return (uint32_t *)step->matcher->keyed.workspace +
           (nfa.tested_size ? (hash >> 40 ^ hash >> 52) & step->index_mask : hash);
}

/* While the log lacks the rows of some attempts, none may be lost that could come to matter. */
static NEVER_INLINE bool can_lose_for_good(const char *first, const char *other,
                                           const char *reading)
{
    return !matching.within && nfa.skip != RT_SKIP_NEXT_ROW &&
           !rt_skip_can_part(first, reading, nfa.reading_size, nfa.start_at, nfa.resume_at,
                             START(other), START(reading));
}

/* Whether the reading at the end can only do what an earlier one will. */
static inline ALWAYS_INLINE bool is_redundant(const Step *step)
{
    const char *reading = step->end;
    uint32_t *latest = index_entry(step, reading);
    size_t at = (size_t)(reading - step->first) / nfa.reading_size;
    char *other = step->first + (*latest < at ? *latest : at) * nfa.reading_size;
    bool is_own = START(other) == START(reading);
    if (other == reading || STATE(other) != STATE(reading) || !(is_own || step->merges) ||
        memcmp(other, reading, nfa.tested_size) != 0) {
        *latest = (uint32_t)at;
        return false;
    }
    if (nfa.merges && !matching.walks && UNLIKELY(step->lacks_rows) && !is_own) {
        if (can_lose_for_good(step->first, other, reading))
            return true;
        *latest = (uint32_t)at;
        return false;
    }
    if (nfa.merges)
        LOST(other) = later(later(LOST(other), LOST(reading)), is_own ? 0 : START(reading));
    return true;
}

static inline ALWAYS_INLINE RtFault advance(Step *step, char *reading, bool is_new)
{
    size_t state = is_new ? RT_STATE_START : STATE(reading);
    uint64_t offered = nfa.states[state].offered;
    uint64_t fits = 0;
    TRY(pattern_test(step->matcher, reading, step->row,
                     is_new ? offered : nfa.eager | (nfa.lazy & offered), &fits));
    if (nfa.is_watched)
        rt_watch_reading(step->matcher, step->key, step->number, reading, fits);

    uint64_t possible = is_new ? offered : nfa.taking;
    if (nfa.moves) {
        RtMove move = nfa.moves[state << nfa.variable_count | fits];
        if (UNLIKELY(move.kind >= RT_MOVE_FINISH))
            return finish(step, reading, move, NULL, is_new);
        TRY(write_moved(step, reading, move, possible, true, RT_TAKE_ALL));
        if (!step->merges || !move.kind || !is_redundant(step))
            step->end += (size_t)move.kind * nfa.reading_size;
        return RT_OK;
    }
    for (const RtEdge *edge = rt_open_edge(edges_of(state), fits); edge->move.kind != RT_MOVE_DIE;
         edge = rt_open_edge(edge + 1, fits)) {
        if (edge->move.kind >= RT_MOVE_FINISH)
            return finish(step, reading, edge->move, edge, is_new);
        TRY(write_moved(step, reading, edge->move, possible, true, RT_TAKE_REST));
        if ((nfa.fan_out == 1 && !step->merges) || !is_redundant(step)) {
            /* Only now, or a reading that is dropped would add to a list that another shares. */
            TRY(take(step, edge->move, possible, true, RT_TAKE_MEASURED));
            if (matching.walks)
                extend_trail(step->key, step->end, step->number, edge);
            step->end += nfa.reading_size;
        }
        if (nfa.fan_out == 1)
            break;
    }
    return RT_OK;
}

static NEVER_INLINE RtFault make_room(RtMatcher *matcher, RtItems *items, size_t count)
{
    return count <= items->capacity
               ? RT_OK
               : rt_items_grow(&matcher->keyed, items, nfa.reading_size, count);
}

/* Room for what one more reading can become. Few of a large fan-out are usually kept. */
static inline ALWAYS_INLINE RtFault widen(Step *step, RtItems *room)
{
    size_t used = (size_t)(step->end - step->first),
           most = used / nfa.reading_size + nfa.fan_out + 1;
    if (LIKELY(most <= room->capacity))
        return RT_OK;
    if (most > (size_t)2 * RT_MAX_READINGS)
        return rt_matcher_pass_limit(step->matcher, step->key, RT_TOO_MANY_ATTEMPTS);
    TRY(make_room(step->matcher, room, most));
    step->first = room->bytes;
    step->end = room->bytes + used;
    return RT_OK;
}

static inline ALWAYS_INLINE RtFault prepare_step(Step *step, RtItems *room)
{
    RtMatchKey *key = step->key;
    if (UNLIKELY(key->count >= RT_MAX_READINGS))
        return rt_matcher_pass_limit(step->matcher, key, RT_TOO_MANY_ATTEMPTS);
    if (nfa.fan_out == 1 && UNLIKELY(key->count + 2 > room->capacity))
        TRY(make_room(step->matcher, room, key->count + 2));
    size_t most = (key->count + 1) * nfa.fan_out;
    most = most < (size_t)2 * RT_MAX_READINGS ? most : (size_t)2 * RT_MAX_READINGS;
    if (matching.walks && !key->count)
        trails_of(key)->count = 0;
    if (matching.walks && UNLIKELY(trails_of(key)->count + most > trails_of(key)->rows.capacity))
        TRY(make_room_for_runs(step->matcher, key, most));
    if (nfa.tests_number)
        step->matcher->number = FIELD(int64_t, key, matching.number_at) + 1;
    step->first = step->end = room->bytes;
    step->merges = nfa.merges && key->count >= nfa.fewest_to_merge;
    step->lacks_rows = step->merges && key->count && START(key->items.bytes) < first_logged(key);
    step->index_mask = (UINT64_MAX >> __builtin_clzll(8 * most)) % RT_READING_INDEX_SIZE;
    return RT_OK;
}

/* Moves every reading, and starts an attempt. Sets *has_finished if any reading is a match. */
static inline ALWAYS_INLINE RtFault read_row(RtMatcher *matcher, RtMatchKey *key, const void *row,
                                             uint64_t number, bool *has_finished)
{
    /* Readings that cannot multiply are rewritten in place. */
    RtItems *room = nfa.fan_out == 1 ? &key->items : &matcher->spare;
    Step step = {matcher, key, row, number};
    TRY(prepare_step(&step, room));
    for (char *reading = key->items.bytes, *end = end_of(key); reading < end;
         reading += nfa.reading_size) {
        if (nfa.fan_out > 1 && START(reading) == step.decided) {
            if (nfa.merges)
                LOST(step.end - nfa.reading_size) =
                    later(LOST(step.end - nfa.reading_size), LOST(reading));
            continue;
        }
        if (nfa.fan_out > 1)
            TRY(widen(&step, room));
        TRY(advance(&step, reading, false));
    }

    if (nfa.fan_out > 1)
        TRY(widen(&step, room));
    char *fresh = nfa.fan_out == 1 ? step.end : step.end + (size_t)nfa.fan_out * nfa.reading_size;
    memset(fresh, 0, nfa.reading_size);
    START(fresh) = number;
    if (matching.within)
        START_TIME(fresh) = time_of(row);
    TRY(advance(&step, fresh, true));

    size_t bytes = (size_t)(step.end - step.first);
    if (nfa.fan_out > 1 && bytes) {
        if (UNLIKELY(bytes > key->items.capacity * nfa.reading_size))
            TRY(make_room(matcher, &key->items, bytes / nfa.reading_size));
        memcpy(key->items.bytes, step.first, bytes);
    }
    key->count = bytes / nfa.reading_size;
    *has_finished = step.decided;
    matcher->takers |= step.takers;
    if (nfa.is_watched)
        rt_watch_row_end(matcher, key, number);
    return RT_OK;
}
