/* Decimal digits, eight to a word, with the first in the low byte. Each rt_put_ function writes at
 * `out` and returns where it ended, but may write up to seven bytes beyond that. */
#pragma once

#include "runtime/values/digits.h"

enum { RT_WORD_DIGITS = 8, RT_WORD_LIMIT = 100000000 };

static inline uint64_t rt_pair_of(uint32_t value)
{
    uint16_t pair = 0;
    memcpy(&pair, rt_digit_pairs + (size_t)2 * value, sizeof pair);
    return pair;
}

/* None of the four pairs waits for another. */
static inline uint64_t rt_digits_of(uint32_t value)
{
    uint32_t two = value / 1000000, four = value / 10000, six = value / 100;
    uint64_t text = rt_pair_of(two) | rt_pair_of(four - two * 100) << 16 |
                    rt_pair_of(six - four * 100) << 32 | rt_pair_of(value - six * 100) << 48;
    return text & UINT64_C(0x0F0F0F0F0F0F0F0F);
}

static inline char *rt_put_first(char *out, uint64_t digits, int count)
{
    digits |= UINT64_C(0x3030303030303030);
    memcpy(out, &digits, sizeof digits);
    return out + count;
}

static inline char *rt_put_last(char *out, uint64_t digits, int count)
{
    return rt_put_first(out, digits >> (RT_WORD_DIGITS - count) * 8, count);
}

/* At least 1. */
static inline int rt_count_significant(uint64_t digits)
{
    return RT_WORD_DIGITS - __builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
}

static inline char *rt_put_small(char *out, uint32_t value)
{
    /* The count does not wait for the digits, so what follows need not either. */
    return rt_put_last(out, rt_digits_of(value), rt_count_digits(value));
}

static inline char *rt_put_magnitude(char *out, uint64_t value)
{
    if (value < RT_WORD_LIMIT)
        return rt_put_small(out, (uint32_t)value);
    uint64_t high = value / RT_WORD_LIMIT;
    if (high < RT_WORD_LIMIT)
        out = rt_put_small(out, (uint32_t)high);
    else
        out = rt_put_first(rt_put_small(out, (uint32_t)(high / RT_WORD_LIMIT)),
                           rt_digits_of(high % RT_WORD_LIMIT), RT_WORD_DIGITS);
    return rt_put_first(out, rt_digits_of(value % RT_WORD_LIMIT), RT_WORD_DIGITS);
}

static inline char *rt_put_integer(char *out, int64_t value)
{
    *out = '-';
    return rt_put_magnitude(out + (value < 0), (uint64_t)rt_magnitude(value));
}
