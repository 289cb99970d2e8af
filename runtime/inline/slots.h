/* The tagged DFA's steps, and what they do to a key's slots. */
#pragma once

#include "runtime/inline/log.h"

extern const RtDfa dfa;

enum { OLDEST_SLOT = 0 };

static inline ALWAYS_INLINE char *slots_of(RtMatchKey *key)
{
    return (char *)key + dfa.slots_at;
}

static inline ALWAYS_INLINE char *row_slot(char *slots, size_t slot)
{
    return slots + slot * matching.row_size;
}

/* There are two banks of totals, used in turn, so that no move overwrites a source. */
static inline ALWAYS_INLINE char *totals_slot(char *slots, bool next, size_t slot)
{
    size_t bank = FIELD(uint64_t, slots, dfa.totals_at) ^ next;
    return slots + dfa.totals_at + sizeof(uint64_t) +
           (bank * (dfa.totals_slots + 1) + slot) * dfa.totals_size;
}

static inline ALWAYS_INLINE const RtDfaStep *step_for(uint32_t state, const void *row)
{
    return rt_dfa_step(&dfa, state, row);
}

static inline ALWAYS_INLINE void note_takers(RtMatcher *matcher, const RtDfaStep *step)
{
    uint64_t takers = 0;
    memcpy(&takers, (const char *)step + dfa.step_size - dfa.takers_size, dfa.takers_size);
    if (UNLIKELY(takers & ~matcher->takers)) /* a store for each row would cost a tenth more */
        matcher->takers |= takers;
}

static inline ALWAYS_INLINE uint32_t state_number(uint32_t state)
{
    return state / (dfa.expiry + dfa.step_size);
}

static inline ALWAYS_INLINE const RtDfaStep *expiry_step(uint32_t state)
{
    return (const RtDfaStep *)(dfa.steps + state + dfa.expiry);
}

static inline ALWAYS_INLINE unsigned failed_predicates(const RtDfaStep *step, const void *row)
{
    return dfa.can_fail ? FIELD(uint16_t, row, dfa.failed_at) & step->consulted : 0;
}

static inline ALWAYS_INLINE bool has_effect(const RtDfaStep *step, const void *row)
{
    return step->effect | failed_predicates(step, row);
}

static inline ALWAYS_INLINE RtFault move_totals(RtMatcher *matcher, char *slots, size_t slot,
                                                const int8_t *move, const void *row)
{
    char *totals = totals_slot(slots, true, slot);
    memcpy(totals, totals_slot(slots, false, (uint8_t)move[0]), dfa.totals_size);
    return pattern_take(matcher, totals, row, move[1], dfa.adding, false, RT_TAKE_ALL);
}

static inline ALWAYS_INLINE RtFault apply(RtMatcher *matcher, char *slots, uint32_t *state,
                                          const RtDfaStep *step, const void *row)
{
    for (size_t i = 0; i < dfa.moved_slots; i++)
        memmove(row_slot(slots, OLDEST_SLOT + i), row_slot(slots, (uint8_t)step->moves[i]),
                matching.row_size);
    memcpy(row_slot(slots, step->row_slot), row, matching.row_size);
    for (size_t i = 0; i < dfa.totals_slots; i++)
        TRY(move_totals(matcher, slots, 1 + i, &step->moves[dfa.moved_slots + 2 * i], row));
    if (dfa.totals_slots)
        FIELD(uint64_t, slots, dfa.totals_at) ^= 1;
    *state = step->next;
    return RT_OK;
}
