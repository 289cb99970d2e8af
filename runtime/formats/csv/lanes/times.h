/* Dates and timestamps. Of 2025-03-01 10:00:00.123456789+02:00, these words are loaded:
 *
 *     "2025-03-"  "01 10:00"  "10:00:00"  ".1234567"  "89+02:00"
 *
 * A timestamp may stop after its day, minute or second, and its zone may be Z or missing. XORing a
 * word with its pattern leaves digits as their values and punctuation as zeros. */
#pragma once

#include "runtime/formats/csv/lanes/words.h"
#include "runtime/values/type.h"

enum { DATE_SIZE = 10, MINUTE_SIZE = 16, SECOND_SIZE = 19 };
enum { CLOCK_AT = 11, FRACTION_AT = 19, REST_AT = 27 };
enum { YEAR_MONTH, DAY, CLOCK, FRACTION, REST, TIMESTAMP_WORDS };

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

/* Seconds ahead of UTC, from a field's last word. Takes the zone's bytes off *size. */
KERNEL Checked read_zone(Words last, Words *size)
{
    Words behind = equal(byte_at(last, 2), '-');
    Words offset = (behind | equal(byte_at(last, 2), '+')) & equal(byte_at(last, 5), ':');
    Words digits = (last ^ word_of("00000:00")) & offset & ~(uint64_t)0xffffff;
    Words seconds = clock_seconds(digits >> 24);
    Words zone_size = (offset & 6) | (equal(byte_at(last, 7), 'Z') & 1);
    *size -= zone_size;
    return (Checked){negate_if(behind, seconds),
                     misfits(digits, "00000:00", "00019:59") | greater(seconds, all(18 * 3600)) |
                         (zone_size & greater(all(MINUTE_SIZE), *size))};
}

/* All of a timestamp but its time of day: the length, the date and the zone. Rows mostly share it
 * with their neighbours, so it is worked out only when some lane's has changed. */
typedef struct {
    Words size;
    Words text[TIMESTAMP_WORDS];
    Words time[TIMESTAMP_WORDS];  /* masks for the bytes that are the time of day */
    Words fixed[TIMESTAMP_WORDS]; /* and for those that are the frame */
    Checked midnight;             /* in ticks */
} Frame;

KERNEL bool fits_frame(const Frame *frame, const Words words[], Words size, int count)
{
    Words changes = size ^ frame->size;
    changes |= words[YEAR_MONTH] ^ frame->text[YEAR_MONTH];
    changes |= (words[DAY] ^ frame->text[DAY]) & 0xffffff;
    for (int i = CLOCK; i < count; i++)
        changes |= (words[i] ^ frame->text[i]) & frame->fixed[i];
    return !nonzero_lanes(changes);
}

/* Declines the first and last days that the type can hold, which a zone could push beyond it. */
KERNEL Checked read_midnight(const Words words[], uint32_t ticks_per_second)
{
    bool nanos = ticks_per_second == 1000000000;
    Checked days = read_date(words[YEAR_MONTH], words[DAY]);
    days.wrong |= greater(days.value, all(nanos ? 106749 : 2932895)) |
                  greater(-all(nanos ? 106749 : 719161), days.value);
    return (Checked){days.value * (86400 * (uint64_t)ticks_per_second), days.wrong};
}

KERNEL Frame read_frame(const RtCsvCells *cells, size_t row, const Words words[], int count)
{
    const uint64_t whole_sizes = 1 << DATE_SIZE | 1 << MINUTE_SIZE | 1 << SECOND_SIZE | 0x1ff << 21;
    const uint64_t starts[] = {[CLOCK] = CLOCK_AT, [FRACTION] = FRACTION_AT, [REST] = REST_AT};
    uint32_t ticks_per_second = (uint32_t)rt_ticks_per_second(cells->type.precision);
    Frame frame = {.size = load_sizes(cells, row), .text = {words[YEAR_MONTH], words[DAY]}};

    Words last[2];
    Words size = frame.size;
    load_from_end(cells, row, -16, last);
    Checked zone = read_zone(last[1], &size);
    for (int i = CLOCK; i < count; i++) {
        frame.text[i] = words[i];
        frame.time[i] = first_bytes(size - starts[i]);
        frame.fixed[i] = first_bytes(frame.size - starts[i]) & ~frame.time[i];
    }

    Words separator = byte_at(words[DAY], 2);
    frame.midnight = read_midnight(words, ticks_per_second);
    frame.midnight.value -= zone.value * ticks_per_second;
    frame.midnight.wrong |=
        zone.wrong | (~shift_right(all(whole_sizes), size) & 1) |
        ~(equal(separator, ' ') | equal(separator, 'T') | equal(size, DATE_SIZE));
    Words is_wall_clock = equal(size ^ frame.size, 0);
    if (cells->type.zone || cells->lossless) /* a time of the other kind is declined */
        frame.midnight.wrong |= cells->type.kind == WEIR_TIMESTAMP ? ~is_wall_clock : is_wall_clock;
    return frame;
}

/* Reads `count` words a row. A fraction is cut to the type's precision. */
KERNEL void parse_timestamps_of(const RtCsvCells *cells, int count)
{
    uint64_t precision = (uint64_t)cells->type.precision;
    uint32_t ticks_per_second = (uint32_t)rt_ticks_per_second(cells->type.precision);
    Words kept = first_bytes(all(precision + 1));
    Words to_ticks = all(precision <= 3 ? 32 : 8 * (precision <= 6)); /* keeps 3, 6 or 7 digits */
    Words kept_rest = first_bytes(all(precision - 7));
    Words must_keep = all(-(uint64_t)cells->lossless);
    Frame frame = {.size = all(UINT64_MAX)};
    for (size_t row = 0; row < cells->rows; row += LANES) {
        Words words[TIMESTAMP_WORDS + 1];
        load_from_start(cells, row, 0, words + YEAR_MONTH);
        load_from_start(cells, row, CLOCK_AT, words + CLOCK);
        if (count > REST)
            load_from_start(cells, row, REST_AT, words + REST);
        if (!fits_frame(&frame, words, load_sizes(cells, row), count))
            frame = read_frame(cells, row, words, count);

        Words clock = (words[CLOCK] ^ word_of("00:00:00")) & frame.time[CLOCK];
        Words fraction = (words[FRACTION] ^ word_of(".0000000")) & frame.time[FRACTION];
        Words seconds = clock_seconds(clock);
        Words ticks = eight_digits(shift_left(fraction & kept, to_ticks));
        Words wrong = frame.midnight.wrong | misfits(clock, "00:00:00", "29:59:59") |
                      misfits(fraction, ".0000000", ".9999999") | (86399 - seconds) >> 63;
        wrong |= fraction & ~kept & must_keep;
        if (count > REST) {
            Words rest = (words[REST] ^ EACH_BYTE('0')) & frame.time[REST];
            wrong |= exceeds(rest, all(EACH_BYTE(9))) | (rest & ~kept_rest & must_keep);
            if (precision > 6)
                ticks = times(ticks, 100) + byte_at(digit_pairs(rest & kept_rest), 0);
        }
        ticks += frame.midnight.value + times(seconds, ticks_per_second);
        STORE_AS(uint64_t, cells, row, ticks);
        decline(cells, row, wrong);
    }
}

KERNEL void parse_timestamps(const RtCsvCells *cells)
{
    if (cells->type.precision > 6 || any_longer(cells, REST_AT))
        parse_timestamps_of(cells, TIMESTAMP_WORDS);
    else
        parse_timestamps_of(cells, REST);
}
