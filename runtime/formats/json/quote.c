/* rt_json_write_string. Text is copied a block at a time, and mended from the first byte that
 * cannot stand as it is. */
#include "runtime/formats/json/write.h"

#include "runtime/formats/csv/kernel.h"
#include "runtime/values/utf8.h"

enum { BLOCK = RT_JSON_BLOCK, LONGEST_ESCAPE = sizeof "\\u0000" - 1, PIECE = 1024 };

static inline char *put_escape(char *out, uint8_t byte)
{
    static const char letters[128] = {['"'] = '"',  ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r',
                                      ['\b'] = 'b', ['\f'] = 'f',  ['\t'] = 't'};
    static const char digits[] = "0123456789abcdef";
    out[0] = '\\';
    out[1] = letters[byte];
    if (letters[byte])
        return out + 2;
    return mempcpy(out + 1, (char[]){'u', '0', '0', digits[byte / 16], digits[byte % 16]}, 5);
}

/* JSON cannot hold what is not UTF-8, so each such byte becomes U+FFFD. */
static char *put_mended(char *out, const char *at, const char *end)
{
    while (at < end) {
        uint8_t byte = (uint8_t)*at;
        size_t longest = 1 + (byte >= 0xC0) + (byte >= 0xE0) + (byte >= 0xF0);
        RtSpan character =
            rt_take_character(&(RtSpan){at, longest < (size_t)(end - at) ? at + longest : end});
        bool is_whole = rt_code_point(character) >= 0;
        if (!is_whole)
            out = mempcpy(out, "\\ufffd", LONGEST_ESCAPE);
        else if (byte < ' ' || byte == '"' || byte == '\\')
            out = put_escape(out, byte);
        else
            out = mempcpy(out, at, rt_span_size(character));
        at = is_whole ? character.end : at + 1;
    }
    return out;
}

static char *put_piece(char *out, const char *text, size_t size)
{
    char padded[PIECE + 2 * BLOCK];
    const char *end = memset(mempcpy(padded, text, size), '"', BLOCK);
    RtJsonCopy copy = {padded, out};
    rt_json_enter_block(&copy);
    for (rt_json_copy_plain(&copy); copy.at < end; rt_json_copy_plain(&copy)) {
        copy.out = put_escape(copy.out, (uint8_t)*copy.at);
        rt_json_pass_markup(&copy, 1);
    }
    if (rt_json_bits(copy.passed) &&
        !rt_csv_find_kernels(RT_CSV_BEST_KERNEL)->is_utf8(padded, size))
        return put_mended(out, padded, end);
    return copy.out;
}

/* No character is cut in two. */
static size_t size_of_piece(const char *text, size_t size)
{
    if (size <= PIECE)
        return size;
    for (size_t cut = PIECE; cut > PIECE - 4; cut--)
        if (!rt_is_continuation(text[cut]))
            return cut;
    return PIECE;
}

void rt_json_write_string(RtBuffer *out, const char *text, size_t size)
{
    bool first = true;
    do {
        size_t piece = size_of_piece(text, size);
        char *at = rt_buffer_room(out, piece * LONGEST_ESCAPE + 2 * BLOCK);
        if (!at)
            return;
        *at = '"';
        at = put_piece(at + first, text, piece);
        text += piece;
        size -= piece;
        *at = '"';
        out->size = (size_t)(at - out->bytes) + !size;
        first = false;
    } while (size);
}
