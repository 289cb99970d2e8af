/* Dates and timestamps, whose words are
 *
 *     "2025-03-"  "01 10:00"  ":00.1234"  "56789"
 *
 * A timestamp may stop after its day, minute or second, and may end in Z or an offset such as
 * +02:00. XORing a word with its pattern leaves digits as their values and punctuation as zeros. */
#pragma once

#include "runtime/formats/csv/lanes/words.h"
#include "runtime/values/type.h"

enum { DATE_SIZE = 10, MINUTE_SIZE = 16, SECOND_SIZE = 19, SHORT_TIMESTAMP_SIZE = 24 };

KERNEL Words word_of(const char text[8])
{
    uint64_t word = 0;
    memcpy(&word, text, sizeof word);
    return all(word);
}

/* Not zero unless x, which is XORed with the pattern, is bytewise at most `largest`. */
KERNEL Words misfits(Words x, const char pattern[8], const char largest[8])
{
    return exceeds(x, word_of(largest) ^ word_of(pattern));
}

/* Puts in each byte the two-digit number that starts there. */
KERNEL Words digit_pairs(Words digits)
{
    return (digits << 3) + (digits << 1) + (digits >> 8);
}

typedef struct {
    Words value, wrong;
} Checked;

/* Days since 1970, from the first word and the first two bytes of the second. */
KERNEL Checked read_date(Words year_month, Words day_text)
{
    Words digits = year_month ^ word_of("0000-00-");
    Words slashes = word_of("0000/00/") ^ word_of("0000-00-");
    digits ^= slashes & equal(digits & 0xff0000ff00000000U, slashes[0]);
    Words day_digits = (day_text ^ EACH_BYTE('0')) & 0xffff;
    Words wrong = misfits(digits, "0000-00-", "9999-19-") | exceeds(day_digits, all(EACH_BYTE(9)));

    Words pairs = digit_pairs(digits);
    Words century = byte_at(pairs, 0);
    Words in_century = byte_at(pairs, 2);
    Words year = times(century, 100) + in_century;
    Words month = byte_at(pairs, 5);
    Words day = byte_at(digit_pairs(day_digits), 0);

    Words leap = equal(choose(equal(in_century, 0), century, in_century) & 3, 0);
    Words days_past_28 = all(0x3bbeecc) | (leap & 0x10); /* two bits for each month */
    wrong |= equal(year, 0) | equal(month, 0) | greater(month, all(12)) | equal(day, 0) |
             greater(day, 28 + (shift_right(days_past_28, month << 1) & 3));

    /* Count in years that start in March, so that a leap day comes last. */
    Words early = greater(all(3), month);
    year += early;
    month += (early & 12) - 3;
    century = times(year, 5243) >> 19;
    Words days = times(year, 365) + (year >> 2) - century + (century >> 2) +
                 ((times(month, 979) + 15) >> 5) + day - 719469;
    return (Checked){days, wrong};
}

KERNEL void parse_dates(const RtCsvCells *cells)
{
    for (size_t row = 0; row < cells->rows; row += LANES) {
        Words words[2];
        load_from_start(cells, row, 0, words);
        Checked days = read_date(words[0], words[1]);
        STORE_AS(uint32_t, cells, row, days.value);
        decline(cells, row, days.wrong | (load_sizes(cells, row) ^ DATE_SIZE));
    }
}

/* The date of the last rows, which the next ones most often share. */
typedef struct {
    Words year_month, day;
    Checked ticks;
} Midnight;

KERNEL void find_midnight(Midnight *midnight, const Words words[2], uint64_t ticks_per_second)
{
    Words day = words[1] & 0xffff;
    if (!nonzero_lanes((words[0] ^ midnight->year_month) | (day ^ midnight->day)))
        return;
    Checked days = read_date(words[0], day);
    Words reach = all(INT64_MAX / 86400 / ticks_per_second - 2);
    days.wrong |= greater(days.value, reach) | greater(-reach, days.value);
    *midnight = (Midnight){words[0], day, {days.value * (86400 * ticks_per_second), days.wrong}};
}

/* Seconds since midnight, from the digits of the second and third words. */
KERNEL Checked read_clock(Words to_minute, Words from_second)
{
    Words wrong =
        misfits(to_minute, "00 00:00", "99 29:59") | misfits(from_second, ":00.0000", ":59.9999");
    Words pairs = digit_pairs(to_minute);
    Words hours = byte_at(pairs, 3);
    Words minutes = times(hours, 60) + byte_at(pairs, 6);
    Words seconds = times(minutes, 60) + byte_at(digit_pairs(from_second), 1);
    return (Checked){seconds, wrong | greater(hours, all(23))};
}

/* Seconds ahead of UTC, from a field's last word. Takes an offset's bytes off *size. */
KERNEL Checked read_offset(Words last, Words *size)
{
    Words behind = equal(byte_at(last, 2), '-');
    Words present = (behind | equal(byte_at(last, 2), '+')) & equal(byte_at(last, 5), ':');
    Words digits = (last ^ word_of("00000:00")) & present & ~(uint64_t)0xffffff;
    Words pairs = digit_pairs(digits);
    Words minutes = times(byte_at(pairs, 3), 60) + byte_at(pairs, 6);
    *size -= present & 6;
    return (Checked){negate_if(behind, times(minutes, 60)),
                     misfits(digits, "00000:00", "00019:59") | greater(minutes, all(14 * 60))};
}

/* Ticks from the digits of the third and fourth words, cut to `precision`. */
KERNEL Words read_fraction(Words third, Words fourth, int precision)
{
    Words digits = (third >> 32 | fourth << 32) & first_bytes(all((uint64_t)precision));
    if (precision <= 6)
        return eight_digits(digits << (precision <= 3 ? 40 : 16));
    return times(eight_digits(digits), 10) + (precision == 9 ? byte_at(fourth, 4) : all(0));
}

/* Unless `is_long`, no field reaches its fourth word. */
KERNEL void parse_timestamps_of(const RtCsvCells *cells, bool is_long)
{
    const uint64_t whole_sizes = 1 << DATE_SIZE | 1 << MINUTE_SIZE | 1 << SECOND_SIZE | 0x1ff << 21;
    uint32_t ticks_per_second = (uint32_t)rt_ticks_per_second(cells->type.precision);
    Midnight midnight = {.day = all(UINT64_MAX)};
    for (size_t row = 0; row < cells->rows; row += LANES) {
        Words words[4];
        load_from_start(cells, row, 0, words);
        load_from_start(cells, row, 16, words + 2);
        find_midnight(&midnight, words, ticks_per_second);

        Words size = load_sizes(cells, row);
        Checked offset = {all(0), all(0)};
        if (is_long) {
            Words last[2];
            load_from_end(cells, row, -16, last);
            Words full_size = size;
            size += equal(last[1] >> 56, 'Z');
            offset = read_offset(last[1], &size);
            offset.wrong |= (full_size ^ size) & greater(all(MINUTE_SIZE), size);
        } else {
            size += equal(shift_right(words[2], (size - 17) << 3) & 0xff, 'Z');
        }

        Words second = (words[1] ^ word_of("00 00:00")) & first_bytes(size - 8);
        second &= ~(equal(second & 0xff0000, ('T' ^ ' ') << 16) & 0xff0000);
        Words third = (words[2] ^ word_of(":00.0000")) & first_bytes(size - 16);
        Words fourth = is_long ? (words[3] ^ EACH_BYTE('0')) & first_bytes(size - 24) : all(0);

        Checked clock = read_clock(second, third);
        Words ticks = midnight.ticks.value + times(clock.value, ticks_per_second) +
                      read_fraction(third, fourth, cells->type.precision) -
                      offset.value * ticks_per_second;
        STORE_AS(uint64_t, cells, row, ticks);
        decline(cells, row,
                midnight.ticks.wrong | clock.wrong | offset.wrong |
                    exceeds(fourth, all(EACH_BYTE(9))) |
                    (~shift_right(all(whole_sizes), size) & 1));
    }
}

KERNEL void parse_timestamps(const RtCsvCells *cells)
{
    if (any_longer(cells, SHORT_TIMESTAMP_SIZE))
        parse_timestamps_of(cells, true);
    else
        parse_timestamps_of(cells, false);
}
