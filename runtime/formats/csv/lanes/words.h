/* Fields are parsed LANES rows at a time. Each row has a 64-bit lane that holds eight of its bytes,
 * the first in the low bits. A mask is all ones or zero in each lane. Needs:
 *
 *     shift_left(x, bits), shift_right(x, bits)   zero if `bits` is negative or above 63
 *     multiply_halves(x, y)       the product of the low 32 bits of each
 *     equal_bytes(x, y)           0xff in each byte where they agree
 *     exceeds(x, limits)          not zero if a byte is above its limit, which is at most 127
 *     sum_bytes(x)                for sums up to 255
 *     eight_digits(x)             the number that bytes from 0 to 9 spell
 *     clock_seconds(x)            the seconds that they spell as HH:MM:SS, with zeros for colons
 *     look_up(table, index)       in eight 32-bit entries, by the low three bits
 *     multiply_add(x, y, z)       of Reals, rounded once
 *     nonzero_lanes(x)            a bit for each
 *     load_words(bytes, offsets, words)   16 bytes from each row, given every other offset
 *     store_pairs(out, x, y)      x[0], y[0], x[1], y[1], ... */
#pragma once

#include "runtime/formats/csv/kernel.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "lanes are little-endian");

typedef int64_t SignedWords __attribute__((vector_size(sizeof(Words))));

#define EACH_BYTE(byte) (0x0101010101010101U * (byte))

/* Stores each lane as a `Type`. */
#define STORE_AS(Type, cells, row, lanes)                                               \
    do {                                                                                \
        typedef Type Narrow __attribute__((vector_size(sizeof(Type) * LANES)));         \
        Narrow narrow = __builtin_convertvector(lanes, Narrow);                         \
        memcpy((char *)(cells)->values + (row) * sizeof(Type), &narrow, sizeof narrow); \
    } while (0)

KERNEL Words all(uint64_t value)
{
    return (Words){0} + value;
}

KERNEL Words equal(Words x, uint64_t y)
{
    return (Words)(x == all(y));
}

KERNEL Words greater(Words x, Words y)
{
    return (Words)((SignedWords)x > (SignedWords)y);
}

KERNEL Words choose(Words mask, Words yes, Words no)
{
    return (mask & yes) | (~mask & no);
}

KERNEL Words times(Words x, uint32_t factor)
{
    return multiply_halves(x, all(factor));
}

KERNEL Words negate_if(Words mask, Words x)
{
    return (x ^ mask) - mask;
}

KERNEL Words byte_at(Words x, int index)
{
    return x >> (8 * index) & 0xff;
}

/* Masks for the first or last `count` bytes of a word, where `count` may be outside 0 to 8. */
KERNEL Words first_bytes(Words count)
{
    return ~shift_left(all(UINT64_MAX), count << 3) & greater(count, all(0));
}

KERNEL Words last_bytes(Words count)
{
    return ~shift_right(all(UINT64_MAX), count << 3) & greater(count, all(0));
}

KERNEL Words load_spans(const RtCsvCells *cells, size_t row)
{
    Words spans;
    memcpy(&spans, cells->spans + row, sizeof spans);
    return spans;
}

KERNEL Words load_sizes(const RtCsvCells *cells, size_t row)
{
    Words spans = load_spans(cells, row);
    return (spans >> 32) - (spans & UINT32_MAX);
}

KERNEL void load_from_start(const RtCsvCells *cells, size_t row, int offset, Words words[2])
{
    load_words(cells->bytes + offset, (const uint32_t *)(cells->spans + row), words);
}

KERNEL void load_from_end(const RtCsvCells *cells, size_t row, int offset, Words words[2])
{
    load_words(cells->bytes + offset, (const uint32_t *)(cells->spans + row) + 1, words);
}

KERNEL bool any_longer(const RtCsvCells *cells, uint64_t size)
{
    Words room = all(0);
    for (size_t row = 0; row < cells->rows; row += LANES)
        room |= size - load_sizes(cells, row);
    return nonzero_lanes(room >> 63);
}

/* Declines the rows whose lane of `wrong` is not zero. */
KERNEL void decline(const RtCsvCells *cells, size_t row, Words wrong)
{
    cells->declined[row / 64] |= (uint64_t)nonzero_lanes(wrong) << row % 64;
}
