/* Types and users' text as they appear in messages. */
#include "runtime/values/spelling.h"

#include <stdarg.h>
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
    case WEIR_BYTES: return "BYTES";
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

/* Text that is cut short where it does not fit. */
typedef struct {
    char bytes[2 * RT_TYPE_SPELLING_MAX];
    size_t size;
} Bounded;

__attribute__((format(printf, 2, 3))) static void add(Bounded *out, const char *format, ...)
{
    size_t room = sizeof out->bytes - out->size;
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(out->bytes + out->size, room, format, arguments);
    va_end(arguments);
    out->size += size < room ? size : room - 1;
}

static void add_type(Bounded *out, const weir_type *type)
{
    add(out, "%s", type_name(type));
    if (type->kind == WEIR_DECIMAL)
        add(out, "(%d, %d)", type->precision, type->scale);
    else if (shows_precision(type))
        add(out, "(%d)", type->precision);
    uint32_t count = type->kind == WEIR_MULTISET ? 1 : type->member_count;
    for (uint32_t i = 0; i < count; i++) {
        add(out, "%s", i ? ", " : "<");
        if (type->kind == WEIR_ROW)
            add(out, "%s ", type->members[i].name);
        add_type(out, &type->members[i].type);
        add(out, "%s%s", type->members[i].type.nullable ? "" : " NOT NULL",
            i + 1 == count ? ">" : "");
    }
}

const char *rt_spell_long_type(const weir_type *type, char *text, size_t capacity)
{
    Bounded out = {.size = 0};
    add_type(&out, type);
    return rt_spell_excerpt(out.bytes, out.size, text, capacity);
}

const char *rt_spell_type(const weir_type *type, char text[RT_SPELLING_MAX])
{
    return rt_spell_long_type(type, text, RT_SPELLING_MAX);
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
