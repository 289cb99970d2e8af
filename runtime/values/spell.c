/* rt_spell_value. Each put_ function writes at `out` and returns where it ended. It may write up to
 * nine bytes beyond that, for which RT_SPELLING_MAX leaves room. */
#include "runtime/values/spelling.h"

#include <math.h>

#include "runtime/values/floats.h"
#include "runtime/values/word_digits.h"
#include "runtime/values/zone.h"

static char *put_word(char *out, const char *word)
{
    return mempcpy(out, word, strlen(word));
}

/* ---- Numbers ---- */

/* Puts a point before the last `places` of the digits that were just written. */
static char *insert_point(char *end, int places)
{
    char carried = '.';
    for (char *at = end - places; at < end; at++) {
        char digit = *at;
        *at = carried;
        carried = digit;
    }
    *end = carried;
    return end + 1;
}

static char *put_decimal(char *out, const weir_type *type, const void *value)
{
    weir_int128 digits;
    if (type->precision > RT_NARROW_DECIMAL_DIGITS)
        memcpy(&digits, value, sizeof digits);
    else
        digits = *(const int64_t *)value;
    *out = '-';
    out += digits < 0;
    RtUint128 magnitude = rt_magnitude(digits);
    if (magnitude < RT_WORD_LIMIT && type->scale && type->scale < RT_WORD_DIGITS) {
        uint64_t word = rt_digits_of((uint32_t)magnitude);
        uint64_t whole = word << type->scale * 8;
        out = rt_put_last(out, whole, rt_count_significant(whole));
        *out = '.';
        return rt_put_last(out + 1, word, type->scale);
    }
    out = rt_put_wide(out, magnitude, type->scale + 1);
    return type->scale ? insert_point(out, type->scale) : out;
}

/* With a digit on each side of the point, and an exponent of at most 6. */
static char *put_plain(char *out, uint64_t digits, int exponent)
{
    int whole = rt_count_digits(digits) + exponent;
    if (exponent < 0 && whole > 0) {
        char *end = rt_put_magnitude(out + 1, digits);
        for (int i = 0; i < whole; i++)
            out[i] = out[i + 1];
        out[whole] = '.';
        return end;
    }
    if (exponent < 0)
        return insert_point(rt_put_unsigned(out, digits, 1 - exponent), -exponent);
    return put_word(rt_put_unsigned(out, digits * (uint64_t)rt_powers_of_ten[exponent], 1), ".0");
}

/* As Java does: scientific outside [1e-3, 1e7). */
static char *put_shortest(char *out, RtShortest number)
{
    *out = '-';
    out += number.negative;
    int later_digits = rt_count_digits(number.digits) - 1;
    int power = number.exponent + later_digits;
    if (power >= -3 && power < 7)
        return put_plain(out, number.digits, number.exponent);
    out = put_plain(out, number.digits, -later_digits);
    *out++ = 'E';
    return rt_put_signed(out, power, 1);
}

/* Most doubles in data are short decimals. Only one decimal of at most 15 digits can read back as
 * a given double, so if this one does, it is the shortest. Otherwise gives NULL. */
static char *put_short_decimal(char *out, double value)
{
    double magnitude = fabs(value);
    if (!(magnitude >= 1e-3 && magnitude < 1e7))
        return NULL;
    int64_t scaled = (int64_t)(magnitude * RT_WORD_LIMIT + 0.5);
    if ((double)scaled / RT_WORD_LIMIT != magnitude)
        return NULL;
    *out = '-';
    out = rt_put_small(out + (value < 0), (uint32_t)((uint64_t)scaled / RT_WORD_LIMIT));
    *out = '.';
    uint64_t fraction = rt_digits_of((uint32_t)((uint64_t)scaled % RT_WORD_LIMIT));
    return rt_put_first(out + 1, fraction, RT_WORD_DIGITS - __builtin_clzll(fraction | 1) / 8);
}

static char *put_floating(char *out, double value, weir_kind kind)
{
    char *end = kind == WEIR_DOUBLE ? put_short_decimal(out, value) : NULL;
    if (end)
        return end;
    if (isnan(value))
        return put_word(out, "NaN");
    if (isinf(value))
        return put_word(out, value < 0 ? "-Infinity" : "Infinity");
    return put_shortest(out, kind == WEIR_FLOAT ? rt_shortest_float((float)value)
                                                : rt_shortest_double(value));
}

/* ---- Times ---- */

static char *put_part(char *out, char separator, uint32_t two_digits)
{
    *out = separator;
    return rt_put_digits(out + 1, two_digits, 2);
}

static char *put_date(char *out, int64_t day)
{
    RtDate date = rt_date_of_day(day);
    out = date.year >= 0 && date.year <= 9999 ? rt_put_digits(out, (uint64_t)date.year, 4)
                                              : rt_put_signed(out, date.year, 4);
    return put_part(put_part(out, '-', date.month), '-', date.day);
}

static char *put_clock(char *out, RtMoment moment, int precision)
{
    uint32_t second = moment.second;
    out = rt_put_digits(out, second / 3600, 2);
    out = put_part(put_part(out, ':', second / 60 % 60), ':', second % 60);
    if (!precision)
        return out;
    *out++ = '.';
    uint32_t nano = moment.nano;
    out[RT_WORD_DIGITS] = (char)('0' + nano % 10);
    return rt_put_first(out, rt_digits_of(nano / 10), precision);
}

static RtMoment moment_of(int64_t ticks, int precision)
{
    /* Each call then divides by constants. */
    if (precision <= 3)
        return rt_moment_of_ticks(ticks, rt_ticks_per_second(3));
    return precision <= 6 ? rt_moment_of_ticks(ticks, rt_ticks_per_second(6))
                          : rt_moment_of_ticks(ticks, rt_ticks_per_second(9));
}

static char *put_timestamp(char *out, int64_t ticks, int precision)
{
    RtMoment moment = moment_of(ticks, precision);
    out = put_date(out, moment.day);
    *out++ = ' ';
    return put_clock(out, moment, precision);
}

static char *put_instant(char *out, const weir_type *type, int64_t ticks)
{
    ticks = rt_wall_clock_of(type->zone, ticks, rt_ticks_per_second(type->precision));
    return put_timestamp(out, ticks, type->precision);
}

static char *put_interval(char *out, int64_t ticks, int precision)
{
    uint64_t size = (uint64_t)rt_magnitude(ticks);
    uint64_t per_day = rt_ticks_per_second(precision) * RT_SECONDS_PER_DAY;
    *out++ = ticks < 0 ? '-' : '+';
    out = rt_put_unsigned(out, size / per_day, 1);
    *out++ = ' ';
    return put_clock(out, moment_of((int64_t)(size % per_day), precision), precision);
}

static char *put_months(char *out, int32_t months)
{
    uint32_t size = (uint32_t)rt_magnitude(months);
    *out++ = months < 0 ? '-' : '+';
    return put_part(rt_put_unsigned(out, size / 12, 1), '-', size % 12);
}

static char *put_value(char *out, const weir_type *type, const void *value)
{
    int precision = type->precision;
    switch (type->kind) {
    case WEIR_NULL: return put_word(out, "NULL");
    case WEIR_BOOLEAN: return put_word(out, *(const bool *)value ? "TRUE" : "FALSE");
    case WEIR_TINYINT: return rt_put_integer(out, *(const int8_t *)value);
    case WEIR_SMALLINT: return rt_put_integer(out, *(const int16_t *)value);
    case WEIR_INT: return rt_put_integer(out, *(const int32_t *)value);
    case WEIR_BIGINT: return rt_put_integer(out, *(const int64_t *)value);
    case WEIR_DECIMAL: return put_decimal(out, type, value);
    case WEIR_FLOAT: return put_floating(out, *(const float *)value, WEIR_FLOAT);
    case WEIR_DOUBLE: return put_floating(out, *(const double *)value, WEIR_DOUBLE);
    case WEIR_DATE: return put_date(out, *(const int32_t *)value);
    case WEIR_TIME: return put_clock(out, moment_of(*(const int64_t *)value, precision), precision);
    case WEIR_TIMESTAMP: return put_timestamp(out, *(const int64_t *)value, precision);
    case WEIR_TIMESTAMP_LTZ: return put_instant(out, type, *(const int64_t *)value);
    case WEIR_INTERVAL: return put_interval(out, *(const int64_t *)value, precision);
    case WEIR_INTERVAL_MONTHS: return put_months(out, *(const int32_t *)value);
    case WEIR_STRING:
    case WEIR_BYTES:
    case WEIR_ROW:
    case WEIR_ARRAY:
    case WEIR_MAP:
    case WEIR_MULTISET: break;
    }
    return out;
}

/* Flattened because files are written with it, a value at a time. */
__attribute__((flatten)) size_t rt_spell_value(const weir_type *type, const void *value,
                                               char text[RT_SPELLING_MAX])
{
    return (size_t)(put_value(text, type, value) - text);
}
