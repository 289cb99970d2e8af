/* ROUND and TRUNCATE of integers and floating values. `places` may be any number. */
#pragma once

#include "runtime/values/decimal.h"

/* The caller checks that the result fits a narrower type. */
RtOutcome rt_integer_round(int64_t *result, int64_t value, int32_t places, RtRounding rounding);

/* These round the shortest decimal form, so 2.675 gives 2.68. NaN and the infinities stay. */
double rt_double_round(double value, int32_t places, RtRounding rounding);
float rt_float_round(float value, int32_t places, RtRounding rounding);
