/* Finds the ends of fields, 64 bytes at a time, with a bit for each byte. Needs:
 *
 *     equal_to(block, c)          the bytes that are c
 *     below(block, c)             the bytes that are less than c, both taken as signed
 *     prefix_parity(bits)         each bit XORed with all below it
 *     put_offsets(out, bits, at)  `at` plus each set bit's index; may write up to 64 entries */
#pragma once

#include "runtime/formats/csv/kernel.h"

KERNEL uint32_t count_bits(uint64_t bits)
{
    return (uint32_t)__builtin_popcountll(bits);
}

KERNEL uint64_t first_bits(size_t count)
{
    return count < 64 ? ((uint64_t)1 << count) - 1 : UINT64_MAX;
}

KERNEL uint64_t equal_if(bool wanted, const char *block, int c)
{
    return wanted ? equal_to(block, c) : 0;
}

/* Takes whole blocks for as long as they hold only ASCII text, delimiters and LFs. */
KERNEL void scan_plain_blocks(RtCsvScan *scan, const RtCsvDialect *dialect, const char *bytes,
                              uint32_t end, uint32_t lines)
{
    int quote = dialect->quote == RT_CSV_NO_CHARACTER ? '\r' : dialect->quote;
    uint32_t from = scan->at;
    while (end - scan->at >= RT_CSV_BLOCK && scan->lines < lines &&
           rt_csv_scan_has_room(scan->fields, scan->capacity)) {
        const char *block = bytes + scan->at;
        uint64_t line_ends = equal_to(block, '\n');
        uint64_t ends = line_ends | equal_to(block, dialect->delimiter);
        if ((below(block, '\r' + 1) | equal_to(block, quote)) & ~ends)
            break;
        put_offsets(scan->ends + 1 + scan->fields, ends, scan->at);
        scan->fields += count_bits(ends);
        scan->lines += count_bits(line_ends);
        scan->at += RT_CSV_BLOCK;
    }
    if (scan->at != from) {
        char last = bytes[scan->at - 1];
        scan->carry.starts_field = last == '\n' || last == dialect->delimiter;
    }
}

/* Flags each field that has an odd byte, here or in an earlier block. */
KERNEL void flag_odd_fields(RtCsvScan *scan, uint64_t ends, uint64_t odd)
{
    /* Adding a bit to a run of ones carries into the end of its field. */
    uint64_t sum = 0;
    bool spills = __builtin_add_overflow(~ends, odd, &sum);
    spills |= __builtin_add_overflow(sum, (uint64_t)scan->carry.in_odd_field, &sum);
    for (uint64_t rest = sum & ends; rest; rest &= rest - 1)
        scan->ends[scan->fields + count_bits(ends & (rest ^ (rest - 1)))] |= RT_CSV_ODD_FIELD;
    scan->carry.in_odd_field = spills;
    scan->saw |= RT_CSV_SAW_ODD_FIELD;
}

/* Takes a block of any kind. `fancy` says that the dialect may have escapes, comments or trimming.
 */
KERNEL void scan_block(RtCsvScan *scan, const RtCsvDialect *dialect, const char *block,
                       unsigned size, bool fancy)
{
    RtCsvCarry *carry = &scan->carry;
    uint64_t valid = first_bits(size);
    uint64_t delimiters = equal_to(block, dialect->delimiter) & valid;
    uint64_t crs = equal_to(block, '\r') & valid;
    uint64_t breaks = crs | (equal_to(block, '\n') & valid);
    uint64_t quotes =
        equal_if(dialect->quote != RT_CSV_NO_CHARACTER, block, dialect->quote) & valid;
    uint64_t non_ascii = below(block, 0) & valid;

    /* Suppose that quotes alternate. Then each opening one starts a field or doubles a quote. */
    RtCsvMeaning meaning = {.quotes = quotes};
    uint64_t inside = prefix_parity(quotes) ^ -(uint64_t)carry->quoted;
    uint64_t field_starts = ((delimiters | breaks) & ~inside) << 1 | carry->starts_field;
    uint64_t after_closing = (quotes & ~inside) << 1 | carry->follows_closing_quote;
    uint64_t doubts = quotes & inside & ~(field_starts | after_closing);
    uint64_t marks = delimiters | breaks | quotes;
    if (fancy) {
        uint64_t escapes = equal_if(dialect->escape != RT_CSV_NO_CHARACTER, block, dialect->escape);
        uint64_t leaders = equal_if(dialect->allow_comments, block, '#') |
                           equal_if(dialect->trim_spaces, block, ' ');
        doubts |= escapes | (leaders & field_starts) | carry->escaped | carry->in_comment;
        marks |= (escapes | leaders) & valid;
    }
    if (__builtin_expect(doubts != 0, 0)) {
        RtCsvCarry walked = *carry; /* a copy, so that the scan itself can stay in registers */
        meaning = rt_csv_walk_block(dialect, block, size, marks, &walked);
        carry->escaped = walked.escaped;
        carry->in_comment = walked.in_comment;
        inside = prefix_parity(meaning.quotes) ^ -(uint64_t)carry->quoted;
    }

    uint64_t live = ~(inside | meaning.hidden);
    uint64_t bounds = (delimiters | breaks) & live;
    uint64_t closing = meaning.quotes & ~inside;
    uint64_t ends = bounds & ~(breaks & ~crs & ((crs & live) << 1 | carry->follows_cr));
    uint64_t odd = meaning.odd | ((closing << 1 | carry->follows_closing_quote) & ~bounds & valid);
    put_offsets(scan->ends + 1 + scan->fields, ends, scan->at);
    if (__builtin_expect(odd || carry->in_odd_field, 0))
        flag_odd_fields(scan, ends, odd);

    scan->fields += count_bits(ends);
    scan->lines += count_bits(ends & breaks);
    scan->at += size;
    scan->saw |= (quotes ? RT_CSV_SAW_QUOTE : 0) | (crs ? RT_CSV_SAW_CR : 0) |
                 (non_ascii ? RT_CSV_SAW_NON_ASCII : 0) |
                 (breaks & ~live ? RT_CSV_SAW_INNER_BREAK : 0);

    unsigned last = size - 1;
    carry->starts_line = fancy && (breaks & live) >> last & 1;
    carry->starts_field = (bounds | meaning.padding) >> last & 1;
    carry->follows_cr = (crs & live) >> last & 1;
    carry->follows_closing_quote = closing >> last & 1;
    carry->quoted = inside >> last & 1;
}

KERNEL_ENTRY void scan_fields(RtCsvScan *state, const RtCsvDialect *dialect, const char *bytes,
                              uint32_t end, uint32_t lines)
{
    RtCsvScan scan = *state;
    const RtCsvDialect local = *dialect; /* which no store to `ends` can alias */
    bool fancy = local.escape != RT_CSV_NO_CHARACTER || local.allow_comments || local.trim_spaces;
    if (!fancy && !scan.saw)
        scan_plain_blocks(&scan, &local, bytes, end, lines);
    while (scan.at < end && scan.lines < lines &&
           rt_csv_scan_has_room(scan.fields, scan.capacity)) {
        uint32_t rest = end - scan.at;
        if (!fancy && rest >= RT_CSV_BLOCK)
            scan_block(&scan, &local, bytes + scan.at, RT_CSV_BLOCK, false);
        else
            scan_block(&scan, &local, bytes + scan.at, rest < RT_CSV_BLOCK ? rest : RT_CSV_BLOCK,
                       fancy);
    }
    *state = scan;
}

/* For c from 0x80 on, and among bytes that are not ASCII. */
KERNEL uint64_t at_least(const char *block, int c)
{
    return ~below(block, (signed char)c);
}

/* Follows the table of well-formed sequences in chapter 3 of the Unicode standard. */
KERNEL_ENTRY bool is_utf8(const char *bytes, size_t size)
{
    uint64_t owed = 0; /* continuation bytes that the last block calls for in this one */
    uint64_t wrong = 0;
    for (size_t at = 0; at < size; at += RT_CSV_BLOCK) {
        const char *block = bytes + at;
        uint64_t high = below(block, 0) & first_bits(size - at);
        if (!(high | owed))
            continue;
        uint64_t two = high & at_least(block, 0xc0);
        uint64_t three = high & at_least(block, 0xe0);
        uint64_t four = high & at_least(block, 0xf0);
        wrong |= (high & ~two) ^ (owed | two << 1 | three << 2 | four << 3);
        owed = two >> 63 | three >> 62 | four >> 61;

        /* Overlong forms, surrogates, and what lies past U+10FFFF. */
        uint64_t next_a0 = at_least(block + 1, 0xa0);
        uint64_t next_90 = at_least(block + 1, 0x90);
        wrong |= two & (~at_least(block, 0xc2) | at_least(block, 0xf5) |
                        (equal_to(block, 0xe0) & ~next_a0) | (equal_to(block, 0xed) & next_a0) |
                        (equal_to(block, 0xf0) & ~next_90) | (equal_to(block, 0xf4) & next_90));
    }
    return !(wrong | owed);
}
