#include "runtime/values/digits.h"

#include <float.h>

#include "runtime/values/floats.h"

#define E19 ((RtUint128)10000000000000000000U)

const RtUint128 rt_powers_of_ten[RT_MAX_DECIMAL_DIGITS + 1] = {
    1,
    10,
    100,
    1000,
    10000,
    100000,
    1000000,
    10000000,
    100000000,
    1000000000,
    10000000000,
    100000000000,
    1000000000000,
    10000000000000,
    100000000000000,
    1000000000000000,
    10000000000000000,
    100000000000000000,
    1000000000000000000,
    E19,
    E19 * 10,
    E19 * 100,
    E19 * 1000,
    E19 * 10000,
    E19 * 100000,
    E19 * 1000000,
    E19 * 10000000,
    E19 * 100000000,
    E19 * 1000000000,
    E19 * 10000000000,
    E19 * 100000000000,
    E19 * 1000000000000,
    E19 * 10000000000000,
    E19 * 100000000000000,
    E19 * 1000000000000000,
    E19 * 10000000000000000,
    E19 * 100000000000000000,
    E19 * 1000000000000000000,
    E19 *E19,
};

const char rt_digit_pairs[] = "00010203040506070809101112131415161718192021222324"
                              "25262728293031323334353637383940414243444546474849"
                              "50515253545556575859606162636465666768697071727374"
                              "75767778798081828384858687888990919293949596979899";

char *rt_put_wide(char *out, RtUint128 value, int least_digits)
{
    enum { LOW_DIGITS = 19 };
    if (value <= UINT64_MAX)
        return rt_put_unsigned(out, (uint64_t)value, least_digits);
    out = rt_put_unsigned(out, (uint64_t)(value / E19), least_digits - LOW_DIGITS);
    return rt_put_digits(out, (uint64_t)(value % E19), LOW_DIGITS);
}

/* Writes "123e-2", for the float reader to round. */
static char *put_scientific(char *out, RtUint128 digits, int32_t exponent)
{
    out = rt_put_wide(out, digits, 1);
    *out++ = 'e';
    return rt_put_signed(out, exponent, 1);
}

enum { SCIENTIFIC_MAX = 64 };

/* Where the digits and the power of ten are both exact, one operation rounds correctly. */
double rt_nearest_double(RtUint128 digits, int32_t exponent)
{
    if (digits <= UINT64_C(1) << DBL_MANT_DIG && exponent <= 0 && exponent >= -18)
        return (double)(int64_t)digits / (double)(int64_t)rt_powers_of_ten[-exponent];
    char text[SCIENTIFIC_MAX];
    double value = 0;
    rt_read_double(text, put_scientific(text, digits, exponent), &value);
    return value;
}

float rt_nearest_float(RtUint128 digits, int32_t exponent)
{
    if (digits <= UINT64_C(1) << FLT_MANT_DIG && exponent <= 0 && exponent >= -10)
        return (float)(int64_t)digits / (float)(int64_t)rt_powers_of_ten[-exponent];
    char text[SCIENTIFIC_MAX];
    float value = 0;
    rt_read_float(text, put_scientific(text, digits, exponent), &value);
    return value;
}
