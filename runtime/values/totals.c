#include "runtime/values/totals.h"

#include <math.h>

/* Knuth's sum, whose second part is exactly what the first has rounded away. */
static RtWideReal exact_sum(double a, double b)
{
    double sum = a + b;
    double from_b = sum - a;
    return (RtWideReal){sum, isfinite(sum) ? (a - (sum - from_b)) + (b - from_b) : 0};
}

static RtWideReal exact_product(double a, double b)
{
    double product = a * b;
    return (RtWideReal){product, isfinite(product) ? fma(a, b, -product) : 0};
}

static RtWideReal add(RtWideReal a, RtWideReal b)
{
    RtWideReal high = exact_sum(a.high, b.high);
    RtWideReal low = exact_sum(a.low, b.low);
    high = exact_sum(high.high, high.low + low.high);
    return exact_sum(high.high, high.low + low.low);
}

static RtWideReal multiply(RtWideReal a, RtWideReal b)
{
    RtWideReal product = exact_product(a.high, b.high);
    return exact_sum(product.high, product.low + (a.high * b.low + a.low * b.high));
}

void rt_totals_change(RtTotals *totals, double value, bool retracts)
{
    int sign = retracts ? -1 : 1;
    if (totals->count + sign <= 0) {
        *totals = (RtTotals){0};
        return;
    }
    totals->count += sign;
    if (isfinite(value)) {
        totals->sum = add(totals->sum, (RtWideReal){sign * value});
        totals->squares = add(totals->squares, exact_product(sign * value, value));
    } else {
        totals->rising += value < 0 ? 0 : sign;
        totals->falling += value > 0 ? 0 : sign;
    }
}

double rt_totals_sum(const RtTotals *totals)
{
    if (totals->rising > 0)
        return totals->falling > 0 ? NAN : INFINITY;
    return totals->falling > 0 ? -INFINITY : totals->sum.high;
}

double rt_totals_spread(const RtTotals *totals)
{
    if (totals->rising > 0 || totals->falling > 0)
        return NAN;
    double count = (double)totals->count;
    RtWideReal negated = {-totals->sum.high, -totals->sum.low};
    double scaled =
        add(multiply(totals->squares, (RtWideReal){count}), multiply(totals->sum, negated)).high;
    return totals->count <= 1 || scaled < 0 ? 0 : scaled / count;
}
