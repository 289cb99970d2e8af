/* Sums of DOUBLE from which values can be taken back. Each has twice a double's precision, and NaN
 * and the infinities are counted apart, so a value that has left does not mark the result. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    double high, low;
} RtWideReal;

/* All zeros is empty. */
typedef struct {
    int64_t count;
    int64_t rising, falling; /* infinities of each sign; a NaN counts as both */
    RtWideReal sum, squares;
} RtTotals;

void rt_totals_change(RtTotals *totals, double value, bool retracts);
double rt_totals_sum(const RtTotals *totals);

/* The sum of squared distances from the mean. */
double rt_totals_spread(const RtTotals *totals);
