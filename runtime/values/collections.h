/* SQL's functions on rows, arrays and maps. Positions count from 1.
 *
 * Results borrow as those of text.h do. `type` is that of the elements, or of a map's keys, and a
 * `value` points at one as a column would hold it, or is NULL for a NULL. */
#pragma once

#include "runtime/values/nested.h"

/* ---- Making ---- */

RtOutcome rt_nested_make(RtArena *scratch, weir_text *result, const weir_type *nested_type,
                         const RtValue *values, const bool *nulls, int32_t count);

/* An empty separator parts every character, and empty text has no parts. */
RtOutcome rt_text_split(RtArena *scratch, weir_text *result, const weir_text *text,
                        const weir_text *separator);

/* Neither separator is empty. An entry with no `equals` has a NULL value. */
RtOutcome rt_text_to_map(RtArena *scratch, weir_text *result, const weir_text *text,
                         const weir_text *separator, const weir_text *equals);

/* CAST to STRING. */
RtOutcome rt_text_from_nested(RtArena *scratch, weir_text *result, const weir_text *nested,
                              const weir_type *nested_type);

/* ---- Arrays ---- */

/* ELEMENT: RT_NULL for an empty array, and RT_BAD_ARGUMENT for more than one element. */
RtOutcome rt_array_only(RtValue *result, const weir_text *array, const weir_type *type);

/* The first position, or 0. */
int32_t rt_array_position(const weir_text *array, const weir_type *type, const void *value);
bool rt_array_contains(const weir_text *array, const weir_type *type, const void *value);

/* The greatest element that is not NULL, or with a `sign` of -1 the least; else RT_NULL. */
RtOutcome rt_array_extreme(RtValue *result, const weir_text *array, const weir_type *type,
                           int32_t sign);

/* NULLs are passed over, unless there is a `replacement`. */
RtOutcome rt_array_join(RtArena *scratch, weir_text *result, const weir_text *array,
                        const weir_text *separator, const weir_text *replacement);

RtOutcome rt_array_append(RtArena *scratch, weir_text *result, const weir_text *array,
                          const weir_type *type, const void *value);
RtOutcome rt_array_prepend(RtArena *scratch, weir_text *result, const weir_text *array,
                           const weir_type *type, const void *value);
RtOutcome rt_array_remove(RtArena *scratch, weir_text *result, const weir_text *array,
                          const weir_type *type, const void *value);
RtOutcome rt_array_concat(RtArena *scratch, weir_text *result, const weir_text *a,
                          const weir_text *b);
RtOutcome rt_array_reverse(RtArena *scratch, weir_text *result, const weir_text *array);

/* Both ends are taken in. A position of 0 is 1, and a negative one counts from the end. */
RtOutcome rt_array_slice(RtArena *scratch, weir_text *result, const weir_text *array, int64_t first,
                         int64_t last);

/* These keep the first of each value. */
RtOutcome rt_array_distinct(RtArena *scratch, weir_text *result, const weir_text *array,
                            const weir_type *type);
RtOutcome rt_array_union(RtArena *scratch, weir_text *result, const weir_text *a,
                         const weir_text *b, const weir_type *type);
RtOutcome rt_array_intersect(RtArena *scratch, weir_text *result, const weir_text *a,
                             const weir_text *b, const weir_type *type);
RtOutcome rt_array_except(RtArena *scratch, weir_text *result, const weir_text *a,
                          const weir_text *b, const weir_type *type);

RtOutcome rt_array_sort(RtArena *scratch, weir_text *result, const weir_text *array,
                        const weir_type *type, bool ascending, bool nulls_first);

/* ---- Maps ---- */

/* The position among the map's elements of the key's value, or 0. */
int64_t rt_map_find(const weir_text *map, const weir_type *type, const void *value);

/* An array of the keys, or with a `member` of 1 the values. */
RtOutcome rt_map_members(RtArena *scratch, weir_text *result, const weir_text *map, int32_t member);

RtOutcome rt_map_entries(RtArena *scratch, weir_text *result, const weir_text *map);

/* RT_BAD_ARGUMENT if their lengths differ. */
RtOutcome rt_map_from_arrays(RtArena *scratch, weir_text *result, const weir_text *keys,
                             const weir_text *values, const weir_type *type);

/* Of equal keys, that of `b` counts. */
RtOutcome rt_map_union(RtArena *scratch, weir_text *result, const weir_text *a, const weir_text *b,
                       const weir_type *type);

/* With repeats. */
RtOutcome rt_multiset_count(int32_t *result, const weir_text *multiset);
