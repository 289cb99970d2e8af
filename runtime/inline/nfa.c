/* The NFA as a list. A key holds its readings in a list, by the start of their attempt and then by
 * preference. A row moves each of them in turn; a reading that dies is written like the others and
 * not counted, so the loop has no branch on the data. */
#include "runtime/inline/readings.h"

/* Sets *fits to those of the variables in `wanted` that the row fits, given the reading so far. */
RtFault pattern_test(RtMatcher *matcher, const void *reading, const void *row, uint64_t wanted,
                     uint64_t *fits);

/* For pattern_test, when a condition has failed. */
bool engine_is_offered(const void *reading, uint64_t fits, int variable);

#define STATE(reading) FIELD(uint16_t, reading, nfa.state_at)
#define START(reading) FIELD(uint64_t, reading, nfa.start_at)
#define START_TIME(reading) FIELD(int64_t, reading, nfa.start_time_at)
#define RESUME(reading)                                                       \
    FIELD(uint64_t, reading, nfa.resume_at) /* the skip's row, 0 for none yet \
                                             */

/* The readings that one row has made so far. */
typedef struct {
    RtMatcher *matcher;
    const void *row;
    uint64_t number;
    char *first, *end;
    uint64_t decided; /* the start of the last attempt that has its match, or 0 */
} Step;

static ALWAYS_INLINE const RtEdge *edges_of(size_t state)
{
    return &nfa.edges[nfa.states[state].first_edge];
}

bool engine_is_offered(const void *reading, uint64_t fits, int variable)
{
    return rt_is_offered(edges_of(STATE(reading)), fits, variable);
}

/* Writes the reading after the last one, as it is once `move` is made. */
static ALWAYS_INLINE RtFault write_moved(Step *step, const char *reading, RtMove move,
                                         uint64_t possible, bool wanted)
{
    char *moved = memmove(step->end, reading, nfa.reading_size);
    STATE(moved) = move.target;
    return pattern_take(step->matcher, moved, step->row, move.variable, possible, wanted);
}

/* The first reading to finish is its attempt's match, and replaces all the others. */
static ALWAYS_INLINE RtFault finish(Step *step, const char *reading, RtMove move, uint64_t possible)
{
    step->decided = START(reading);
    while (nfa.fan_out > 1 && step->end > step->first &&
           START(step->end - nfa.reading_size) == step->decided)
        step->end -= nfa.reading_size;
    TRY(write_moved(step, reading, move, possible, false));
    if (nfa.skip == RT_SKIP_PAST_LAST_ROW && move.kind == RT_MOVE_FINISH)
        RESUME(step->end) = step->number + (move.variable != RT_NO_VARIABLE);
    step->end += nfa.reading_size;
    return RT_OK;
}

/* Whether the reading at the end can only do what a preferred one of its attempt will. */
static ALWAYS_INLINE bool is_redundant(const Step *step)
{
    uint32_t *latest =
        (uint32_t *)step->matcher->keyed.workspace + STATE(step->end); /* in its state */
    size_t at = (size_t)(step->end - step->first) / nfa.reading_size;
    if (*latest < at) {
        const char *other = step->first + (size_t)*latest * nfa.reading_size;
        if (STATE(other) == STATE(step->end) && START(other) == START(step->end) &&
            !memcmp(other, step->end, nfa.tested_size))
            return true;
    }
    *latest = (uint32_t)at;
    return false;
}

static ALWAYS_INLINE RtFault advance(Step *step, const char *reading, bool is_new)
{
    size_t state = is_new ? RT_STATE_START : STATE(reading);
    uint64_t offered = nfa.states[state].offered;
    uint64_t fits = 0;
    TRY(pattern_test(step->matcher, reading, step->row,
                     is_new ? offered : nfa.eager | (nfa.lazy & offered), &fits));

    const RtEdge *edge = nfa.moves ? NULL : rt_open_edge(edges_of(state), fits);
    RtMove move = nfa.moves ? nfa.moves[state << nfa.variable_count | fits] : edge->move;
    if (UNLIKELY(move.kind >= RT_MOVE_FINISH))
        return finish(step, reading, move, is_new ? offered : nfa.finishing);

    uint64_t possible = is_new ? offered : nfa.taking;
    if (nfa.fan_out == 1) {
        TRY(write_moved(step, reading, move, possible, true));
        step->end += (size_t)move.kind * nfa.reading_size;
        return RT_OK;
    }
    for (; edge && edge->move.kind == RT_MOVE_TAKE; edge = rt_open_edge(edge + 1, fits)) {
        TRY(write_moved(step, reading, edge->move, possible, true));
        step->end += is_redundant(step) ? 0 : nfa.reading_size;
    }
    return RT_OK;
}

static ALWAYS_INLINE char *end_of(const RtMatchKey *key)
{
    return key->items.bytes + key->count * nfa.reading_size;
}

static ALWAYS_INLINE char *first_from(char *reading, const char *end, uint64_t start)
{
    while (reading < end && START(reading) < start)
        reading += nfa.reading_size;
    return reading;
}

/* The oldest attempt's best reading that is a match as it stands, or NULL. */
static ALWAYS_INLINE char *accepted(char *oldest, const char *end)
{
    for (char *reading = oldest; nfa.has_tail && reading < end && START(reading) == START(oldest);
         reading += nfa.reading_size)
        if (nfa.states[STATE(reading)].accepts)
            return reading;
    return NULL;
}

/* Emits the matches that no earlier attempt holds back. If `expiring`, attempts that are over at
 * `time` end first, with `last` as their last row. */
static NEVER_INLINE RtFault settle(RtMatcher *matcher, RtMatchKey *key, bool expiring, int64_t time,
                                   uint64_t last)
{
    char *oldest = key->items.bytes;
    if (!oldest)
        return RT_OK;
    const char *end = end_of(key);
    while (oldest < end) {
        char *match = oldest;
        if (STATE(oldest) != RT_STATE_FINISHED) {
            if (!expiring || (nfa.within && !is_expired(START_TIME(oldest), nfa.within, time)))
                break;
            match = accepted(oldest, end);
            if (match && nfa.skip == RT_SKIP_PAST_LAST_ROW)
                RESUME(match) = last + 1;
        }
        uint64_t marked = match && nfa.skip != RT_SKIP_NEXT_ROW ? RESUME(match) : 0;
        uint64_t resume;
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it lies before `end`
        TRY(find_resume(START(oldest), match, marked, &resume));
        if (match)
            TRY(pattern_emit(matcher, key, match, NULL, NULL));
        oldest = first_from(oldest, end, resume);
    }
    key->count = (size_t)(end - oldest) / nfa.reading_size;
    memmove(key->items.bytes, oldest, (size_t)(end - oldest));
    return RT_OK;
}

static ALWAYS_INLINE RtFault arm(RtMatcher *matcher, RtMatchKey *key, bool has_waiting_match)
{
    if (!needs_timer(key, has_waiting_match))
        return RT_OK;
    return rt_matcher_arm(matcher, key, START_TIME(key->items.bytes), nfa.within);
}

static NEVER_INLINE RtFault make_room(RtMatcher *matcher, RtItems *items, size_t count)
{
    return count <= items->capacity ? RT_OK : rt_matcher_grow(matcher, items, count);
}

ALWAYS_INLINE RtFault engine_row(RtMatcher *matcher, RtMatchKey *key, const void *row, size_t index,
                                 char **cursor)
{
    (void)cursor;
    (void)index;
    int64_t time = nfa.within ? FIELD(int64_t, row, nfa.row_time_at) : 0;
    if (nfa.within && key->count &&
        UNLIKELY(is_over(START_TIME(key->items.bytes), nfa.within, time)))
        TRY(settle(matcher, key, true, time, key->seen - 1));
    if (UNLIKELY(key->count >= RT_MAX_READINGS))
        return nfa.pattern_site | RT_TOO_MANY_ATTEMPTS;

    /* Readings that cannot multiply are rewritten in place. The new one is made past them all. */
    RtItems *room = nfa.fan_out == 1 ? &key->items : &matcher->spare;
    size_t most = (key->count + 1) * nfa.fan_out + 1;
    if (UNLIKELY(most > room->capacity))
        TRY(make_room(matcher, room, most));

    Step step = {matcher, row, key->seen, room->bytes, room->bytes, 0};
    for (const char *reading = key->items.bytes, *end = end_of(key); reading < end;
         reading += nfa.reading_size)
        if (nfa.fan_out == 1 || START(reading) != step.decided)
            TRY(advance(&step, reading, false));

    char *fresh = memset(nfa.fan_out == 1 ? step.end : room->bytes + (most - 1) * nfa.reading_size,
                         0, nfa.reading_size);
    START(fresh) = step.number;
    if (nfa.within)
        START_TIME(fresh) = time;
    TRY(advance(&step, fresh, true));

    size_t bytes = (size_t)(step.end - step.first);
    if (nfa.fan_out > 1 && bytes) {
        TRY(make_room(matcher, &key->items, bytes / nfa.reading_size));
        memcpy(key->items.bytes, step.first, bytes);
    }
    key->count = bytes / nfa.reading_size;
    if (UNLIKELY(step.decided))
        TRY(settle(matcher, key, false, 0, 0));
    return arm(matcher, key, step.decided);
}

ALWAYS_INLINE void engine_prefetch(const RtMatchKey *key)
{
    prefetch_readings(key, (size_t)4 * RT_CACHE_LINE);
}

RtFault engine_expire(RtMatcher *matcher, RtMatchKey *key, int64_t time)
{
    TRY(settle(matcher, key, true, time, key->seen));
    bool waiting = false;
    for (const char *reading = key->items.bytes; reading < end_of(key); reading += nfa.reading_size)
        waiting |= STATE(reading) == RT_STATE_FINISHED;
    return arm(matcher, key, waiting);
}

bool engine_has_attempts(RtMatchKey *key, int64_t time)
{
    return key->count &&
           !(nfa.within && is_over(START_TIME(end_of(key) - nfa.reading_size), nfa.within, time));
}
