/* The tagged DFA. A row costs one table look-up and a few copies, with no branch on its data unless
 * it ends a match.
 *
 * The DFA does not follow an attempt that is only doing what an earlier one does. Where such an
 * attempt can come to matter, the key keeps a log of its rows and reads them again. WITHIN is
 * applied late, also from the log: expired attempts stay in the state until it would show. */
#include "runtime/inline/leaps.h"

static ALWAYS_INLINE bool is_urgent(const RtMatchKey *key)
{
    return expiry_step(key->state)->from_urgent;
}

/* ---- Matches ---- */

#define STEP_TAKEN(row) FIELD(uint32_t, row, dfa.step_at)

static ALWAYS_INLINE const int8_t *origin_in(const RtDfaStep *step, int reading)
{
    return &step->moves[dfa.moved_slots + 2 * (dfa.totals_slots + 1 + reading)];
}

/* Runs the attempt from `first` again, as the oldest, and traces its result back to label its rows.
 * The result has no row after `last`. Returns the row after its last. */
static ALWAYS_INLINE uint64_t label_rows(RtMatchKey *key, uint64_t first, uint64_t last)
{
    int64_t start = matching.within ? time_of(logged_row(key, first)) : 0;
    const RtDfaStep *step = NULL;
    uint64_t next = first;
    int reading = -1;
    for (uint32_t state = 0; !step || !step->effect; state = step->next, next++) {
        char *row = logged_row(key, next);
        if (next > last || (matching.within && rt_is_over(start, matching.within, time_of(row)))) {
            reading = (int)origin_in(expiry_step(state), reading)[0];
            break;
        }
        step = step_for(state, row);
        STEP_TAKEN(row) = (uint32_t)((const char *)step - dfa.steps);
    }
    uint64_t end = first;
    while (next-- > first) {
        char *row = logged_row(key, next);
        const int8_t *origin = origin_in((const RtDfaStep *)(dfa.steps + STEP_TAKEN(row)), reading);
        reading = (int)origin[0];
        LABEL(row) = origin[1];
        end = end == first && origin[1] != RT_NO_VARIABLE ? next + 1 : end;
    }
    return end;
}

static ALWAYS_INLINE RtFault show(RtMatcher *matcher, RtMatchKey *key, char *slots,
                                  const int8_t *match, bool is_match)
{
    if (matching.walks) { /* its tags are its start and perhaps its last row */
        uint64_t first = NUMBER(row_slot(slots, (uint8_t)match[2]));
        uint64_t last = dfa.tag_count > 1 ? NUMBER(row_slot(slots, (uint8_t)match[3])) : key->seen;
        return walk(matcher, key, first, label_rows(key, first, later(first, last)), is_match);
    }
    if (dfa.totals_slots)
        TRY(move_totals(matcher, slots, 1, match, row_slot(slots, dfa.spare_slot)));
    return report(
        matcher, key,
        (RtFound){totals_slot(slots, true, 1), .where = match + 2, slots, .is_match = is_match});
}

/* Emits a step's matches, or its failure. The current row is in the spare slot. */
static NEVER_INLINE RtFault perform(RtMatcher *matcher, RtMatchKey *key, const RtDfaStep *step,
                                    char *slots)
{
    const char *row = row_slot(slots, dfa.spare_slot);
    unsigned failed = failed_predicates(step, row);
    if (UNLIKELY(failed))
        return FIELD(RtFault, row, dfa.faults_at + sizeof(RtFault) * (size_t)__builtin_ctz(failed));

    const RtDfaEffect *effect = (const RtDfaEffect *)(dfa.effects + step->effect);
    bool first_is_match = matching.rows != RT_ONE_ROW_OR_TIMEOUT || !effect->times_out;
    if (dfa.one_match_each)
        return show(matcher, key, slots, effect->matches, first_is_match);
    for (size_t i = 0; i < effect->match_count; i++)
        TRY(show(matcher, key, slots, effect->matches + i * (2 + dfa.tag_count),
                 i || first_is_match));
    return effect->skip_outcome ? dfa.skip_site | effect->skip_outcome : RT_OK;
}

/* ---- The log ---- */

static ALWAYS_INLINE char *oldest_row(RtMatchKey *key)
{
    return row_slot(slots_of(key), OLDEST_SLOT);
}

static ALWAYS_INLINE uint64_t oldest_start(RtMatchKey *key)
{
    return key->state ? NUMBER(oldest_row(key)) : key->seen + 1;
}

static ALWAYS_INLINE bool oldest_has_expired(RtMatchKey *key, int64_t time)
{
    return !matching.within || is_expired(time_of(oldest_row(key)), matching.within, time);
}

/* Takes the state back to the last row that the slots know of, and returns the row after that. */
static ALWAYS_INLINE uint64_t rewind_to_slots(RtMatchKey *key)
{
    const RtDfaProgress *applied = &FIELD(RtDfaProgress, key, dfa.progress_at);
    uint64_t first = first_logged(key);
    bool restarted = applied->row < first;
    key->state = restarted ? 0 : applied->state;
    return restarted ? first : applied->row + 1;
}

/* Returns the row to read next: the last, or an earlier one if expired attempts must first go. */
static ALWAYS_INLINE uint64_t forget_expired(RtMatchKey *key)
{
    if (!key->state || !oldest_has_expired(key, time_of(logged_row(key, key->seen))))
        return key->seen;
    uint64_t next = first_in_time(key, oldest_start(key), key->seen);
    key->state = 0;
    return next;
}

static ALWAYS_INLINE bool is_worth_leaping(const RtMatchKey *key, uint64_t next)
{
    return dfa.can_leap && !(next % LEAP_BASE) && next + LEAP_BASE <= key->seen &&
           key->count >= (size_t)LEAP_BASE * LEAP_BASE;
}

/* Brings the slots up to date. If `expiring`, then ends the attempts that are over at `time`. */
static NEVER_INLINE RtFault catch_up(RtMatcher *matcher, RtMatchKey *key, bool expiring,
                                     int64_t time)
{
    char *slots = slots_of(key);
    bool replays = false;
    for (uint64_t next = dfa.logs ? rewind_to_slots(key) : 0;;) {
        const char *row = row_slot(slots, dfa.spare_slot + 1);
        if (replays && is_worth_leaping(key, next))
            TRY(leap_on(matcher, key, &next));
        if (matching.within && next == key->seen) {
            next = forget_expired(key);
            replays |= next < key->seen;
        }
        const RtDfaStep *step = expiry_step(key->state);
        if (dfa.logs && next <= key->seen) {
            row = logged_row(key, next++);
            step = step_for(key->state, row);
            if (dfa.is_single) /* only a replay shows what later attempts do */
                note_takers(matcher, step);
        } else if (!expiring || !step->from_urgent || !oldest_has_expired(key, time)) {
            break;
        }
        if (has_effect(step, row)) {
            memcpy(row_slot(slots, dfa.spare_slot), row, matching.row_size);
            TRY(perform(matcher, key, step, slots));
            const RtDfaEffect *effect = (const RtDfaEffect *)(dfa.effects + step->effect);
            if (dfa.logs && effect->replays) {
                next = NUMBER(row_slot(slots, effect->replay_slot)) + effect->replay_after;
                replays = true;
            }
        }
        TRY(apply(matcher, slots, &key->state, step, row));
    }
    if (dfa.logs)
        FIELD(RtDfaProgress, key, dfa.progress_at) = (RtDfaProgress){key->seen, key->state};
    TRY(show_unmatched(matcher, key, oldest_start(key)));
    if (matching.uses_timers && !key->armed && is_urgent(key))
        return rt_matcher_arm(matcher, key, time_of(oldest_row(key)), matching.within);
    return RT_OK;
}

static NEVER_INLINE RtFault trim_log(RtMatcher *matcher, RtMatchKey *key)
{
    TRY(catch_up(matcher, key, false, 0));
    return cut_log(matcher, key, oldest_start(key));
}

static ALWAYS_INLINE RtFault take_step(RtMatcher *matcher, RtMatchKey *key, const RtDfaStep *step,
                                       const void *row)
{
    char *slots = slots_of(key);
    if (has_effect(step, row)) {
        memcpy(row_slot(slots, dfa.spare_slot), row, matching.row_size);
        TRY(perform(matcher, key, step, slots));
    }
    return apply(matcher, slots, &key->state, step, row);
}

/* A walk's few slots cost less to move with each row than to bring up to date at each match. */
static ALWAYS_INLINE bool keeps_up(const RtDfaStep *step)
{
    return matching.walks && !matching.within && matching.rows != RT_ALL_ROWS_AND_UNMATCHED &&
           !(step->effect && ((const RtDfaEffect *)(dfa.effects + step->effect))->replays);
}

/* Only the state moves. The slots catch up if a match needs them, which most attempts never do. */
static ALWAYS_INLINE RtFault log_row(RtMatcher *matcher, RtMatchKey *key, const void *row)
{
    if (UNLIKELY(!key->items.capacity))
        TRY(rt_items_grow(&matcher->keyed, &key->items, matching.row_size, 2));
    const RtDfaStep *step = step_for(key->state, row);
    size_t count = key->count * (key->state != 0); /* with no attempt open, it starts afresh */
    bool is_full = count + 1 == key->items.capacity;
    memcpy(key->items.bytes + count * matching.row_size, row, matching.row_size);
    key->count = count + 1;
    note_takers(matcher, step);
    if (!is_full && keeps_up(step)) {
        FIELD(RtDfaProgress, key, dfa.progress_at) = (RtDfaProgress){key->seen, step->next};
        return take_step(matcher, key, step, row);
    }
    key->state = step->next;

    /* While a key has a timer, none of its attempts has expired. */
    bool needs_timer = matching.within && dfa.can_be_urgent && step->to_urgent & !key->armed;
    if (matching.rows != RT_ALL_ROWS_AND_UNMATCHED &&
        !UNLIKELY(step->effect | failed_predicates(step, row) | needs_timer | is_full))
        return RT_OK;
    return is_full ? trim_log(matcher, key) : catch_up(matcher, key, false, 0);
}

/* ---- Putting matches off. Whether a row ends a match is too hard to predict, so where the slots
 * are small, every row copies them, and only a row with an effect keeps its copy. ---- */

static ALWAYS_INLINE size_t put_off_stride(void)
{
    return sizeof(RtDfaPutOff) + dfa.slots_size;
}

static ALWAYS_INLINE void put_off(RtMatcher *matcher, RtMatchKey *key, const RtDfaStep *step,
                                  const void *row, size_t index, char **cursor)
{
    RtDfaPutOff *copy = (RtDfaPutOff *)*cursor;
    *cursor += put_off_stride() * has_effect(step, row);
    copy->step = (uint32_t)((const char *)step - dfa.steps);
    copy->row = (uint32_t)index;
    if (dfa.reads_match_time)
        copy->now = matcher->now;
    size_t rows_size = (size_t)dfa.spare_slot * matching.row_size;
    memcpy(copy->slots, slots_of(key), rows_size);
    if (dfa.effects_read_row)
        memcpy(copy->slots + rows_size, row, matching.row_size);
    if (dfa.totals_slots) /* the copy always uses its first bank */
        memcpy(totals_slot(copy->slots, false, 1), totals_slot(slots_of(key), false, 1),
               (size_t)dfa.totals_slots * dfa.totals_size);
}

ALWAYS_INLINE RtFault engine_end_rows(RtMatcher *matcher, char *const *cursor)
{
    int64_t now = matcher->now;
    for (char *at = matcher->keyed.workspace; dfa.puts_off && at < *cursor;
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
    if (matching.within && dfa.can_be_urgent && !matching.uses_timers && UNLIKELY(is_urgent(key))) {
        /* Rows wait for NEXT, so only they tell the time. This row is not yet in the log. */
        key->seen--;
        TRY(engine_expire(matcher, key, time_of(row)));
        key->seen++;
    }
    if (dfa.logs)
        return log_row(matcher, key, row);

    const RtDfaStep *step = step_for(key->state, row);
    note_takers(matcher, step);
    if (!dfa.puts_off)
        return take_step(matcher, key, step, row);
    put_off(matcher, key, step, row, index, cursor);
    return apply(matcher, slots_of(key), &key->state, step, row);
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
    return key->state && !(matching.within &&
                           rt_is_over(time_of(logged_row(key, key->seen)), matching.within, time));
}

size_t engine_count_attempts(RtMatchKey *key, int64_t time)
{
    return engine_has_attempts(key, time) ? dfa.attempts[state_number(key->state)] : 0;
}

/* The log may begin long before the oldest attempt, which only the slots know. */
RtFault engine_oldest_time(RtMatcher *matcher, RtMatchKey *key, int64_t *time)
{
    if (key->state)
        TRY(catch_up(matcher, key, false, 0));
    *time = key->state ? time_of(oldest_row(key)) : INT64_MAX;
    return RT_OK;
}
