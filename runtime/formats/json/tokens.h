/* The tokens of RFC 8259. Each function takes the place where its part starts, and gives the place
 * after it, or NULL. None looks for the text's end: a zero byte follows it, which fits no token,
 * and RT_JSON_PADDING bytes may be read from there. None checks that the text is UTF-8. */
#pragma once

#include "runtime/formats/json/vectors.h"
#include "runtime/values/span.h"

enum { RT_JSON_MAX_BYTES = 16 << 20, RT_JSON_MAX_DEPTH = 500, RT_JSON_PADDING = RT_JSON_BLOCK };

typedef enum {
    RT_JSON_MISSING_VALUE, /* of a field that its object lacks */
    RT_JSON_NULL,
    RT_JSON_BOOLEAN,
    RT_JSON_NUMBER,
    RT_JSON_STRING,
    RT_JSON_ARRAY,
    RT_JSON_OBJECT,
} RtJsonKind;

typedef enum {
    RT_JSON_PARSED,
    RT_JSON_MALFORMED,
    RT_JSON_NOT_UTF8,
    RT_JSON_UNKNOWN_NAME,
    RT_JSON_TOO_LONG,
    RT_JSON_TOO_DEEP,
    RT_JSON_NO_MEMORY,
} RtJsonStatus;

typedef struct {
    char *spare;   /* where long strings and those with escapes go: as much room as the text and its
                      padding */
    uint64_t line; /* goes up by each line feed that is passed */

    RtJsonStatus failure;
    const char *fault; /* fewer than RT_JSON_LONGEST_GUESS bytes before what did not fit */
} RtJsonLexer;

enum { RT_JSON_LONGEST_GUESS = sizeof "\\ud83d\\ude00" };

static inline const char *rt_json_fail(RtJsonLexer *lexer, const char *at, RtJsonStatus failure)
{
    lexer->failure = failure;
    lexer->fault = at;
    return NULL;
}

static inline bool rt_json_is_space(char c)
{
    return (uint8_t)c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t');
}

static inline const char *rt_json_skip_spaces(RtJsonLexer *lexer, const char *at)
{
    while (rt_json_is_space(*at))
        lexer->line += *at++ == '\n';
    return at;
}

/* ---- Scalars ---- */

const char *rt_json_read_any_string(RtJsonLexer *lexer, const char *begin, RtSpan *text);
const char *rt_json_read_any_number(RtJsonLexer *lexer, const char *at);

static inline const char *rt_json_read_string(RtJsonLexer *lexer, const char *quote, bool is_name,
                                              RtSpan *text)
{
    const char *at = quote + 1;
    uint32_t stops = rt_json_markup(rt_json_load(at));
    if (!is_name || !stops)
        stops |= rt_json_markup(rt_json_load(at + RT_JSON_VECTOR)) << RT_JSON_VECTOR;
    at += __builtin_ctz(stops | 1U << 31);
    if (*at != '"') {
        RtSpan unescaped; /* so that *text can stay in registers */
        at = rt_json_read_any_string(lexer, quote + 1, &unescaped);
        *text = unescaped;
        return at;
    }
    *text = (RtSpan){quote + 1, at};
    return at + 1;
}

/* Takes a short number with no exponent without a branch on its form. */
static inline const char *rt_json_read_number(RtJsonLexer *lexer, const char *at)
{
    RtJsonBytes bytes = rt_json_load(at);
    uint32_t digits = rt_json_bits((RtJsonBytes)((RtJsonBytes)(bytes - '0') <= 9));
    uint32_t points = rt_json_equal(bytes, '.') & digits << 1 & digits >> 1;
    uint32_t sign = *at == '-';
    uint32_t run = digits | sign | (points & -points);
    uint32_t size = (uint32_t)__builtin_ctz(~run);
    bool has_leading_zero = (at[sign] == '0') & digits >> (sign + 1);
    if ((size == sign) | (size >= RT_JSON_VECTOR - 1) | has_leading_zero |
        ((at[size] | ' ') == 'e'))
        return rt_json_read_any_number(lexer, at);
    return at + size;
}

/* For a word that starts as true, false or null does. */
static inline const char *rt_json_read_word(RtJsonLexer *lexer, const char *at)
{
    static const char endings[][4] = {
        ['t' % 16] = "true", ['f' % 16] = "alse", ['n' % 16] = "null"};
    const char *ending = at + (*at == 'f');
    return memcmp(ending, endings[*at % 16], 4) == 0 ? ending + 4
                                                     : rt_json_fail(lexer, at, RT_JSON_MALFORMED);
}

/* What a value is if it starts so; RT_JSON_MISSING_VALUE if none does. */
extern const uint8_t rt_json_kinds[256];

static inline RtJsonKind rt_json_kind_at(const char *at)
{
    return (RtJsonKind)rt_json_kinds[(uint8_t)*at];
}

/* The text of a string is without its escapes, and that of any other scalar is as it is written. */
static inline __attribute__((always_inline)) const char *
rt_json_read_scalar(RtJsonLexer *lexer, const char *at, RtJsonKind kind, RtSpan *text)
{
    if (kind == RT_JSON_STRING)
        return rt_json_read_string(lexer, at, false, text);
    text->begin = at;
    if (kind == RT_JSON_NUMBER)
        text->end = rt_json_read_number(lexer, at);
    else
        text->end =
            kind ? rt_json_read_word(lexer, at) : rt_json_fail(lexer, at, RT_JSON_MALFORMED);
    return text->end;
}

/* ---- Arrays and objects ---- */

/* Goes from the opening bracket, if `first`, or else from the end of an item, to the next item; or
 * past the closing bracket, and then sets *closed. */
static inline const char *rt_json_next_item(RtJsonLexer *lexer, const char *at, char closer,
                                            bool first, bool *closed)
{
    at = rt_json_skip_spaces(lexer, at + first);
    *closed = *at == closer;
    if (*closed || first)
        return at + *closed;
    return *at == ',' ? rt_json_skip_spaces(lexer, at + 1)
                      : rt_json_fail(lexer, at, RT_JSON_MALFORMED);
}

/* Goes from a member's name to its value. */
static inline const char *rt_json_read_name(RtJsonLexer *lexer, const char *at, RtSpan *name)
{
    if (*at != '"')
        return rt_json_fail(lexer, at, RT_JSON_MALFORMED);
    at = rt_json_read_string(lexer, at, true, name);
    if (!at)
        return NULL;
    at = rt_json_skip_spaces(lexer, at);
    return *at == ':' ? rt_json_skip_spaces(lexer, at + 1)
                      : rt_json_fail(lexer, at, RT_JSON_MALFORMED);
}

/* Checks an array or an object that lies within `depth` others, and keeps nothing of it. */
const char *rt_json_skip_container(RtJsonLexer *lexer, const char *at, int depth);
