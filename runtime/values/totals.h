/* Sums of DOUBLE from which values can be taken back. They are kept without rounding, and NaN and
 * the infinities are counted apart, so a value that has left does not mark the result. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Shewchuk's expansion: a sum of doubles whose digits do not overlap, least first, and then zeros.
 * It rounds only if values of more than so many unrelated magnitudes stand at once. */
enum { RT_EXPANSION_PARTS = 8 };
typedef struct {
    double parts[RT_EXPANSION_PARTS];
} RtExpansion;

/* All zeros is empty. */
typedef struct {
    int64_t count;
    int64_t rising, falling; /* infinities of each sign; a NaN counts as both */
    RtExpansion sum, squares;
    int64_t vast_count; /* of values whose squares might overflow */
    double vast_sum;    /* scaled down */
} RtTotals;

void rt_totals_change(RtTotals *totals, double value, bool retracts, bool with_squares);
double rt_totals_sum(const RtTotals *totals);

/* The sum of squared distances from the mean, if the squares have been kept. */
double rt_totals_spread(const RtTotals *totals);
