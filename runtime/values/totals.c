#include "runtime/values/totals.h"

#include <math.h>
#include <string.h>

static const double vast = 0x1p480, vast_scale = 0x1p64;

typedef struct {
    double high, low;
} Wide;

/* Knuth's sum, whose second part is exactly what the first has rounded away. */
static Wide exact_sum(double a, double b)
{
    double sum = a + b;
    double from_b = sum - a;
    return (Wide){sum, (a - (sum - from_b)) + (b - from_b)};
}

static Wide exact_product(double a, double b)
{
    double product = a * b;
    return (Wide){product, fma(a, b, -product)};
}

static Wide add(Wide a, Wide b)
{
    Wide high = exact_sum(a.high, b.high);
    Wide low = exact_sum(a.low, b.low);
    high = exact_sum(high.high, high.low + low.high);
    return exact_sum(high.high, high.low + low.low);
}

static Wide multiply(Wide a, Wide b)
{
    Wide product = exact_product(a.high, b.high);
    return exact_sum(product.high, product.low + (a.high * b.low + a.low * b.high));
}

static void expand(RtExpansion *expansion, double value)
{
    double *parts = expansion->parts;
    int kept = 0;
    for (int i = 0; i < RT_EXPANSION_PARTS && parts[i] != 0; i++) {
        Wide sum = exact_sum(value, parts[i]);
        parts[i] = 0;
        parts[kept] = sum.low;
        kept += sum.low != 0;
        value = sum.high;
    }
    if (kept < RT_EXPANSION_PARTS) {
        parts[kept] = value;
        return;
    }
    parts[1] += parts[0];
    memmove(parts, parts + 1, (RT_EXPANSION_PARTS - 1) * sizeof *parts);
    parts[RT_EXPANSION_PARTS - 1] = value;
}

static void expand_by_product(RtExpansion *expansion, double a, double b)
{
    Wide product = exact_product(a, b);
    expand(expansion, product.high);
    expand(expansion, product.low);
}

static Wide rounded(const RtExpansion *expansion)
{
    Wide sum = {0};
    for (int i = 0; i < RT_EXPANSION_PARTS && expansion->parts[i] != 0; i++) {
        Wide more = exact_sum(sum.high, expansion->parts[i]);
        sum = (Wide){more.high, sum.low + more.low};
    }
    return exact_sum(sum.high, sum.low);
}

void rt_totals_change(RtTotals *totals, double value, bool retracts, bool with_squares)
{
    int sign = retracts ? -1 : 1;
    if (totals->count + sign <= 0) {
        *totals = (RtTotals){0};
        return;
    }
    totals->count += sign;
    if (fabs(value) < vast) {
        expand(&totals->sum, sign * value);
        if (with_squares)
            expand_by_product(&totals->squares, sign * value, value);
    } else if (isfinite(value)) {
        totals->vast_count += sign;
        totals->vast_sum =
            totals->vast_count > 0 ? totals->vast_sum + sign * value / vast_scale : 0;
    } else {
        totals->rising += value < 0 ? 0 : sign;
        totals->falling += value > 0 ? 0 : sign;
    }
}

double rt_totals_sum(const RtTotals *totals)
{
    if (totals->rising > 0)
        return totals->falling > 0 ? NAN : INFINITY;
    return totals->falling > 0 ? -INFINITY
                               : rounded(&totals->sum).high + totals->vast_sum * vast_scale;
}

double rt_totals_spread(const RtTotals *totals)
{
    if (totals->rising > 0 || totals->falling > 0)
        return NAN;
    if (totals->count <= 1 || totals->vast_count > 0)
        return totals->count <= 1 ? 0 : INFINITY;
    double count = (double)totals->count;
    Wide sum = rounded(&totals->sum);
    double scaled = add(multiply(rounded(&totals->squares), (Wide){count}),
                        multiply(sum, (Wide){-sum.high, -sum.low}))
                        .high;
    return scaled < 0 ? 0 : scaled / count;
}
