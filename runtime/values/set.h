/* Searches in the sorted constants of a long IN list. A set has at least one member. */
#pragma once

#include "weir.h"

bool rt_set_has_integer(const int64_t *members, int64_t count, int64_t value);

/* Member i is the bytes from offsets[i] to offsets[i + 1]. They are in the order of
 * rt_set_text_order. */
bool rt_set_has_text(const char *bytes, const int64_t *offsets, int64_t count,
                     const weir_text *text);

/* Shorter text comes first, which settles most comparisons without reading it. */
static inline int rt_set_text_order(const char *a, size_t a_size, const char *b, size_t b_size)
{
    if (a_size != b_size)
        return a_size < b_size ? -1 : 1;
    return memcmp(a, b, a_size);
}
