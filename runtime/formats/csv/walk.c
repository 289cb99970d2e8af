/* The scan's way through stray quotes, escapes, comments and spaces before a quote. */
#include "runtime/formats/csv/kernel.h"

RtCsvMeaning rt_csv_walk_block(const RtCsvDialect *dialect, const char *block, unsigned size,
                               uint64_t marks, RtCsvCarry *carry)
{
    RtCsvMeaning meaning = {.hidden = carry->escaped};
    uint64_t line_starts = carry->starts_line;
    uint64_t field_starts = carry->starts_field;
    uint64_t after_closing = carry->follows_closing_quote;
    uint64_t escapes = 0;
    bool quoted = carry->quoted;

    for (; marks; marks &= marks - 1) {
        uint64_t bit = marks & -marks;
        int c = (unsigned char)block[__builtin_ctzll(marks)];
        bool is_break = c == '\n' || c == '\r';
        if ((meaning.hidden & bit) || (carry->in_comment && !is_break)) {
            meaning.hidden |= bit;
        } else if (c == dialect->escape) {
            escapes |= bit;
            meaning.hidden |= bit << 1;
        } else if (c == dialect->quote) {
            if (quoted)
                after_closing |= bit << 1;
            if (quoted || ((field_starts | after_closing) & bit)) {
                meaning.quotes |= bit;
                quoted = !quoted;
            }
        } else if (quoted) {
            continue;
        } else if (is_break) {
            carry->in_comment = false;
            line_starts |= bit << 1;
            field_starts |= bit << 1;
        } else if (c == dialect->delimiter) {
            field_starts |= bit << 1;
        } else if (c == '#' && (line_starts & bit)) {
            carry->in_comment = true;
            meaning.odd |= bit;
        } else if (c == ' ' && (field_starts & bit)) {
            meaning.padding |= bit;
            field_starts |= bit << 1;
        }
    }
    meaning.odd |= escapes;
    carry->escaped = escapes >> (size - 1);
    return meaning;
}
