/* Types and users' text as they appear in messages. */
#include "runtime/values/spelling.h"

#include <stdio.h>

#include "runtime/values/utf8.h"

static const char *type_name(const weir_type *type)
{
    switch (type->kind) {
    case WEIR_NULL: break;
    case WEIR_BOOLEAN: return "BOOLEAN";
    case WEIR_TINYINT: return "TINYINT";
    case WEIR_SMALLINT: return "SMALLINT";
    case WEIR_INT: return "INT";
    case WEIR_BIGINT: return "BIGINT";
    case WEIR_DECIMAL: return "DECIMAL";
    case WEIR_FLOAT: return "FLOAT";
    case WEIR_DOUBLE: return "DOUBLE";
    case WEIR_STRING:
        if (type->padded)
            return "CHAR";
        return type->precision ? "VARCHAR" : "STRING";
    case WEIR_DATE: return "DATE";
    case WEIR_TIME: return "TIME";
    case WEIR_TIMESTAMP: return "TIMESTAMP";
    case WEIR_TIMESTAMP_LTZ: return "TIMESTAMP_LTZ";
    case WEIR_INTERVAL: return "INTERVAL DAY TO SECOND";
    case WEIR_INTERVAL_MONTHS: return "INTERVAL YEAR TO MONTH";
    case WEIR_ROW: return "ROW";
    case WEIR_ARRAY: return "ARRAY";
    case WEIR_MAP: return "MAP";
    case WEIR_MULTISET: return "MULTISET";
    }
    return "NULL";
}

static bool shows_precision(const weir_type *type)
{
    if (type->kind == WEIR_STRING)
        return type->padded || type->precision;
    return type->kind == WEIR_TIME || type->kind == WEIR_TIMESTAMP ||
           type->kind == WEIR_TIMESTAMP_LTZ || type->kind == WEIR_INTERVAL;
}

const char *rt_spell_type(const weir_type *type, char text[RT_SPELLING_MAX])
{
    if (type->kind == WEIR_DECIMAL)
        snprintf(text, RT_SPELLING_MAX, "%s(%d, %d)", type_name(type), type->precision,
                 type->scale);
    else if (shows_precision(type))
        snprintf(text, RT_SPELLING_MAX, "%s(%d)", type_name(type), type->precision);
    else
        snprintf(text, RT_SPELLING_MAX, "%s", type_name(type));
    return text;
}

/* Beyond ASCII: the C1 controls, line breaks, the byte order mark and what reorders text. */
static bool is_wide_control(int32_t code)
{
    return (code >= 0x80 && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069) || code == 0xFEFF;
}

enum { SHOWN_MAX = 8 };

/* Takes one well-formed character or else one byte, and returns the size of how it is shown. */
static size_t take_shown(RtSpan *text, char shown[SHOWN_MAX])
{
    uint8_t lead = (uint8_t)*text->begin;
    size_t size = lead < 0xC0 ? 1 : 2 + (lead >= 0xE0) + (lead >= 0xF0);
    RtSpan longest = {text->begin, size < rt_span_size(*text) ? text->begin + size : text->end};
    RtSpan character = rt_take_character(&longest);
    int32_t code = rt_code_point(character);
    text->begin = code < 0 ? text->begin + 1 : character.end;
    switch (code) {
    case '\t': return snprintf(shown, SHOWN_MAX, "\\t");
    case '\n': return snprintf(shown, SHOWN_MAX, "\\n");
    case '\r': return snprintf(shown, SHOWN_MAX, "\\r");
    }
    if (code < ' ' || code == 0x7F)
        return snprintf(shown, SHOWN_MAX, "\\x%02X", lead);
    if (is_wide_control(code))
        return snprintf(shown, SHOWN_MAX, "\\u%04X", (uint16_t)code);
    memcpy(shown, character.begin, size);
    return size;
}

const char *rt_spell_excerpt(const char *text, size_t size, char *out, size_t capacity)
{
    static const char ellipsis[] = "...";
    if (!capacity)
        return out;
    RtSpan rest = {text, size ? text + size : text};
    size_t used = 0;
    size_t cut = 0; /* the last place between characters that leaves room for the ellipsis */
    while (!rt_span_is_empty(rest)) {
        char shown[SHOWN_MAX];
        size_t shown_size = take_shown(&rest, shown);
        if (used + shown_size >= capacity) {
            snprintf(out + cut, capacity - cut, "%s", ellipsis);
            return out;
        }
        memcpy(out + used, shown, shown_size);
        used += shown_size;
        if (used + sizeof ellipsis <= capacity)
            cut = used;
    }
    out[used] = '\0';
    return out;
}
