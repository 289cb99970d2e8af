/* What the two forms of the NFA share. */
#pragma once

#include "runtime/inline/engine.h"

extern const RtNfa nfa;

/* Where matching resumes once the attempt that began at `start` is settled. `marked` is the row
 * that the skip names, or 0 if the match has none. */
static inline ALWAYS_INLINE RtFault find_resume(uint64_t start, bool matched, uint64_t marked,
                                                uint64_t *resume)
{
    *resume = matched && nfa.skip != RT_SKIP_NEXT_ROW ? marked : start + 1;
    if (UNLIKELY(*resume <= start))
        return nfa.skip_site | (*resume ? RT_SKIP_TO_FIRST_ROW : RT_SKIP_TO_NO_ROW);
    return RT_OK;
}

/* A key needs a timer only where time alone can release a match. */
static inline ALWAYS_INLINE bool needs_timer(const RtMatchKey *key, bool has_waiting_match)
{
    return matching.uses_timers && (nfa.has_tail || has_waiting_match) &&
           UNLIKELY(!key->armed & (key->count != 0));
}

static inline ALWAYS_INLINE void prefetch_readings(const RtMatchKey *key, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += RT_CACHE_LINE)
        __builtin_prefetch(key->items.bytes + at);
}

ALWAYS_INLINE RtFault engine_end_rows(RtMatcher *matcher, char *const *cursor)
{
    (void)matcher;
    (void)cursor;
    return RT_OK;
}
