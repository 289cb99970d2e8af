/* Numbers of the form -123.45, of up to 24 bytes and 18 significant digits. A batch is read with as
 * few words a row as its longest field needs. */
#pragma once

#include "runtime/formats/csv/lanes/words.h"
#include "runtime/values/type.h"

enum { MAX_NUMBER_WORDS = 3 };

typedef struct {
    Words magnitude;   /* the digits, without their point */
    Words negative;    /* a mask */
    Words digit_count; /* with leading zeros */
    Words scale;       /* how many of them follow the point */
    Words has_point;   /* a mask */
    Words wrong;
} Number;

/* Takes out a point by moving all that is before it one byte on. Any other point stays, to
 * be found as a bad digit. */
KERNEL void remove_point(Number *number, Words digits[], const Words points[], int count)
{
    Words found = all(0);
    Words after = all(0);
    for (int i = 0; i < count; i++) {
        Words here = ~equal(points[i], 0);
        Words moving = found | (here & (points[i] ^ (points[i] - 1)));
        Words moved = digits[i] << 8 | (i + 1 < count ? digits[i + 1] >> 56 : all(0));
        digits[i] = choose(moving, moved, digits[i]);
        after += ~moving & EACH_BYTE(1);
        found |= here;
    }
    number->scale = sum_bytes(after) & found;
    number->digit_count += found;
    number->has_point = found;
}

/* Reads `count` words back from the end of each field, so that words[0] has the units. */
KERNEL Number read_number(const RtCsvCells *cells, size_t row, int count, bool with_point)
{
    Words loaded[4];
    load_from_end(cells, row, -16, loaded + 2);
    if (count > 2)
        load_from_end(cells, row, -32, loaded);
    Words size = load_sizes(cells, row);

    Words digits[MAX_NUMBER_WORDS];
    Words points[MAX_NUMBER_WORDS];
    Words signs = all(0);
    for (int i = 0; i < count; i++) {
        Words own = last_bytes(size - 8 * (uint64_t)i);
        Words first = shift_left(all(0xff), (8 * (uint64_t)(i + 1) - size) << 3);
        Words sign = equal_bytes(loaded[3 - i], all(EACH_BYTE('-'))) & first;
        points[i] = equal_bytes(loaded[3 - i], all(EACH_BYTE('.'))) & own & EACH_BYTE(0x80);
        digits[i] = (loaded[3 - i] ^ EACH_BYTE('0')) & own & ~sign;
        signs |= sign;
    }
    Number number = {.negative = ~equal(signs, 0)};
    number.digit_count = size + number.negative;
    if (with_point)
        remove_point(&number, digits, points, count);

    number.wrong = equal(number.digit_count, 0);
    for (int i = 0; i < count; i++)
        number.wrong |= exceeds(digits[i], all(EACH_BYTE(9)));
    number.magnitude = eight_digits(digits[0]);
    if (count > 1)
        number.magnitude += times(eight_digits(digits[1]), 100000000);
    if (count > 2) {
        Words top = eight_digits(digits[2]);
        number.magnitude += top * 10000000000000000U;
        number.wrong |= greater(top, all(921)) | greater(size, all(24)); /* so it is below 2^63 */
    }
    return number;
}

/* 10^n is ones_power(n) * eights_power(n)^2. */
KERNEL Words ones_power(Words n)
{
    static const uint32_t powers[8] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000};
    return look_up(powers, n);
}

KERNEL Words eights_power(Words n)
{
    static const uint32_t roots[8] = {1, 10000, 100000000};
    return look_up(roots, n >> 3);
}

/* Under `lossless`, a mask for such as 007 and 5. */
KERNEL Words oddly_spelled(const RtCsvCells *cells, Number number)
{
    if (!cells->lossless)
        return all(0);
    Words later_digits = number.digit_count - 1;
    Words root = eights_power(later_digits);
    Words least = ones_power(later_digits) * multiply_halves(root, root);
    return (greater(later_digits, number.scale) &
            (greater(least, number.magnitude) | greater(later_digits, all(18)))) |
           (number.has_point & equal(number.scale, 0));
}

KERNEL void parse_integers(const RtCsvCells *cells, int count)
{
    size_t width = rt_type_size(cells->type);
    Words largest = all(UINT64_MAX >> (65 - 8 * width));
    for (size_t row = 0; row < cells->rows; row += LANES) {
        Number number = read_number(cells, row, count, false);
        Words value = negate_if(number.negative, number.magnitude);
        if (width == 8)
            STORE_AS(uint64_t, cells, row, value);
        else if (width == 4)
            STORE_AS(uint32_t, cells, row, value);
        else if (width == 2)
            STORE_AS(uint16_t, cells, row, value);
        else
            STORE_AS(uint8_t, cells, row, value);
        decline(cells, row,
                number.wrong | greater(number.magnitude, largest) | oddly_spelled(cells, number));
    }
}

/* Declines a value that would need rounding. */
KERNEL void parse_decimals(const RtCsvCells *cells, int count)
{
    bool wide = cells->type.precision > RT_NARROW_DECIMAL_DIGITS;
    Words precision = all(wide ? RT_NARROW_DECIMAL_DIGITS : (uint64_t)cells->type.precision);
    for (size_t row = 0; row < cells->rows; row += LANES) {
        Number number = read_number(cells, row, count, true);
        Words zeros = (uint64_t)cells->type.scale - number.scale;
        Words root = eights_power(zeros);
        Words value = number.magnitude * ones_power(zeros) * multiply_halves(root, root);
        value = negate_if(number.negative, value);
        if (wide)
            store_pairs((weir_int128 *)cells->values + row, value, greater(all(0), value));
        else
            STORE_AS(uint64_t, cells, row, value);
        decline(cells, row,
                number.wrong | zeros >> 63 | greater(number.digit_count + zeros, precision) |
                    oddly_spelled(cells, number));
    }
}

/* For x below 2^52. */
KERNEL Reals to_real(Words x)
{
    return (Reals)(x | 0x4330000000000000U) - 0x1p52;
}

/* Divides a magnitude that a double may not hold. The remainder gives the quotient about fifty more
 * bits; if even those leave in doubt which way it rounds, the row is declined. */
KERNEL Reals divide_long(Number *number, Reals divisor, bool lossless)
{
    Reals high = to_real(number->magnitude >> 32) * 0x1p32;
    Reals low = to_real(number->magnitude & UINT32_MAX);
    Reals dividend = high + low;
    Reals lost = low - (dividend - high);
    Reals quotient = dividend / divisor;
    Reals rest = (multiply_add(-quotient, divisor, dividend) + lost) / divisor;
    Reals result = quotient + rest * (1 + 0x1p-40);
    number->wrong |= (Words)result ^ (Words)(quotient + rest * (1 - 0x1p-40));
    if (lossless) { /* the result must be within half of the last digit */
        Reals error = multiply_add(-result, divisor, dividend) + lost;
        number->wrong |= (Words)(0.24 - error * error) >> 63;
    }
    return result;
}

/* Powers of ten up to 10^22 are exact doubles, so dividing an exact magnitude rounds correctly. */
KERNEL void parse_reals(const RtCsvCells *cells, int count)
{
    for (size_t row = 0; row < cells->rows; row += LANES) {
        Number number = read_number(cells, row, count, true);
        Reals divisor = to_real(ones_power(number.scale));
        if (count > 1) {
            Reals root = to_real(eights_power(number.scale));
            divisor *= root * root;
            number.wrong |= greater(number.scale, all(22));
        }
        Reals value = count > 1 && nonzero_lanes(number.magnitude >> 52)
                          ? divide_long(&number, divisor, cells->lossless)
                          : to_real(number.magnitude) / divisor;
        value = (Reals)((Words)value | number.negative << 63);
        if (cells->type.kind == WEIR_DOUBLE) {
            STORE_AS(double, cells, row, value);
        } else {
            /* Rounding twice goes wrong only by way of a point halfway between two floats. */
            number.wrong |= equal((Words)value & 0x1fffffff, 0x10000000);
            STORE_AS(float, cells, row, value);
        }
        decline(cells, row, number.wrong | oddly_spelled(cells, number));
    }
}

KERNEL void parse_numbers_of(const RtCsvCells *cells, int count)
{
    if (cells->type.kind == WEIR_DOUBLE || cells->type.kind == WEIR_FLOAT)
        parse_reals(cells, count);
    else if (cells->type.kind == WEIR_DECIMAL)
        parse_decimals(cells, count);
    else
        parse_integers(cells, count);
}

KERNEL void parse_numbers(const RtCsvCells *cells)
{
    if (!any_longer(cells, 8))
        parse_numbers_of(cells, 1);
    else if (!any_longer(cells, 16))
        parse_numbers_of(cells, 2);
    else
        parse_numbers_of(cells, 3);
}
