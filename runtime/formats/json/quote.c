/* Strings. Text is copied a block at a time up to each byte that needs an escape. Whether it is
 * UTF-8 is seen to afterwards, and so can be for many strings at once. */
#include "runtime/formats/json/write.h"

#include "runtime/formats/csv/kernel.h"
#include "runtime/values/digits.h"
#include "runtime/values/utf8.h"

enum { BLOCK = RT_JSON_BLOCK, LONGEST_ESCAPE = sizeof "\\u0000" - 1, PIECE = 1024 };

static inline char *put_escape(char *out, uint8_t byte)
{
    static const char letters[128] = {['"'] = '"',  ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r',
                                      ['\b'] = 'b', ['\f'] = 'f',  ['\t'] = 't'};
    out[0] = '\\';
    out[1] = letters[byte];
    if (letters[byte])
        return out + 2;
    return rt_put_hex(mempcpy(out + 1, "u00", 3), byte, RT_HEX_LOWER);
}

static void add_piece(RtBuffer *out, const char *text, size_t size)
{
    char padded[PIECE + 2 * BLOCK];
    const char *end = memset(mempcpy(padded, text, size), '"', BLOCK);
    RtJsonCopy copy = {padded, rt_buffer_room(out, size * LONGEST_ESCAPE + BLOCK)};
    if (!copy.out)
        return;
    rt_json_enter_block(&copy);
    for (rt_json_copy_plain(&copy); copy.at < end; rt_json_copy_plain(&copy)) {
        copy.out = put_escape(copy.out, (uint8_t)*copy.at);
        rt_json_pass_markup(&copy, 1);
    }
    out->size = (size_t)(copy.out - out->bytes);
}

void rt_json_add_quoted(RtBuffer *out, const char *text, size_t size)
{
    rt_buffer_add_byte(out, '"');
    for (size_t done = 0; done < size; done += PIECE)
        add_piece(out, text + done, size - done < PIECE ? size - done : PIECE);
    rt_buffer_add_byte(out, '"');
}

static void add_mended(RtBuffer *out, const char *at, size_t size)
{
    for (const char *end = at + size; at < end;) {
        uint8_t byte = (uint8_t)*at;
        size_t longest = 1 + (byte >= 0xC0) + (byte >= 0xE0) + (byte >= 0xF0);
        RtSpan character =
            rt_take_character(&(RtSpan){at, longest < (size_t)(end - at) ? at + longest : end});
        bool is_whole = rt_code_point(character) >= 0;
        if (is_whole)
            rt_buffer_add(out, at, rt_span_size(character));
        else
            rt_buffer_add_string(out, "\\ufffd");
        at = is_whole ? character.end : at + 1;
    }
}

void rt_json_rewrite(RtBuffer *out, size_t start, void (*add)(RtBuffer *, const char *, size_t))
{
    RtBuffer copy = {out->memory};
    rt_buffer_add(&copy, out->bytes + start, out->size - start);
    out->size = start;
    out->failed |= copy.failed;
    if (!copy.failed)
        add(out, copy.bytes, copy.size);
    rt_buffer_free(&copy);
}

void rt_json_mend(RtBuffer *out, size_t start)
{
    if (rt_buffer_room(out, RT_CSV_MARGIN) &&
        !rt_csv_find_kernels(RT_CSV_BEST_KERNEL)->is_utf8(out->bytes + start, out->size - start))
        rt_json_rewrite(out, start, add_mended);
}

void rt_json_write_string(RtBuffer *out, const char *text, size_t size)
{
    size_t start = out->size;
    rt_json_add_quoted(out, text, size);
    rt_json_mend(out, start);
}
