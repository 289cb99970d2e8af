/* Numbers and dates as a dialect spells them, such as 1.234,5 and 31/12/2025, to and from the usual
 * spelling. */
#pragma once

#include "runtime/formats/csv/dialect.h"
#include "runtime/formats/guess.h"
#include "runtime/values/spelling.h"

static inline bool rt_csv_has_decimal_comma(const RtCsvDialect *dialect)
{
    return dialect->decimal_separator == ',';
}

static inline bool rt_csv_has_date(weir_kind kind)
{
    return kind == WEIR_DATE || kind == WEIR_TIMESTAMP || kind == WEIR_TIMESTAMP_LTZ;
}

/* As rt_guess_of, in the dialect's spelling. */
RtGuess rt_csv_guess_of(const RtCsvDialect *dialect, RtSpan text);

/* As rt_parse_value, in the dialect's spelling. Under `lossless`, a value that the type would
 * change is RT_BAD_ARGUMENT. */
RtOutcome rt_csv_parse_value(const RtCsvDialect *dialect, const weir_type *type, RtSpan text,
                             void *value);

/* Turns the usual spelling of a value into the dialect's, which is as long. */
void rt_csv_regional_spelling(const RtCsvDialect *dialect, weir_kind kind, char *text, size_t size);
