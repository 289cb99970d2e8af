/* Constants, as a script spells them. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "compiler/bind/typing_rules.h"
#include "compiler/support/nearest.h"
#include "runtime/values/encodings.h"
#include "runtime/values/text.h"

enum { MAX_FRACTION_DIGITS = 9, EXCERPT_SIZE = 60 };

static const char decimal_digits[] = "0123456789";

const Expr *typed_constant(Diagnostics *d, SqlType type, Constant constant, Span span)
{
    type.nullable = constant.is_null;
    return expr_new(
        d->arena, (Expr){.kind = EXPR_CONSTANT, .type = type, .span = span, .constant = constant});
}

const Expr *typed_integer(Diagnostics *d, SqlType type, weir_int128 value, Span span)
{
    return typed_constant(d, type, (Constant){.integer = value}, span);
}

const Expr *typed_parse(Diagnostics *d, SqlType type, const char *text, size_t size, Span span)
{
    weir_int128 stored = 0;
    SqlType in_zone = type;
    in_zone.zone = d->zones.session;
    if (rt_parse_value(&in_zone, RT_READ_AS_CAST, text, size, &stored) != RT_OK)
        return NULL;
    return typed_constant(d, type, constant_load(type, &stored), span);
}

const char *constant_string(Diagnostics *d, const Expr *constant)
{
    const weir_text *text = &constant->constant.text;
    return arena_string(d->arena, weir_text_bytes(text), text->size);
}

static const char *excerpt(Diagnostics *d, const char *text)
{
    return rt_spell_excerpt(text, strlen(text), arena_allocate(d->arena, EXCERPT_SIZE),
                            EXCERPT_SIZE);
}

/* ---- Numbers and text ---- */

static size_t fraction_digits(const char *text)
{
    const char *point = strchr(text, '.');
    return point ? strspn(point + 1, decimal_digits) : 0;
}

static const Expr *exact_number(Diagnostics *d, const char *digits, Span span)
{
    size_t scale = fraction_digits(digits);
    size_t precision = strspn(digits + strspn(digits, "-0"), decimal_digits) + scale;
    if (precision > RT_MAX_DECIMAL_DIGITS)
        return NULL;
    if (precision == scale && precision < RT_MAX_DECIMAL_DIGITS)
        precision++; /* the 0 of 0.5 counts */

    const Expr *number = NULL;
    for (weir_kind kind = WEIR_INT; !number && !strchr(digits, '.') && kind <= WEIR_BIGINT; kind++)
        number = typed_parse(d, type_of_kind(kind), digits, strlen(digits), span);
    if (number)
        return number;
    return typed_parse(d, type_decimal((int)precision, (int)scale), digits, strlen(digits), span);
}

const Expr *typed_number(Diagnostics *d, const char *digits, Span span)
{
    if (strpbrk(digits, "eE")) {
        const Expr *real = typed_parse(d, type_of_kind(WEIR_DOUBLE), digits, strlen(digits), span);
        if (real && isfinite(real->constant.real))
            return real;
        report_error(d, span, "this number is too large for a DOUBLE");
        return typed_poison(d, span);
    }
    const Expr *number = exact_number(d, digits, span);
    if (number)
        return number;
    report_error(d, span, "a DECIMAL has at most %d digits", RT_MAX_DECIMAL_DIGITS);
    report_help(d, "end the number with E0 to make it a DOUBLE");
    return typed_poison(d, span);
}

const Expr *typed_string(Diagnostics *d, const char *bytes, size_t size, Span span)
{
    weir_text text = weir_text_of(arena_string(d->arena, bytes, size), (uint32_t)size);
    SqlType type = {.kind = WEIR_STRING, .precision = rt_text_length(&text), .padded = size > 0};
    return typed_constant(d, type, (Constant){.text = text}, span);
}

const Expr *typed_bytes(Diagnostics *d, const char *hex_digits, Span span)
{
    weir_text digits = weir_text_of(hex_digits, (uint32_t)strlen(hex_digits));
    Constant constant = {0};
    if (rt_bytes_from_hex(arena_blocks(d->arena), &constant.text, &digits) != RT_OK) {
        report_error(d, span, "a literal of BYTES takes two hexadecimal digits for each");
        return typed_poison(d, span);
    }
    return typed_constant(d, type_of_kind(WEIR_BYTES), constant, span);
}

/* ---- Dates and times ---- */

const Expr *typed_datetime(Diagnostics *d, weir_kind kind, const char *text, Span span)
{
    size_t digits = kind == WEIR_DATE ? 0 : fraction_digits(text);
    SqlType type = {.kind = kind,
                    .precision = digits < MAX_FRACTION_DIGITS ? (int)digits : MAX_FRACTION_DIGITS};
    const Expr *value = typed_parse(d, type, text, strlen(text), span);
    if (value)
        return value;

    bool is_timestamp = type_is_timestamp(type);
    const char *name = kind == WEIR_DATE ? "DATE" : "TIME";
    report_error(d, span, "'%s' is not a valid %s", excerpt(d, text),
                 is_timestamp ? "TIMESTAMP" : name);
    if (is_timestamp && typed_parse(d, type_of_kind(kind), text, strlen(text), span))
        report_help(d, "with more than 6 digits of a second, the years are 1678 to 2261");
    else if (is_timestamp)
        report_help(d, "write it as '2025-03-01 09:30:00'");
    else
        report_help(d, "write it as '%s'", kind == WEIR_DATE ? "2025-03-01" : "09:30:00");
    return typed_poison(d, span);
}

const struct weir_zone *typed_zone(Diagnostics *d, const char *name, Span span)
{
    const struct weir_zone *zone = zones_find(d->arena, &d->zones, name);
    if (!zone) {
        report_error(d, span, "there is no time zone '%s'", excerpt(d, name));
        report_help(d, "name one of the system's tz database, such as 'Europe/Berlin', or an "
                       "offset such as 'GMT+08:00'");
    }
    return zone;
}

/* ---- Intervals ---- */

const TimeUnit *typed_time_unit(Diagnostics *d, const char *name, bool field, Span span)
{
    const TimeUnit *found = time_unit_named(name, strlen(name));
    if (found && (field || found->months || found->nanoseconds))
        return found;

    report_error(d, span, "%s is not a unit of time", excerpt(d, name));
    Nearest nearest = {.word = name};
    for (const TimeUnit *unit = time_units; !found && unit->name; unit++)
        nearest_consider(&nearest, unit->name);
    if (nearest.best)
        report_help(d, "did you mean %s?", nearest.best);
    else
        report_help(d, "use one such as SECOND, MINUTE, HOUR, DAY, MONTH or YEAR");
    return NULL;
}

const Expr *typed_one_unit(Diagnostics *d, const TimeUnit *unit, Span span)
{
    if (unit->months)
        return typed_integer(d, type_of_kind(WEIR_INTERVAL_MONTHS), unit->months, span);
    return typed_integer(d, (SqlType){.kind = WEIR_INTERVAL, .precision = unit->precision},
                         time_unit_ticks(unit, unit->precision), span);
}

/* An interval's fields, in the order of '1 02:03:04' and '1-2'. */
static const TimeUnit *next_field(const TimeUnit *unit)
{
    if (unit->unit == RT_UNIT_YEAR)
        return &time_units[RT_UNIT_MONTH];
    return unit->unit >= RT_UNIT_DAY && unit->unit < RT_UNIT_SECOND ? unit + 1 : NULL;
}

static char separator_before(const TimeUnit *unit)
{
    if (unit->months)
        return '-';
    return unit->unit == RT_UNIT_HOUR ? ' ' : ':';
}

static int64_t unit_length(const TimeUnit *unit)
{
    return unit->months ? unit->months : unit->nanoseconds;
}

/* A number too long for any interval is read as one that is still too large. */
static bool read_field(const char **text, weir_int128 *value)
{
    const char *start = *text;
    for (*value = 0; isdigit((unsigned char)**text); ++*text)
        if (*value <= INT64_MAX)
            *value = *value * 10 + (**text - '0');
    return *text > start;
}

/* Gives the length in months or nanoseconds. */
static bool read_interval(const char *text, const TimeUnit *from, const TimeUnit *to,
                          weir_int128 *length)
{
    text += strspn(text, " ");
    int sign = *text == '-' ? -1 : 1;
    text += *text == '-' || *text == '+';
    weir_int128 field = 0;
    if (!read_field(&text, &field))
        return false;
    if (field > INT64_MAX)
        field = (weir_int128)INT64_MAX + 2;
    *length = field * unit_length(from);

    for (const TimeUnit *unit = from; unit != to;) {
        const TimeUnit *larger_unit = unit;
        unit = next_field(unit);
        if (*text++ != separator_before(unit))
            return false;
        if (!read_field(&text, &field) || field >= unit_length(larger_unit) / unit_length(unit))
            return false;
        *length += field * unit_length(unit);
    }
    if (*text == '.' && to->unit == RT_UNIT_SECOND) {
        size_t digits = fraction_digits(text++);
        if (digits > MAX_FRACTION_DIGITS || !read_field(&text, &field))
            return false;
        *length += field * power_of_ten(MAX_FRACTION_DIGITS - (int)digits);
    }
    *length *= sign;
    return text[strspn(text, " ")] == '\0';
}

/* How the fields from one unit to another look; NULL if they make no interval. */
static const char *interval_example(Arena *arena, const TimeUnit *from, const TimeUnit *to)
{
    const char *example = "5";
    for (const TimeUnit *unit = from; unit != to;) {
        unit = next_field(unit);
        if (!unit)
            return NULL;
        example = arena_printf(arena, "%s%c10", example, separator_before(unit));
    }
    return example;
}

static const Expr *interval_constant(Diagnostics *d, weir_int128 length, SqlType type, Span span)
{
    if (type.kind == WEIR_INTERVAL)
        length /= rt_ticks_per_second(MAX_FRACTION_DIGITS) / rt_ticks_per_second(type.precision);
    int64_t limit = type.kind == WEIR_INTERVAL ? INT64_MAX : INT32_MAX;
    if (length >= -limit && length <= limit)
        return typed_integer(d, type, length, span);
    report_error(d, span, "this interval is too long");
    return typed_poison(d, span);
}

const Expr *typed_interval(Diagnostics *d, const char *text, const char *from, const char *to,
                           Span span)
{
    const TimeUnit *first = typed_time_unit(d, from, false, span);
    const TimeUnit *last = first && to ? typed_time_unit(d, to, false, span) : first;
    if (!last)
        return typed_poison(d, span);
    const char *units =
        to ? arena_printf(d->arena, "%s TO %s", first->name, last->name) : last->name;

    const char *example = interval_example(d->arena, first, last);
    if (!example) {
        report_error(d, span, "an interval cannot be %s", units);
        report_help(d, "use YEAR TO MONTH, or two of DAY, HOUR, MINUTE and SECOND in that order");
        return typed_poison(d, span);
    }
    weir_int128 length = 0;
    if (!read_interval(text, first, last, &length)) {
        report_error(d, span, "'%s' is not a valid interval of %s", excerpt(d, text), units);
        report_help(d, "write it as INTERVAL '%s' %s", example, units);
        return typed_poison(d, span);
    }
    SqlType type = {.kind = last->months ? WEIR_INTERVAL_MONTHS : WEIR_INTERVAL,
                    .precision = last->precision + (int)fraction_digits(text)};
    return interval_constant(d, length, type, span);
}
