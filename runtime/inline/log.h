/* A key's log: its latest rows, from where its oldest attempt began. An engine reads them again for
 * an attempt that it had not followed, and *walks* them to compute measures from labelled rows. */
#pragma once

#include "runtime/inline/engine.h"

static inline ALWAYS_INLINE RtRowLog *log_of(RtMatchKey *key)
{
    return &FIELD(RtRowLog, key, matching.log_at);
}

static inline ALWAYS_INLINE char *logged_row(RtMatchKey *key, uint64_t number)
{
    const RtRowLog *log = log_of(key);
    return log->rows.bytes + (log->count - 1 - (key->seen - number)) * matching.row_size;
}

static inline ALWAYS_INLINE int64_t time_of(const char *row)
{
    return FIELD(int64_t, row, matching.time_at);
}

/* The first row from `first` on whose attempt is not over at row `last`. */
static inline ALWAYS_INLINE uint64_t first_in_time(RtMatchKey *key, uint64_t first, uint64_t last)
{
    int64_t time = time_of(logged_row(key, last));
    while (first < last && rt_is_over(time_of(logged_row(key, first)), matching.within, time))
        first++;
    return first;
}

/* An attempt is older than the log if it came from a snapshot of readings. */
static inline ALWAYS_INLINE uint64_t first_logged(RtMatchKey *key)
{
    return key->seen + 1 - log_of(key)->count;
}

/* Drops the rows before `first`, and makes sure of room for as many again as are left. */
static inline ALWAYS_INLINE RtFault cut_log(RtMatcher *matcher, RtMatchKey *key, uint64_t first)
{
    RtRowLog *log = log_of(key);
    size_t needed = key->seen + 1 - first;
    memmove(log->rows.bytes, logged_row(key, first), needed * matching.row_size);
    log->count = needed;
    return 2 * needed > log->rows.capacity
               ? rt_items_grow(&matcher->keyed, &log->rows, matching.row_size, 2 * needed)
               : RT_OK;
}

/* ---- Walking ---- */

#define LABEL(row) FIELD(int8_t, row, matching.label_at)

static NEVER_INLINE RtFault show_row(RtMatcher *matcher, RtMatchKey *key, const RtFound *found)
{
    return pattern_emit(matcher, key, found);
}

/* Shows the rows before `end` that no match has had. */
static inline ALWAYS_INLINE RtFault show_unmatched(RtMatcher *matcher, RtMatchKey *key,
                                                   uint64_t end)
{
    if (matching.rows != RT_ALL_ROWS_AND_UNMATCHED)
        return RT_OK;
    uint64_t nothing[matching.reading_size / sizeof(uint64_t) + 1];
    memset(nothing, 0, sizeof nothing);
    uint64_t *shown = &FIELD(uint64_t, key, matching.shown_at);
    for (*shown = *shown > matching.lookahead ? *shown : matching.lookahead; *shown + 1 < end;)
        TRY(show_row(matcher, key, &(RtFound){nothing, nothing, .row = logged_row(key, ++*shown)}));
    return RT_OK;
}

static inline ALWAYS_INLINE RtFault take_labelled(RtMatcher *matcher, void *reading,
                                                  const char *row)
{
    return pattern_take(matcher, reading, row, LABEL(row) & ~RT_HIDDEN, matching.variables, false,
                        RT_TAKE_ALL);
}

static inline ALWAYS_INLINE RtFault walk_rows(RtMatcher *matcher, RtMatchKey *key, bool is_match)
{
    uint64_t final[matching.reading_size / sizeof(uint64_t) + 1];
    uint64_t running[matching.reading_size / sizeof(uint64_t) + 1];
    memset(final, 0, sizeof final);
    memset(running, 0, sizeof running);
    uint64_t first = matcher->first_walked, end = matcher->end_walked;
    bool shows_all = rt_shows_all_rows(matching.rows);
    for (uint64_t number = first; (!shows_all || matching.reads_final) && number < end; number++)
        TRY(take_labelled(matcher, final, logged_row(key, number)));
    if (!shows_all || (first == end && matching.rows != RT_ALL_ROWS_BUT_EMPTY))
        return show_row(matcher, key,
                        &(RtFound){final, final, .row = logged_row(key, first), is_match});
    for (uint64_t number = first; number < end; number++) {
        const char *row = logged_row(key, number);
        TRY(take_labelled(matcher, running, row));
        if (!(LABEL(row) & RT_HIDDEN))
            TRY(pattern_emit(matcher, key, &(RtFound){running, final, .row = row, true}));
    }
    return RT_OK;
}

/* Shows a match, or an attempt that has timed out. Its rows, up to `end`, have their labels. */
static NEVER_INLINE RtFault walk(RtMatcher *matcher, RtMatchKey *key, uint64_t first, uint64_t end,
                                 bool is_match)
{
    TRY(show_unmatched(matcher, key, first));
    if (matching.rows == RT_ALL_ROWS_AND_UNMATCHED) {
        uint64_t *shown = &FIELD(uint64_t, key, matching.shown_at);
        uint64_t last = end > first ? end - 1 : first;
        *shown = last > *shown ? last : *shown;
    }
    if (!count_result(matcher, key, is_match))
        return RT_OK;
    matcher->first_walked = first;
    matcher->end_walked = end;
    RtFault fault = walk_rows(matcher, key, is_match);
    matcher->end_walked = 0;
    return fault;
}
