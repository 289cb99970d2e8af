#include "runtime/connectors/variables.h"

#include <ctype.h>

static bool begins_with(RtBytes text, size_t at, const char *prefix)
{
    return text.size - at >= strlen(prefix) && memcmp(text.bytes + at, prefix, strlen(prefix)) == 0;
}

/* Returns how many bytes of `text` the piece takes up. */
static size_t read_piece(RtBytes text, RtPiece *piece)
{
    size_t end = 0;
    if (begins_with(text, 0, "$${")) {
        *piece = (RtPiece){RT_PIECE_TEXT, {text.bytes + 1, strlen("${")}};
        return strlen("$${");
    }
    if (!begins_with(text, 0, "${")) {
        while (end < text.size && !begins_with(text, end, "${") && !begins_with(text, end, "$${"))
            end++;
        *piece = (RtPiece){RT_PIECE_TEXT, {text.bytes, end}};
        return end;
    }
    size_t start = end = strlen("${");
    while (end < text.size && (isalnum((unsigned char)text.bytes[end]) || text.bytes[end] == '_'))
        end++;
    if (end == start || isdigit((unsigned char)text.bytes[start]) || !begins_with(text, end, "}")) {
        *piece = (RtPiece){RT_PIECE_MALFORMED, {text.bytes, end}};
        return end;
    }
    *piece = (RtPiece){RT_PIECE_VARIABLE, {text.bytes + start, end - start}};
    return end + 1;
}

bool rt_take_piece(RtBytes *rest, RtPiece *piece)
{
    if (!rest->size)
        return false;
    size_t size = read_piece(*rest, piece);
    *rest = (RtBytes){rest->bytes + size, rest->size - size};
    return true;
}

bool rt_has_malformed_variable(const char *value)
{
    RtPiece piece;
    for (RtBytes rest = {value, strlen(value)}; rt_take_piece(&rest, &piece);)
        if (piece.kind == RT_PIECE_MALFORMED)
            return true;
    return false;
}
