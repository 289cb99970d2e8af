/* RFC 8259, by recursive descent. Each read_ function takes the place where its part starts, and
 * gives the place after it, or NULL. None looks for the text's end: the line feed that follows it
 * fits no token, and stops them all. */
#include "runtime/formats/json/parser.h"

#include "runtime/formats/buffer.h"
#include "runtime/values/utf8.h"

struct RtJsonParser {
    RtMemory *memory;
    RtJson *values;
    uint32_t count, capacity;
    RtBuffer unescaped; /* the strings that had escapes; it never moves during a parse */
    const char *begin, *end;
    RtJsonStatus failure;
};

static const char *fail(RtJsonParser *p, RtJsonStatus status)
{
    p->failure = status;
    return NULL;
}

static bool grow(RtJsonParser *p)
{
    uint32_t capacity = p->capacity * 2 + 64;
    RtJson *values =
        rt_resize(p->memory, p->values, p->capacity * sizeof *values, capacity * sizeof *values);
    if (!values)
        return fail(p, RT_JSON_NO_MEMORY);
    p->values = values;
    p->capacity = capacity;
    return true;
}

static inline bool add(RtJsonParser *p, RtJsonKind kind, const char *begin, const char *end)
{
    if (p->count == p->capacity && !grow(p))
        return false;
    p->values[p->count++] = (RtJson){kind, (uint32_t)(end - begin), 1, begin};
    return true;
}

static inline const char *skip_spaces(const RtJsonParser *p, const char *at)
{
    while ((uint8_t)*at <= ' ' && at < p->end &&
           (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n'))
        at++;
    return at;
}

/* ---- Strings ---- */

/* Up to a quote, a backslash, a control character or a byte beyond ASCII. */
static inline const char *skip_plain(const char *at)
{
    typedef int8_t Bytes __attribute__((vector_size(16)));
    typedef uint64_t Words __attribute__((vector_size(16)));
    for (;; at += sizeof(Bytes)) {
        Bytes bytes;
        memcpy(&bytes, at, sizeof bytes);
        Words stops = (Words)((bytes == '"') | (bytes == '\\') | (bytes < ' '));
        if (stops[0])
            return at + __builtin_ctzll(stops[0]) / 8;
        if (stops[1])
            return at + 8 + __builtin_ctzll(stops[1]) / 8;
    }
}

/* As skip_plain, but past all that is UTF-8 too. */
static const char *skip_literal(const RtJsonParser *p, const char *at)
{
    for (;;) {
        RtSpan rest = {skip_plain(at), p->end};
        for (at = rest.begin; *at & 0x80; at = rest.begin)
            if (rt_code_point(rt_take_character(&rest)) < 0)
                return at;
        if (*at == '"' || *at == '\\' || (uint8_t)*at < ' ')
            return at;
    }
}

/* The unit of UTF-16 that a \uXXXX stands for, or -1. */
static int32_t take_unit(RtSpan *text)
{
    if (!rt_take_byte(text, '\\') || !rt_take_byte(text, 'u'))
        return -1;
    int32_t unit = 0;
    for (int i = 0; i < 4; i++) {
        char digit = rt_ascii_lower(*text->begin++);
        if (!rt_is_digit(digit) && (digit < 'a' || digit > 'f'))
            return -1;
        unit = unit * 16 + (rt_is_digit(digit) ? digit - '0' : digit - 'a' + 10);
    }
    return unit;
}

/* The code point of an escape, or -1. Half a surrogate pair has none. */
static int32_t take_escape(RtSpan *text)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = memchr(letters, text->begin[1], sizeof letters - 1);
    if (letter) {
        text->begin += 2;
        return meanings[letter - letters];
    }
    int32_t high = take_unit(text);
    if (high < 0xD800 || high > 0xDFFF)
        return high;
    int32_t low = take_unit(text);
    if (high >= 0xDC00 || low < 0xDC00 || low > 0xDFFF)
        return -1;
    return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
}

static char *put_code_point(char *out, int32_t code)
{
    static const uint8_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(leads[more] | code >> 6 * more);
    while (more--)
        *out++ = (char)(0x80 | (code >> 6 * more & 0x3F));
    return out;
}

/* No escape is shorter than its meaning, so the string fits at the place that it has in the text.
 */
static const char *read_escaped(RtJsonParser *p, const char *begin, const char *at)
{
    char *room = rt_buffer_room(&p->unescaped, (size_t)(p->end - p->begin));
    if (!room)
        return fail(p, RT_JSON_NO_MEMORY);
    char *string = room + (begin - p->begin);
    char *out = mempcpy(string, begin, (size_t)(at - begin));
    while (*at == '\\') {
        RtSpan rest = {at, p->end};
        int32_t code = take_escape(&rest);
        if (code < 0)
            return NULL;
        at = skip_literal(p, rest.begin);
        out = mempcpy(put_code_point(out, code), rest.begin, (size_t)(at - rest.begin));
    }
    return *at == '"' && add(p, RT_JSON_STRING, string, out) ? at + 1 : NULL;
}

static inline const char *read_string(RtJsonParser *p, const char *quote)
{
    const char *at = skip_plain(quote + 1);
    if (*at != '"')
        at = skip_literal(p, at);
    if (*at != '"')
        return read_escaped(p, quote + 1, at);
    return add(p, RT_JSON_STRING, quote + 1, at) ? at + 1 : NULL;
}

/* ---- Other values ---- */

static inline const char *read_digits(const char *at)
{
    if (!rt_is_digit(*at))
        return NULL;
    while (rt_is_digit(*++at)) {
    }
    return at;
}

static inline const char *read_number(RtJsonParser *p, const char *begin)
{
    const char *at = begin + (*begin == '-');
    at = *at == '0' ? at + 1 : read_digits(at);
    if (at && *at == '.')
        at = read_digits(at + 1);
    if (at && (*at == 'e' || *at == 'E'))
        at = read_digits(at + 1 + (at[1] == '+' || at[1] == '-'));
    return at && add(p, RT_JSON_NUMBER, begin, at) ? at : NULL;
}

static inline const char *read_word(RtJsonParser *p, const char *at, RtJsonKind kind,
                                    const char *word)
{
    size_t size = strlen(word);
    return memcmp(at, word, size) == 0 && add(p, kind, at, at + size) ? at + size : NULL;
}

static const char *read_container(RtJsonParser *p, const char *at, int depth);

static inline const char *read_value(RtJsonParser *p, const char *at, int depth)
{
    switch (*at) {
    case '"': return read_string(p, at);
    case '{':
    case '[': return read_container(p, at, depth);
    case 't': return read_word(p, at, RT_JSON_BOOLEAN, "true");
    case 'f': return read_word(p, at, RT_JSON_BOOLEAN, "false");
    case 'n': return read_word(p, at, RT_JSON_NULL, "null");
    default: return read_number(p, at);
    }
}

/* A member's name and its colon. */
static inline const char *read_name(RtJsonParser *p, const char *at)
{
    at = *at == '"' ? read_string(p, at) : NULL;
    at = at ? skip_spaces(p, at) : NULL;
    return at && *at == ':' ? skip_spaces(p, at + 1) : NULL;
}

static const char *read_container(RtJsonParser *p, const char *at, int depth)
{
    if (depth == RT_JSON_MAX_DEPTH)
        return fail(p, RT_JSON_TOO_DEEP);
    bool is_object = *at == '{';
    char closer = is_object ? '}' : ']';
    uint32_t first = p->count, size = 0;
    if (!add(p, is_object ? RT_JSON_OBJECT : RT_JSON_ARRAY, at, at))
        return NULL;
    for (at = skip_spaces(p, at + 1); *at != closer; size++) {
        if (size)
            at = *at == ',' ? skip_spaces(p, at + 1) : NULL;
        if (at && is_object)
            at = read_name(p, at);
        at = at ? read_value(p, at, depth + 1) : NULL;
        if (!at)
            return NULL;
        at = skip_spaces(p, at);
    }
    p->values[first].size = size;
    p->values[first].extent = p->count - first;
    return at + 1;
}

/* ---- The parser ---- */

RtJsonParser *rt_json_parser_open(RtMemory *memory)
{
    RtJsonParser *parser = rt_allocate_zeroed(memory, sizeof *parser);
    if (parser)
        parser->memory = parser->unescaped.memory = memory;
    return parser;
}

void rt_json_parser_close(RtJsonParser *parser)
{
    if (!parser)
        return;
    rt_buffer_free(&parser->unescaped);
    rt_free(parser->memory, parser->values, parser->capacity * sizeof(RtJson));
    rt_free(parser->memory, parser, sizeof *parser);
}

RtJsonStatus rt_json_parse(RtJsonParser *parser, const char *text, size_t size,
                           const RtJson **result)
{
    if (size > RT_JSON_MAX_BYTES)
        return RT_JSON_TOO_LONG;
    parser->count = 0;
    parser->begin = text;
    parser->end = text + size;
    parser->failure = RT_JSON_MALFORMED;
    const char *after = read_value(parser, skip_spaces(parser, text), 0);
    if (after && skip_spaces(parser, after) == parser->end) {
        *result = parser->values;
        return RT_JSON_PARSED;
    }
    bool not_utf8 =
        parser->failure == RT_JSON_MALFORMED && !rt_is_utf8((RtSpan){text, text + size});
    return not_utf8 ? RT_JSON_NOT_UTF8 : parser->failure;
}
