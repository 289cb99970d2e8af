/* The tagged DFA. A row costs one table look-up and a few copies, with no branch on its data unless
 * it ends a match.
 *
 * The DFA does not follow an attempt that is only doing what an earlier one does. Where such an
 * attempt can come to matter, the key keeps a log of its rows and reads them again. WITHIN is
 * applied late, also from the log: expired attempts stay in the state until it would show. */
#include "runtime/inline/engine.h"

extern const RtDfa dfa;

enum { OLDEST_SLOT = 1 };

static ALWAYS_INLINE char *row_slot(RtMatchKey *key, size_t slot)
{
    return (char *)key + dfa.slots_at + slot * dfa.row_size;
}

/* There are two banks of totals, one for odd rows and one for even, so no move overwrites a source.
 */
static ALWAYS_INLINE char *totals_slot(RtMatchKey *key, bool next, size_t slot)
{
    size_t bank = FIELD(uint64_t, key, dfa.totals_at) ^ next;
    return (char *)key + dfa.totals_at + sizeof(uint64_t) +
           (bank * (dfa.totals_slots + 1) + slot) * dfa.totals_size;
}

static ALWAYS_INLINE const RtDfaStep *step_at(const RtMatchKey *key, uint32_t offset)
{
    return (const RtDfaStep *)(dfa.steps + key->state + offset);
}

static ALWAYS_INLINE const RtDfaStep *step_for(const RtMatchKey *key, const void *row)
{
    return step_at(key, dfa.classes[FIELD(uint16_t, row, dfa.mask_at)]);
}

static ALWAYS_INLINE bool is_urgent(const RtMatchKey *key)
{
    return step_at(key, dfa.expiry)->from_urgent;
}

static ALWAYS_INLINE unsigned failed_predicates(const RtDfaStep *step, const void *row)
{
    return dfa.can_fail ? FIELD(uint16_t, row, dfa.failed_at) & step->consulted : 0;
}

static ALWAYS_INLINE RtFault move_totals(RtMatcher *matcher, RtMatchKey *key, size_t slot,
                                         const int8_t *move, const void *row)
{
    char *totals = totals_slot(key, true, slot);
    memcpy(totals, totals_slot(key, false, (uint8_t)move[0]), dfa.totals_size);
    return pattern_take(matcher, totals, row, move[1], dfa.adding, false);
}

static ALWAYS_INLINE RtFault apply(RtMatcher *matcher, RtMatchKey *key, const RtDfaStep *step,
                                   const void *row)
{
    for (size_t i = 0; i < dfa.moved_slots; i++)
        memmove(row_slot(key, OLDEST_SLOT + i), row_slot(key, (uint8_t)step->moves[i]),
                dfa.row_size);
    memcpy(row_slot(key, step->row_slot), row, dfa.row_size);
    for (size_t i = 0; i < dfa.totals_slots; i++)
        TRY(move_totals(matcher, key, 1 + i, &step->moves[dfa.moved_slots + 2 * i], row));
    if (dfa.totals_slots)
        FIELD(uint64_t, key, dfa.totals_at) ^= 1;
    key->state = step->next;
    return RT_OK;
}

/* Emits a step's matches, or its failure. The current row is in the spare slot. */
static NEVER_INLINE RtFault perform(RtMatcher *matcher, RtMatchKey *key, const RtDfaStep *step)
{
    const char *row = row_slot(key, dfa.spare_slot);
    unsigned failed = failed_predicates(step, row);
    if (UNLIKELY(failed))
        return FIELD(RtFault, row, dfa.faults_at + sizeof(RtFault) * (size_t)__builtin_ctz(failed));

    const RtDfaEffect *effect = (const RtDfaEffect *)(dfa.effects + step->effect);
    const int8_t *match = effect->matches;
    for (size_t left = effect->match_count; left; left--, match += 2 + dfa.tag_count) {
        if (dfa.totals_slots)
            TRY(move_totals(matcher, key, 1, match, row));
        TRY(pattern_emit(matcher, key, totals_slot(key, true, 1), match + 2));
    }
    return UNLIKELY(effect->skip_outcome) ? dfa.skip_site | effect->skip_outcome : RT_OK;
}

/* ---- The log: the key's latest `count` rows ---- */

static ALWAYS_INLINE char *logged_row(const RtMatchKey *key, uint64_t number)
{
    return key->items.bytes + (key->count - 1 - (key->seen - number)) * dfa.row_size;
}

static ALWAYS_INLINE uint64_t number_in(RtMatchKey *key, size_t slot)
{
    return FIELD(uint64_t, row_slot(key, slot), dfa.number_at);
}

static ALWAYS_INLINE int64_t time_of(const char *row)
{
    return FIELD(int64_t, row, dfa.time_at);
}

static ALWAYS_INLINE bool oldest_has_expired(RtMatchKey *key, int64_t time)
{
    return !dfa.within || is_expired(time_of(row_slot(key, OLDEST_SLOT)), dfa.within, time);
}

/* Reads the log from row `next` to its end, then ends the attempts that are over at `time`. */
static NEVER_INLINE RtFault catch_up(RtMatcher *matcher, RtMatchKey *key, uint64_t next,
                                     int64_t time, bool expiring)
{
    for (;;) {
        const char *row = row_slot(key, 0);
        const RtDfaStep *step = step_at(key, dfa.expiry);
        if (dfa.logs && next <= key->seen) {
            row = logged_row(key, next++);
            step = step_for(key, row);
        } else if (!expiring || !step->from_urgent || !oldest_has_expired(key, time)) {
            break;
        }
        if (step->effect | failed_predicates(step, row)) {
            memcpy(row_slot(key, dfa.spare_slot), row, dfa.row_size);
            TRY(perform(matcher, key, step));
            const RtDfaEffect *effect = (const RtDfaEffect *)(dfa.effects + step->effect);
            if (dfa.logs && effect->replay_slot)
                next = number_in(key, effect->replay_slot) + effect->replay_after;
        }
        TRY(apply(matcher, key, step, row));
    }
    if (dfa.uses_timers && !key->armed && is_urgent(key))
        return rt_matcher_arm(matcher, key, time_of(row_slot(key, OLDEST_SLOT)), dfa.within);
    return RT_OK;
}

/* Reads the row that was logged last, having first rid the state of expired attempts. */
static NEVER_INLINE RtFault read_exactly(RtMatcher *matcher, RtMatchKey *key)
{
    uint64_t next = key->seen;
    int64_t time = dfa.within ? time_of(logged_row(key, next)) : 0;
    if (dfa.within && key->state && oldest_has_expired(key, time)) {
        next = number_in(key, OLDEST_SLOT);
        while (next < key->seen && is_over(time_of(logged_row(key, next)), dfa.within, time))
            next++;
        key->state = 0;
    }
    return catch_up(matcher, key, next, time, false);
}

/* The same, for a row that filled the log: then drops the rows that no attempt needs. */
static NEVER_INLINE RtFault read_and_trim(RtMatcher *matcher, RtMatchKey *key)
{
    TRY(read_exactly(matcher, key));
    size_t needed = key->state ? key->seen - number_in(key, OLDEST_SLOT) + 1 : 0;
    memmove(key->items.bytes, logged_row(key, key->seen + 1 - needed), needed * dfa.row_size);
    key->count = needed;
    return 2 * needed > key->items.capacity ? rt_matcher_grow(matcher, &key->items, 2 * needed)
                                            : RT_OK;
}

static ALWAYS_INLINE RtFault log_and_read(RtMatcher *matcher, RtMatchKey *key, const void *row)
{
    if (UNLIKELY(!key->items.capacity))
        TRY(rt_matcher_grow(matcher, &key->items, 1));
    size_t count = key->state ? key->count : 0;
    memcpy(key->items.bytes + count * dfa.row_size, row, dfa.row_size);
    key->count = ++count;
    if (UNLIKELY(count == key->items.capacity))
        return read_and_trim(matcher, key);

    /* While a key has a timer, none of its attempts has expired. */
    const RtDfaStep *step = step_for(key, row);
    bool needs_timer = dfa.within && step->to_urgent & !key->armed;
    if (UNLIKELY(step->effect | failed_predicates(step, row) | needs_timer))
        return read_exactly(matcher, key);
    return apply(matcher, key, step, row);
}

ALWAYS_INLINE RtFault engine_row(RtMatcher *matcher, RtMatchKey *key, const void *row)
{
    if (dfa.within && !dfa.uses_timers && UNLIKELY(is_urgent(key))) {
        /* Rows wait for NEXT, so only they tell the time. This row is not yet in the log. */
        key->seen--;
        TRY(engine_expire(matcher, key, time_of(row)));
        key->seen++;
    }
    if (dfa.logs)
        return log_and_read(matcher, key, row);

    const RtDfaStep *step = step_for(key, row);
    if (step->effect | failed_predicates(step, row)) {
        memcpy(row_slot(key, dfa.spare_slot), row, dfa.row_size);
        TRY(perform(matcher, key, step));
    }
    return apply(matcher, key, step, row);
}

ALWAYS_INLINE void engine_prefetch(const RtMatchKey *key)
{
    if (dfa.logs)
        __builtin_prefetch(key->items.bytes + key->count * dfa.row_size);
}

RtFault engine_expire(RtMatcher *matcher, RtMatchKey *key, int64_t time)
{
    return catch_up(matcher, key, key->seen + 1, time, true);
}

bool engine_has_attempts(RtMatchKey *key, int64_t time)
{
    return key->state &&
           !(dfa.within && is_over(time_of(logged_row(key, key->seen)), dfa.within, time));
}
