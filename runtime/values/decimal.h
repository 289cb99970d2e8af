/* DECIMAL arithmetic. A value is its digits as an integer, with a scale beside it; narrow values
 * and integers are widened first. `precision` and `scale` are the result's. Every result is
 * computed exactly, rounded once, half away from zero, and is RT_OVERFLOW if it has too many
 * digits. */
#pragma once

#include "runtime/values/outcome.h"
#include "weir.h"

typedef enum { RT_ROUND_HALF_AWAY, RT_ROUND_TO_ZERO, RT_ROUND_FLOOR, RT_ROUND_CEILING } RtRounding;

RtOutcome rt_decimal_add(weir_int128 *result, const weir_int128 *a, int32_t a_scale,
                         const weir_int128 *b, int32_t b_scale, int32_t precision, int32_t scale);
RtOutcome rt_decimal_subtract(weir_int128 *result, const weir_int128 *a, int32_t a_scale,
                              const weir_int128 *b, int32_t b_scale, int32_t precision,
                              int32_t scale);
RtOutcome rt_decimal_multiply(weir_int128 *result, const weir_int128 *a, int32_t a_scale,
                              const weir_int128 *b, int32_t b_scale, int32_t precision,
                              int32_t scale);

/* These two may give RT_DIVISION_BY_ZERO. A remainder has the sign of `a`. */
RtOutcome rt_decimal_divide(weir_int128 *result, const weir_int128 *a, int32_t a_scale,
                            const weir_int128 *b, int32_t b_scale, int32_t precision,
                            int32_t scale);
RtOutcome rt_decimal_remainder(weir_int128 *result, const weir_int128 *a, int32_t a_scale,
                               const weir_int128 *b, int32_t b_scale, int32_t precision,
                               int32_t scale);

/* -1, 0 or 1. */
int32_t rt_decimal_compare(const weir_int128 *a, int32_t a_scale, const weir_int128 *b,
                           int32_t b_scale);

/* CAST to another DECIMAL. */
RtOutcome rt_decimal_rescale(weir_int128 *result, const weir_int128 *a, int32_t a_scale,
                             int32_t precision, int32_t scale);

/* ROUND, TRUNCATE, FLOOR and CEIL. `places` may be any number: -2 rounds to hundreds. */
RtOutcome rt_decimal_round(weir_int128 *result, const weir_int128 *a, int32_t a_scale,
                           int32_t places, RtRounding rounding, int32_t precision, int32_t scale);

/* The nearest floating value. */
double rt_decimal_to_double(const weir_int128 *a, int32_t a_scale);
float rt_decimal_to_float(const weir_int128 *a, int32_t a_scale);

/* Rounds the shortest decimal form, so 2.675 gives 2.68. NaN and the infinities overflow. */
RtOutcome rt_decimal_from_double(weir_int128 *result, double value, int32_t precision,
                                 int32_t scale);
RtOutcome rt_decimal_from_float(weir_int128 *result, float value, int32_t precision, int32_t scale);
