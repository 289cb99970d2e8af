/* LIKE. A pattern is cut at each % into pieces of fixed length. The first must start the text and
 * the last must end it; each of the others is taken where it first fits, so no choice is ever
 * undone. */
#include "runtime/values/text.h"

#include "runtime/values/utf8.h"

typedef enum { LITERAL, ANY_ONE, ANY_RUN, BAD_ESCAPE } Element;

static bool take_escape(RtSpan *pattern, RtSpan escape)
{
    return !rt_span_is_empty(escape) && rt_take_span(pattern, escape);
}

/* Sets *character to what the element is written as, without its escape. */
static Element take_element(RtSpan *pattern, RtSpan escape, RtSpan *character)
{
    if (take_escape(pattern, escape)) {
        character->begin = pattern->begin;
        bool known = rt_take_byte(pattern, '%') || rt_take_byte(pattern, '_') ||
                     take_escape(pattern, escape);
        character->end = pattern->begin;
        return known ? LITERAL : BAD_ESCAPE;
    }
    *character = rt_take_character(pattern);
    if (*character->begin == '%')
        return ANY_RUN;
    return *character->begin == '_' ? ANY_ONE : LITERAL;
}

static bool is_well_escaped(RtSpan pattern, RtSpan escape)
{
    RtSpan character;
    while (!rt_span_is_empty(escape) && !rt_span_is_empty(pattern))
        if (take_element(&pattern, escape, &character) == BAD_ESCAPE)
            return false;
    return rt_count_characters(escape) <= 1;
}

typedef struct {
    RtSpan plain; /* its start, up to any wildcard or escape */
    RtSpan rest;
    int64_t length;
    bool is_last;
} Piece;

/* Takes the % after it too. */
static Piece take_piece(RtSpan *pattern, RtSpan escape)
{
    const char *begin = pattern->begin;
    Piece piece = {.plain = {begin, begin}, .rest = {begin, begin}, .is_last = true};
    while (!rt_span_is_empty(*pattern)) {
        RtSpan character;
        Element element = take_element(pattern, escape, &character);
        if (element == ANY_RUN) {
            piece.is_last = false;
            break;
        }
        if (element == LITERAL && character.begin == piece.plain.end)
            piece.plain.end = piece.rest.begin = character.end;
        piece.rest.end = character.end;
        piece.length++;
    }
    return piece;
}

static bool take_match(RtSpan *text, const Piece *piece, RtSpan escape)
{
    if (!rt_take_span(text, piece->plain))
        return false;
    for (RtSpan rest = piece->rest; !rt_span_is_empty(rest);) {
        RtSpan character;
        if (rt_span_is_empty(*text))
            return false;
        if (take_element(&rest, escape, &character) == ANY_ONE)
            rt_take_character(text);
        else if (!rt_take_span(text, character))
            return false;
    }
    return true;
}

static bool take_through_match(RtSpan *text, const Piece *piece, RtSpan escape)
{
    for (const char *found; (found = rt_span_find(*text, piece->plain));) {
        RtSpan attempt = {found, text->end};
        if (take_match(&attempt, piece, escape)) {
            *text = attempt;
            return true;
        }
        if (rt_span_is_empty(attempt)) /* and a later start would run out too */
            break;
        text->begin = found;
        rt_take_character(text);
    }
    return false;
}

static bool matches(RtSpan text, RtSpan pattern, RtSpan escape)
{
    Piece piece = take_piece(&pattern, escape);
    if (!take_match(&text, &piece, escape))
        return false;
    if (piece.is_last)
        return rt_span_is_empty(text);
    for (piece = take_piece(&pattern, escape); !piece.is_last; piece = take_piece(&pattern, escape))
        if (!take_through_match(&text, &piece, escape))
            return false;
    RtSpan ending = rt_take_last_characters(&text, piece.length);
    return take_match(&ending, &piece, escape) && rt_span_is_empty(ending);
}

RtOutcome rt_text_like(bool *result, const weir_text *text, const weir_text *pattern,
                       const weir_text *escape)
{
    if (!is_well_escaped(rt_span_of(pattern), rt_span_of(escape)))
        return RT_BAD_ARGUMENT;
    *result = matches(rt_span_of(text), rt_span_of(pattern), rt_span_of(escape));
    return RT_OK;
}
