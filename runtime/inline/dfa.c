/* The tagged DFA. A row costs one table look-up and a few copies, with no branch on its data unless
 * it ends a match.
 *
 * The DFA does not follow an attempt that is only doing what an earlier one does. Where such an
 * attempt can come to matter, the key keeps a log of its rows and reads them again. WITHIN is
 * applied late, also from the log: expired attempts stay in the state until it would show. */
#include "runtime/inline/engine.h"

extern const RtDfa dfa;

enum { OLDEST_SLOT = 0 };

static ALWAYS_INLINE char *slots_of(RtMatchKey *key)
{
    return (char *)key + dfa.slots_at;
}

static ALWAYS_INLINE char *row_slot(RtMatchKey *key, size_t slot)
{
    return slots_of(key) + slot * dfa.row_size;
}

/* There are two banks of totals, used in turn, so that no move overwrites a source. */
static ALWAYS_INLINE char *totals_slot(char *slots, bool next, size_t slot)
{
    size_t bank = FIELD(uint64_t, slots, dfa.totals_at) ^ next;
    return slots + dfa.totals_at + sizeof(uint64_t) +
           (bank * (dfa.totals_slots + 1) + slot) * dfa.totals_size;
}

static ALWAYS_INLINE const RtDfaStep *step_at(const RtMatchKey *key, uint32_t offset)
{
    return (const RtDfaStep *)(dfa.steps + key->state + offset);
}

static ALWAYS_INLINE const RtDfaStep *step_for(const RtMatchKey *key, const void *row)
{
    uint32_t mask = FIELD(uint16_t, row, dfa.mask_at);
    return step_at(key, dfa.classes ? dfa.classes[mask] : mask * dfa.step_size);
}

static ALWAYS_INLINE bool is_urgent(const RtMatchKey *key)
{
    return step_at(key, dfa.expiry)->from_urgent;
}

static ALWAYS_INLINE unsigned failed_predicates(const RtDfaStep *step, const void *row)
{
    return dfa.can_fail ? FIELD(uint16_t, row, dfa.failed_at) & step->consulted : 0;
}

static ALWAYS_INLINE RtFault move_totals(RtMatcher *matcher, char *slots, size_t slot,
                                         const int8_t *move, const void *row)
{
    char *totals = totals_slot(slots, true, slot);
    memcpy(totals, totals_slot(slots, false, (uint8_t)move[0]), dfa.totals_size);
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
        TRY(move_totals(matcher, slots_of(key), 1 + i, &step->moves[dfa.moved_slots + 2 * i], row));
    if (dfa.totals_slots)
        FIELD(uint64_t, slots_of(key), dfa.totals_at) ^= 1;
    key->state = step->next;
    return RT_OK;
}

/* Emits a step's matches, or its failure. The current row is in the spare slot. */
static NEVER_INLINE RtFault perform(RtMatcher *matcher, const RtMatchKey *key,
                                    const RtDfaStep *step, char *slots)
{
    const char *row = slots + (size_t)dfa.spare_slot * dfa.row_size;
    unsigned failed = failed_predicates(step, row);
    if (UNLIKELY(failed))
        return FIELD(RtFault, row, dfa.faults_at + sizeof(RtFault) * (size_t)__builtin_ctz(failed));

    const RtDfaEffect *effect = (const RtDfaEffect *)(dfa.effects + step->effect);
    const int8_t *match = effect->matches;
    for (size_t left = dfa.one_match_each ? 1 : effect->match_count; left;
         left--, match += 2 + dfa.tag_count) {
        if (dfa.totals_slots)
            TRY(move_totals(matcher, slots, 1, match, row));
        TRY(pattern_emit(matcher, key, totals_slot(slots, true, 1), match + 2, slots));
    }
    return !dfa.one_match_each && effect->skip_outcome ? dfa.skip_site | effect->skip_outcome
                                                       : RT_OK;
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

/* Takes the state back to the last row that the slots know of, and returns the row after that. */
static ALWAYS_INLINE uint64_t rewind_to_slots(RtMatchKey *key)
{
    const RtDfaProgress *applied = &FIELD(RtDfaProgress, key, dfa.progress_at);
    uint64_t first_logged = key->seen + 1 - key->count;
    bool restarted = applied->row < first_logged;
    key->state = restarted ? 0 : applied->state;
    return restarted ? first_logged : applied->row + 1;
}

/* Returns the row to read next: the last, or an earlier one if expired attempts must first go. */
static ALWAYS_INLINE uint64_t forget_expired(RtMatchKey *key)
{
    int64_t time = time_of(logged_row(key, key->seen));
    if (!key->state || !oldest_has_expired(key, time))
        return key->seen;
    uint64_t next = number_in(key, OLDEST_SLOT);
    while (next < key->seen && is_over(time_of(logged_row(key, next)), dfa.within, time))
        next++;
    key->state = 0;
    return next;
}

/* Brings the slots up to date. If `expiring`, then ends the attempts that are over at `time`. */
static NEVER_INLINE RtFault catch_up(RtMatcher *matcher, RtMatchKey *key, bool expiring,
                                     int64_t time)
{
    for (uint64_t next = dfa.logs ? rewind_to_slots(key) : 0;;) {
        const char *row = row_slot(key, dfa.spare_slot + 1);
        if (dfa.within && next == key->seen)
            next = forget_expired(key);
        const RtDfaStep *step = step_at(key, dfa.expiry);
        if (dfa.logs && next <= key->seen) {
            row = logged_row(key, next++);
            step = step_for(key, row);
        } else if (!expiring || !step->from_urgent || !oldest_has_expired(key, time)) {
            break;
        }
        if (step->effect | failed_predicates(step, row)) {
            memcpy(row_slot(key, dfa.spare_slot), row, dfa.row_size);
            TRY(perform(matcher, key, step, slots_of(key)));
            const RtDfaEffect *effect = (const RtDfaEffect *)(dfa.effects + step->effect);
            if (dfa.logs && effect->replays)
                next = number_in(key, effect->replay_slot) + effect->replay_after;
        }
        TRY(apply(matcher, key, step, row));
    }
    if (dfa.logs)
        FIELD(RtDfaProgress, key, dfa.progress_at) = (RtDfaProgress){key->seen, key->state};
    if (dfa.uses_timers && !key->armed && is_urgent(key))
        return rt_matcher_arm(matcher, key, time_of(row_slot(key, OLDEST_SLOT)), dfa.within);
    return RT_OK;
}

/* Drops the rows that no attempt needs, and makes sure of room for as many again. */
static NEVER_INLINE RtFault trim_log(RtMatcher *matcher, RtMatchKey *key)
{
    TRY(catch_up(matcher, key, false, 0));
    size_t needed = key->state ? key->seen - number_in(key, OLDEST_SLOT) + 1 : 0;
    memmove(key->items.bytes, logged_row(key, key->seen + 1 - needed), needed * dfa.row_size);
    key->count = needed;
    return 2 * needed > key->items.capacity ? rt_matcher_grow(matcher, &key->items, 2 * needed)
                                            : RT_OK;
}

/* Only the state moves. The slots catch up if a match needs them, which most attempts never do. */
static ALWAYS_INLINE RtFault log_row(RtMatcher *matcher, RtMatchKey *key, const void *row)
{
    if (UNLIKELY(!key->items.capacity))
        TRY(rt_matcher_grow(matcher, &key->items, 2));
    const RtDfaStep *step = step_for(key, row);
    size_t count = key->count * (key->state != 0); /* with no attempt open, it starts afresh */
    bool is_full = count + 1 == key->items.capacity;
    memcpy(key->items.bytes + count * dfa.row_size, row, dfa.row_size);
    key->count = count + 1;
    key->state = step->next;

    /* While a key has a timer, none of its attempts has expired. */
    bool needs_timer = dfa.within && dfa.can_be_urgent && step->to_urgent & !key->armed;
    if (!UNLIKELY(step->effect | failed_predicates(step, row) | needs_timer | is_full))
        return RT_OK;
    return is_full ? trim_log(matcher, key) : catch_up(matcher, key, false, 0);
}

/* ---- Putting matches off. Whether a row ends a match is too hard to predict, so where the slots
 * are small, every row copies them, and only a row with an effect keeps its copy. ---- */

static ALWAYS_INLINE size_t put_off_stride(void)
{
    return sizeof(RtDfaPutOff) + dfa.put_off_size;
}

static ALWAYS_INLINE void put_off(RtMatcher *matcher, RtMatchKey *key, const RtDfaStep *step,
                                  const void *row, size_t index, char **cursor)
{
    RtDfaPutOff *copy = (RtDfaPutOff *)*cursor;
    *cursor += put_off_stride() * ((step->effect | failed_predicates(step, row)) != 0);
    copy->step = (uint32_t)((const char *)step - dfa.steps);
    copy->row = (uint32_t)index;
    if (dfa.reads_match_time)
        copy->now = matcher->now;
    size_t rows_size = (size_t)dfa.spare_slot * dfa.row_size;
    memcpy(copy->slots, slots_of(key), rows_size);
    if (dfa.effects_read_row)
        memcpy(copy->slots + rows_size, row, dfa.row_size);
    if (dfa.totals_slots) /* the copy always uses its first bank */
        memcpy(totals_slot(copy->slots, false, 1), totals_slot(slots_of(key), false, 1),
               (size_t)dfa.totals_slots * dfa.totals_size);
}

ALWAYS_INLINE RtFault engine_end_rows(RtMatcher *matcher, char *const *cursor)
{
    int64_t now = matcher->now;
    for (char *at = matcher->keyed.workspace; dfa.put_off_size && at < *cursor;
         at += put_off_stride()) {
        RtDfaPutOff *copy = (RtDfaPutOff *)at;
        matcher->keyed.stage.failed_row = copy->row;
        if (dfa.reads_match_time)
            matcher->now = copy->now;
        TRY(perform(matcher, matcher->keyed.found[copy->row],
                    (const RtDfaStep *)(dfa.steps + copy->step), copy->slots));
    }
    matcher->keyed.stage.failed_row = SIZE_MAX;
    matcher->now = now;
    return RT_OK;
}

ALWAYS_INLINE RtFault engine_row(RtMatcher *matcher, RtMatchKey *key, const void *row, size_t index,
                                 char **cursor)
{
    if (dfa.within && dfa.can_be_urgent && !dfa.uses_timers && UNLIKELY(is_urgent(key))) {
        /* Rows wait for NEXT, so only they tell the time. This row is not yet in the log. */
        key->seen--;
        TRY(engine_expire(matcher, key, time_of(row)));
        key->seen++;
    }
    if (dfa.logs)
        return log_row(matcher, key, row);

    const RtDfaStep *step = step_for(key, row);
    if (dfa.put_off_size) {
        put_off(matcher, key, step, row, index, cursor);
    } else if (step->effect | failed_predicates(step, row)) {
        memcpy(row_slot(key, dfa.spare_slot), row, dfa.row_size);
        TRY(perform(matcher, key, step, slots_of(key)));
    }
    return apply(matcher, key, step, row);
}

ALWAYS_INLINE void engine_prefetch(const RtMatchKey *key)
{
    if (dfa.logs)
        __builtin_prefetch(key->items.bytes);
}

RtFault engine_expire(RtMatcher *matcher, RtMatchKey *key, int64_t time)
{
    return catch_up(matcher, key, true, time);
}

bool engine_has_attempts(RtMatchKey *key, int64_t time)
{
    return key->state &&
           !(dfa.within && is_over(time_of(logged_row(key, key->seen)), dfa.within, time));
}
