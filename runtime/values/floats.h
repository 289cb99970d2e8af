/* Floating values to and from decimal digits: the C face of fast_float and dragonbox. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Reads the nearest value, or gives false unless the whole text is a number, "nan", "inf" or
 * "infinity" in any case. A plus sign is not allowed. Too large a number is an infinity. */
bool rt_read_double(const char *begin, const char *end, double *value);
bool rt_read_float(const char *begin, const char *end, float *value);

/* digits * 10^exponent, with the fewest digits that read back as the same value. */
typedef struct {
    uint64_t digits;
    int32_t exponent;
    bool negative;
} RtShortest;

/* The value must be finite. */
RtShortest rt_shortest_double(double value);
RtShortest rt_shortest_float(float value);

#ifdef __cplusplus
}
#endif
