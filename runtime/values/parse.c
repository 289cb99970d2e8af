/* rt_parse_value, and its readers of booleans and numbers. */
#include "runtime/values/spelling.h"

#include <math.h>

#include "runtime/values/digits.h"
#include "runtime/values/floats.h"
#include "runtime/values/parse_time.h"

static RtOutcome parse_boolean(RtSpan text, RtReading reading, bool *value)
{
    enum { FIELD_WORDS = 2, CAST_WORDS = 10 };
    static const char words[CAST_WORDS][6] = {"false", "true", "f", "t", "no",
                                              "yes",   "n",    "y", "0", "1"};
    for (int i = 0; i < (reading == RT_READ_AS_CAST ? CAST_WORDS : FIELD_WORDS); i++) {
        size_t size = strlen(words[i]);
        if (size == rt_span_size(text) && rt_take_word(&text, words[i], size)) {
            *value = i % 2;
            return RT_OK;
        }
    }
    return RT_BAD_TEXT;
}

static RtOutcome parse_integer(RtSpan text, RtReading reading, size_t size, void *value)
{
    enum { MOST_DIGITS = 19 };
    bool negative = rt_take_sign(&text);
    const char *first = text.begin;
    while (rt_take_byte(&text, '0')) {
    }
    const char *significant = text.begin;
    uint64_t magnitude = 0; /* wraps only past MOST_DIGITS */
    while (!rt_span_is_empty(text) && rt_is_digit(*text.begin))
        magnitude = magnitude * 10 + (uint64_t)(*text.begin++ - '0');
    bool too_long = text.begin - significant > MOST_DIGITS;
    bool has_digits = text.begin > first;
    if (reading == RT_READ_AS_CAST && rt_take_byte(&text, '.'))
        has_digits |= !rt_span_is_empty(rt_take_digits(&text));
    if (!has_digits || !rt_span_is_empty(text))
        return RT_BAD_TEXT;
    if (too_long || magnitude > ((RtUint128)1 << (size * 8 - 1)) - !negative)
        return RT_OVERFLOW;
    rt_store_integer(value, size, rt_with_sign(magnitude, negative));
    return RT_OK;
}

/* A decimal number as it is written, of any length. */
typedef struct {
    RtSpan whole, fraction;
    int64_t exponent;
    bool negative;
} Numeral;

static bool take_exponent(RtSpan *text, int64_t *exponent)
{
    const int64_t beyond_any_text = INT64_C(1) << 48;
    bool negative = rt_take_sign(text);
    RtSpan digits = rt_take_digits(text);
    for (const char *digit = digits.begin; digit < digits.end && *exponent < beyond_any_text;
         digit++)
        *exponent = *exponent * 10 + (*digit - '0');
    if (negative)
        *exponent = -*exponent;
    return !rt_span_is_empty(digits);
}

static bool scan_numeral(RtSpan text, Numeral *numeral)
{
    numeral->negative = rt_take_sign(&text);
    numeral->whole = rt_take_digits(&text);
    rt_take_byte(&text, '.');
    numeral->fraction = rt_take_digits(&text);
    numeral->exponent = 0;
    if (rt_span_is_empty(numeral->whole) && rt_span_is_empty(numeral->fraction))
        return false;
    if (rt_take_word(&text, "e", 1) && !take_exponent(&text, &numeral->exponent))
        return false;
    return rt_span_is_empty(text);
}

/* Counts from the first digit written. Past the last there are zeros. */
static int digit_at(const Numeral *numeral, size_t index)
{
    if (index < rt_span_size(numeral->whole))
        return numeral->whole.begin[index] - '0';
    index -= rt_span_size(numeral->whole);
    return index < rt_span_size(numeral->fraction) ? numeral->fraction.begin[index] - '0' : 0;
}

static RtOutcome parse_decimal(RtSpan text, const weir_type *type, void *value)
{
    Numeral numeral;
    if (!scan_numeral(text, &numeral))
        return RT_BAD_TEXT;
    int64_t written = (int64_t)(rt_span_size(numeral.whole) + rt_span_size(numeral.fraction));
    int64_t kept = (int64_t)rt_span_size(numeral.whole) + numeral.exponent + type->scale;
    RtUint128 magnitude = 0;
    for (int64_t i = 0; i < kept && (i < written || magnitude); i++) {
        if (magnitude >= rt_powers_of_ten[RT_MAX_DECIMAL_DIGITS - 1])
            return RT_OVERFLOW;
        magnitude = magnitude * 10 + digit_at(&numeral, (size_t)i);
    }
    magnitude += kept >= 0 && digit_at(&numeral, (size_t)kept) >= 5;
    if (magnitude >= rt_powers_of_ten[type->precision])
        return RT_OVERFLOW;
    rt_store_integer(value, rt_type_size(*type), rt_with_sign(magnitude, numeral.negative));
    return RT_OK;
}

static RtOutcome parse_floating(RtSpan text, weir_kind kind, void *value)
{
    if (rt_take_byte(&text, '+') && rt_take_byte(&text, '-'))
        return RT_BAD_TEXT;
    bool single = kind == WEIR_FLOAT;
    if (single ? !rt_read_float(text.begin, text.end, value)
               : !rt_read_double(text.begin, text.end, value))
        return RT_BAD_TEXT;
    if (single ? isfinite(*(float *)value) : isfinite(*(double *)value))
        return RT_OK;
    char last = text.end[-1];
    if (last == ')') /* C's nan(...) */
        return RT_BAD_TEXT;
    return rt_is_letter(last) ? RT_OK : RT_OVERFLOW;
}

RtOutcome rt_parse_value(const weir_type *type, RtReading reading, const char *text, size_t size,
                         void *value)
{
    while (size && rt_is_space(text[size - 1]))
        size--;
    if (!size)
        return RT_BAD_TEXT;
    RtSpan span = {text, text + size};
    while (rt_is_space(*span.begin))
        span.begin++;
    switch (type->kind) {
    case WEIR_BOOLEAN: return parse_boolean(span, reading, value);
    case WEIR_TINYINT:
    case WEIR_SMALLINT:
    case WEIR_INT:
    case WEIR_BIGINT: return parse_integer(span, reading, rt_type_size(*type), value);
    case WEIR_DECIMAL: return parse_decimal(span, type, value);
    case WEIR_FLOAT:
    case WEIR_DOUBLE: return parse_floating(span, type->kind, value);
    case WEIR_DATE: return rt_parse_date(span, reading, value);
    case WEIR_TIME: return rt_parse_time(span, type->precision, value);
    case WEIR_TIMESTAMP:
    case WEIR_TIMESTAMP_LTZ: return rt_parse_timestamp(span, type, value);
    case WEIR_INTERVAL: return rt_parse_interval(span, type->precision, value);
    case WEIR_INTERVAL_MONTHS: return rt_parse_months(span, value);
    case WEIR_NULL:
    case WEIR_STRING:
    case WEIR_BYTES:
    case WEIR_ROW:
    case WEIR_ARRAY:
    case WEIR_MAP:
    case WEIR_MULTISET: break;
    }
    return RT_BAD_TEXT;
}
