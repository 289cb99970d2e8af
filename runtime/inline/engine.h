/* What a pattern engine and the code generated for one pattern give each other.
 *
 * An engine is a template. The compiler links a copy of its bitcode for each pattern, and defines
 * what the copy leaves open: the functions below and the engine's tables. Those are constants, so
 * every test of a table's field is decided while compiling. A row and a reading are generated
 * structs. */
#pragma once

#include "runtime/core/automaton.h"
#include "runtime/core/matcher.h"
#include "runtime/inline/inline.h"

/* ---- The engine's part. See RtMatcherSpec for the last two. ---- */

/* `cursor` is a variable of the loop over rows, which starts at the workspace. */
RtFault engine_row(RtMatcher *matcher, RtMatchKey *key, const void *row, size_t index,
                   char **cursor);
RtFault engine_end_rows(RtMatcher *matcher, char *const *cursor);
void engine_prefetch(const RtMatchKey *key);
RtFault engine_expire(RtMatcher *matcher, RtMatchKey *key, int64_t time);
bool engine_has_attempts(RtMatchKey *key, int64_t time);

/* ---- The pattern's part ---- */

/* Gives the row to a variable, which is among the constant `possible` or is RT_NO_VARIABLE.
 * If only one is possible and `wanted` is set, it is taken to be that one. */
RtFault pattern_take(RtMatcher *matcher, void *reading, const void *row, int variable,
                     uint64_t possible, bool wanted);

/* Computes the measures, and all that is fused after them. `where` is the
 * place of each tag in the DFA's `slots`, and the lane for readings in vectors. */
RtFault pattern_emit(RtMatcher *matcher, const RtMatchKey *key, const void *reading,
                     const int8_t *where, const char *slots);

static inline bool is_over(int64_t start, int64_t within, int64_t time)
{
    return time >= start && (uint64_t)time - (uint64_t)start >= (uint64_t)within;
}

/* INT64_MAX also ends an attempt whose deadline lies beyond it. */
static inline bool is_expired(int64_t start, int64_t within, int64_t time)
{
    return time == INT64_MAX || is_over(start, within, time);
}
