/* The NFA as a list: settling attempts, in the order of their starts. step.h moves the readings.
 *
 * Where attempts can be lost, a key keeps a log, and reads it again if a lost one comes to matter.
 * An expired attempt that stands in for others then *lingers* until it would show. */
#include "runtime/inline/step.h"

/* ---- Settling ---- */

/* The oldest attempt's best reading that is a match as it stands, or NULL. */
static ALWAYS_INLINE char *accepted(char *oldest, const char *end, bool is_at_end)
{
    for (char *reading = oldest; (nfa.has_tail || nfa.waits_for_preferred) && reading < end &&
                                 START(reading) == START(oldest);
         reading += nfa.reading_size) {
        const RtNfaState *state = &nfa.states[STATE(reading)];
        if (STATE(reading) == RT_STATE_FINISHED ||
            (is_at_end ? state->accepts_at_end : state->accepts))
            return reading;
    }
    return NULL;
}

/* `last` is the last row that has been read. */
static ALWAYS_INLINE RtFault show(RtMatcher *matcher, RtMatchKey *key, const char *reading,
                                  uint64_t last, bool is_match)
{
    if (!matching.walks)
        return report(matcher, key, (RtFound){reading, .is_match = is_match});
    uint64_t end = STATE(reading) == RT_STATE_FINISHED ? END(reading) : last + 1;
    label_rows(key, reading, end);
    return walk(matcher, key, START(reading), end, is_match);
}

/* Emits the matches that no earlier attempt holds back. If `expiring`, attempts that are over at
 * `time` end first. *next is the row to read next, and moves back if the log must be read again. */
static NEVER_INLINE RtFault settle(RtMatcher *matcher, RtMatchKey *key, bool expiring, int64_t time,
                                   uint64_t *next)
{
    char *oldest = key->items.bytes;
    if (!oldest)
        return RT_OK;
    char *end = end_of(key);
    while (oldest < end) {
        char *match = oldest;
        if (STATE(oldest) != RT_STATE_FINISHED) {
            if (!expiring ||
                (matching.within && !is_expired(START_TIME(oldest), matching.within, time)))
                break;
            match = accepted(oldest, end, time == INT64_MAX);
            if (match && nfa.skip == RT_SKIP_PAST_LAST_ROW && STATE(match) != RT_STATE_FINISHED)
                RESUME(match) = *next;
        }
        uint64_t marked = match && nfa.skip != RT_SKIP_NEXT_ROW ? RESUME(match) : 0;
        uint64_t resume;
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it lies before `end`
        TRY(find_resume(START(oldest), match, marked, &resume));
        if (match || matching.rows == RT_ONE_ROW_OR_TIMEOUT)
            TRY(show(matcher, key, match ? match : oldest, *next - 1, match));
        if (nfa.is_watched)
            rt_watch_settled(matcher, key, oldest, match, resume);

        bool replays = nfa.tests_number && match; /* the others were tested with the old number */
        for (; oldest < end && START(oldest) < resume; oldest += nfa.reading_size)
            replays |= nfa.merges && LOST(oldest) >= resume;
        if (replays) {
            *next = resume;
            oldest = end;
        }
    }
    key->count = (size_t)(end - oldest) / nfa.reading_size;
    memmove(key->items.bytes, oldest, (size_t)(end - oldest));
    return RT_OK;
}

/* ---- Time ---- */

/* Whether time alone can make it emit. */
static ALWAYS_INLINE bool is_urgent(const RtMatchKey *key)
{
    bool urgent = shows_expiries();
    for (const char *reading = key->items.bytes; reading < end_of(key); reading += nfa.reading_size)
        urgent |= STATE(reading) == RT_STATE_FINISHED || nfa.states[STATE(reading)].accepts_at_end;
    return urgent;
}

static ALWAYS_INLINE bool may_linger(const RtMatchKey *key)
{
    bool has_lost = false;
    for (const char *reading = key->items.bytes; nfa.merges && reading < end_of(key);
         reading += nfa.reading_size)
        has_lost |= LOST(reading) != 0;
    return has_lost && !is_urgent(key);
}

static ALWAYS_INLINE bool oldest_is_over(const RtMatchKey *key, const void *row)
{
    return matching.within && key->count &&
           UNLIKELY(rt_is_over(START_TIME(key->items.bytes), matching.within, time_of(row)));
}

/* Returns the row from which to read the log again, up to row `last`. */
static ALWAYS_INLINE uint64_t forget_lingering(RtMatcher *matcher, RtMatchKey *key,
                                               uint64_t oldest_start, uint64_t last)
{
    uint64_t first = first_in_time(key, oldest_start, last);
    if (nfa.is_watched)
        rt_watch_settled(matcher, key, key->items.bytes, false, first);
    key->count = 0;
    return first;
}

static ALWAYS_INLINE RtFault arm(RtMatcher *matcher, RtMatchKey *key, bool has_waiting_match)
{
    if (!needs_timer(key, has_waiting_match || shows_expiries()) || (nfa.merges && !is_urgent(key)))
        return RT_OK;
    return rt_matcher_arm(matcher, key, START_TIME(key->items.bytes), matching.within);
}

/* ---- Rows ---- */

static ALWAYS_INLINE uint64_t oldest_start(const RtMatchKey *key)
{
    return key->count ? START(key->items.bytes) : key->seen + 1;
}

/* Reads one row of the log, unless what it shows of the attempts makes *next go back. */
static ALWAYS_INLINE RtFault read_logged(RtMatcher *matcher, RtMatchKey *key, uint64_t *next)
{
    uint64_t number = *next;
    const char *row = logged_row(key, number);
    bool has_expired = oldest_is_over(key, row);
    if (has_expired && !may_linger(key))
        return settle(matcher, key, true, time_of(row), next);
    uint64_t oldest = oldest_start(key);
    bool has_finished = false;
    RtFault fault = read_row(matcher, key, row, (*next)++, &has_finished);
    if (has_expired && fault != RT_NO_MEMORY && (fault || is_urgent(key))) {
        *next = forget_lingering(matcher, key, oldest, number);
        return RT_OK;
    }
    return fault || !has_finished ? fault : settle(matcher, key, false, 0, next);
}

/* Reads the log from `next` on. If `expiring`, then ends the attempts that are over at `time`. */
static NEVER_INLINE RtFault catch_up(RtMatcher *matcher, RtMatchKey *key, uint64_t next,
                                     bool expiring, int64_t time)
{
    do {
        while (nfa.logs && next <= key->seen)
            TRY(read_logged(matcher, key, &next));
        if (expiring && !may_linger(key))
            TRY(settle(matcher, key, true, time, &next));
    } while (next <= key->seen);
    TRY(show_unmatched(matcher, key, oldest_start(key)));
    return arm(matcher, key, matching.uses_timers && !key->armed && is_urgent(key));
}

static ALWAYS_INLINE RtFault log_row(RtMatcher *matcher, RtMatchKey *key, const void *row)
{
    RtRowLog *log = log_of(key);
    if (UNLIKELY(!log->rows.capacity))
        TRY(rt_items_grow(&matcher->keyed, &log->rows, matching.row_size, 2));
    log->count = log->count * (key->count != 0) + 1;
    memcpy(logged_row(key, key->seen), row, matching.row_size);
    TRY(catch_up(matcher, key, key->seen, false, 0));
    if (LIKELY(log->count < log->rows.capacity))
        return RT_OK;
    if (oldest_is_over(key, row))
        TRY(catch_up(matcher, key, forget_lingering(matcher, key, oldest_start(key), key->seen),
                     false, 0));
    return cut_log(matcher, key, later(oldest_start(key), first_logged(key)));
}

ALWAYS_INLINE RtFault engine_row(RtMatcher *matcher, RtMatchKey *key, const void *row, size_t index,
                                 char **cursor)
{
    (void)cursor;
    (void)index;
    if (nfa.logs)
        return log_row(matcher, key, row);
    if (oldest_is_over(key, row))
        TRY(settle(matcher, key, true, time_of(row), &(uint64_t){key->seen}));
    bool has_finished = false;
    TRY(read_row(matcher, key, row, key->seen, &has_finished));
    if (UNLIKELY(has_finished))
        TRY(settle(matcher, key, false, 0, &(uint64_t){key->seen + 1}));
    return arm(matcher, key, has_finished);
}

ALWAYS_INLINE void engine_prefetch(const RtMatchKey *key)
{
    prefetch_readings(key, (size_t)4 * RT_CACHE_LINE);
}

RtFault engine_expire(RtMatcher *matcher, RtMatchKey *key, int64_t time)
{
    return catch_up(matcher, key, key->seen + 1, true, time);
}

/* Without timers, an attempt that is over may still have something to show. */
bool engine_has_attempts(RtMatchKey *key, int64_t time)
{
    if (!key->count || !matching.uses_timers)
        return key->count;
    int64_t latest = nfa.merges && log_of(key)->count ? time_of(logged_row(key, key->seen))
                                                      : START_TIME(end_of(key) - nfa.reading_size);
    return !rt_is_over(latest, matching.within, time);
}

/* One that has expired counts while it stands in for others. */
size_t engine_count_attempts(RtMatchKey *key, int64_t time)
{
    if (!engine_has_attempts(key, time))
        return 0;
    size_t count = 0;
    uint64_t counted = 0;
    for (const char *reading = key->items.bytes; reading < end_of(key);
         reading += nfa.reading_size) {
        bool is_over = matching.within && rt_is_over(START_TIME(reading), matching.within, time);
        if (START(reading) != counted && (!is_over || (nfa.merges && LOST(reading)))) {
            counted = START(reading);
            count++;
        }
    }
    return count;
}

RtFault engine_oldest_time(RtMatcher *matcher, RtMatchKey *key, int64_t *time)
{
    (void)matcher;
    *time = key->count ? time_of(logged_row(key, oldest_start(key))) : INT64_MAX;
    return RT_OK;
}
