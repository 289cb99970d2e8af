#include "runtime/formats/json/write.h"

#include <math.h>

#include "runtime/formats/encoder.h"
#include "runtime/formats/put.h"
#include "runtime/values/nested.h"
#include "runtime/values/word_digits.h"

void rt_json_write_parsed(RtBuffer *out, const RtJson *json)
{
    if (json->kind == RT_JSON_STRING) {
        rt_json_write_string(out, json->text, json->size);
        return;
    }
    if (rt_json_is_scalar(json)) {
        rt_buffer_add(out, json->text, json->size);
        return;
    }
    bool is_object = json->kind == RT_JSON_OBJECT;
    rt_buffer_add_byte(out, is_object ? '{' : '[');
    for (const RtJson *item = json + 1; item < rt_json_after(json); item = rt_json_after(item)) {
        rt_json_separate(out);
        if (is_object) {
            rt_json_write_parsed(out, item++);
            rt_buffer_add_byte(out, ':');
        }
        rt_json_write_parsed(out, item);
    }
    rt_buffer_add_byte(out, is_object ? '}' : ']');
}

/* ---- Forms ---- */

enum { SHORT_LEAD = 32, VALUE_ROOM = 2 * RT_SPELLING_MAX };

/* A value's *lead* is a comma, and the name and colon if it is a ROW's field. */
struct RtJsonForm {
    weir_type type;
    uint32_t width;
    uint32_t lead_size;
    const char *lead; /* SHORT_LEAD bytes can be read */
    struct RtJsonForm *members;

    /* What its values have been like: */
    bool has_long_text;
    RtDay day;
};

static bool add_lead(RtArena *arena, RtJsonForm *form, const char *name)
{
    RtBuffer lead = {arena->memory};
    rt_buffer_add_byte(&lead, ',');
    if (name) {
        rt_json_write_string(&lead, name, strlen(name));
        rt_buffer_add_byte(&lead, ':');
    }
    form->lead_size = (uint32_t)lead.size;
    rt_buffer_repeat(&lead, ' ', SHORT_LEAD);
    form->lead = lead.failed ? NULL : rt_arena_copy(arena, lead.bytes, lead.size);
    rt_buffer_free(&lead);
    return form->lead;
}

static bool prepare(RtArena *arena, RtJsonForm *form, const weir_type *type, const char *name)
{
    *form = (RtJsonForm){*type, (uint32_t)rt_type_size(*type)};
    form->members = rt_arena_allocate(arena, type->member_count * sizeof *form);
    for (uint32_t i = 0; form->members && i < type->member_count; i++)
        if (!prepare(arena, &form->members[i], &type->members[i].type,
                     type->kind == WEIR_ROW ? type->members[i].name : NULL))
            return false;
    return form->members && add_lead(arena, form, name);
}

RtJsonForm *rt_json_form(RtArena *arena, const weir_type *type)
{
    RtJsonForm *form = rt_arena_allocate(arena, sizeof *form);
    return form && prepare(arena, form, type, NULL) ? form : NULL;
}

/* ---- Scalars. Each put_ function gives where it ended, or NULL to decline. ---- */

#define HOT static inline __attribute__((always_inline))

typedef struct {
    RtBuffer *out;
    const RtJsonOptions *options;
    const char *readable; /* the end of the column's nested value that is being written */
    bool needs_mending;   /* not all is known to be ASCII */
    bool refused;
} Writer;

static char *put_spelling(char *out, const weir_type *type, const void *value)
{
    bool is_bare = type->kind == WEIR_FLOAT    ? isfinite(*(const float *)value)
                   : type->kind == WEIR_DOUBLE ? isfinite(*(const double *)value)
                                               : rt_is_number(type->kind);
    if (is_bare)
        return out + rt_spell_value(type, value, out);
    *out++ = '"';
    out += rt_spell_value(type, value, out);
    *out = '"';
    return out + 1;
}

/* As in Flink, a fraction has no zeros at its end, and an instant is in UTC. */
HOT char *put_table_timestamp(char *out, RtJsonForm *form, int64_t ticks, bool iso_8601)
{
    *out = '"';
    char *end =
        rt_put_timestamp(out + 1, &form->day, form->type.precision, ticks, iso_8601 ? 'T' : ' ');
    if (form->type.precision) {
        end -= end[-1] == '0'; /* as often as one time in ten, so without a branch */
        while (end[-1] == '0')
            end--;
        end -= end[-1] == '.';
    }
    *end = 'Z';
    end += form->type.kind == WEIR_TIMESTAMP_LTZ;
    *end = '"';
    return end + 1;
}

/* The value need not be aligned. */
HOT char *put_scalar(const Writer *w, char *out, RtJsonForm *form, const void *value)
{
    static const char booleans[][8] = {"false", "true"};
    weir_kind kind = form->type.kind;
    RtValue copy;
    if (kind == WEIR_INT) {
        memcpy(&copy.i32, value, sizeof copy.i32);
        return rt_put_integer(out, copy.i32);
    }
    if (kind == WEIR_BOOLEAN) {
        memcpy(out, booleans[*(const bool *)value], sizeof *booleans);
        return out + strlen("false") - *(const bool *)value;
    }
    if (form->width != sizeof copy.i64)
        return put_spelling(out, &form->type, memcpy(&copy, value, form->width));
    memcpy(&copy.i64, value, sizeof copy.i64);
    if (kind == WEIR_BIGINT)
        return rt_put_integer(out, copy.i64);
    if (w->options && (kind == WEIR_TIMESTAMP || kind == WEIR_TIMESTAMP_LTZ))
        return put_table_timestamp(out, form, copy.i64, w->options->iso_8601);
    return put_spelling(out, &form->type, &copy);
}

/* ---- Text that needs no escape ---- */

/* What is found in each byte of a word. */
#define MARKUP UINT64_C(0x0101010101010101)
#define NOT_ASCII UINT64_C(0x8080808080808080)

static inline RtWords find_special(const void *user, RtWords words)
{
    (void)user;
    return ((RtWords)rt_json_find_markup((RtJsonBytes)words) & MARKUP) | (words & NOT_ASCII);
}

HOT char *put_quotes(char *out, size_t size)
{
    out[0] = out[1 + size] = '"';
    return out + size + 2;
}

/* For text that is all within `bytes`. */
HOT char *put_short_text(Writer *w, char *out, RtJsonBytes bytes, size_t size)
{
    uint32_t within = (1U << size) - 1;
    memcpy(out + 1, &bytes, sizeof bytes);
    w->needs_mending |= (rt_json_bits(bytes) & within) != 0;
    return rt_json_markup(bytes) & within ? NULL : put_quotes(out, size);
}

HOT char *put_text(Writer *w, char *out, RtJsonForm *form, const weir_text *text)
{
    RtJsonBytes inside =
        __builtin_shufflevector(rt_json_load((const char *)text), (RtJsonBytes){0}, 4, 5, 6, 7, 8,
                                9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19);
    size_t size = text->size;
    if (!form->has_long_text && size <= WEIR_TEXT_INLINE)
        return put_short_text(w, out, inside, size);
    uint64_t found = rt_put_text(out + 1, text, &form->has_long_text, find_special, NULL);
    w->needs_mending |= (found & NOT_ASCII) != 0;
    /* A short text's padding looks like markup, so it is enough that none comes before that. */
    bool is_short_and_plain =
        (size <= WEIR_TEXT_INLINE) & ((size_t)__builtin_ctz(rt_json_markup(inside)) == size);
    return is_short_and_plain | !(found & MARKUP) ? put_quotes(out, size) : NULL;
}

/* ---- Any value ---- */

/* Leaves room for a scalar, or for text of that size. The comma is left out before the `first`. */
HOT char *put_lead(RtBuffer *out, const RtJsonForm *form, bool first, size_t text_size)
{
    char *at = rt_buffer_room(out, form->lead_size + SHORT_LEAD + VALUE_ROOM + text_size);
    if (!at)
        return NULL;
    if (form->lead_size <= SHORT_LEAD)
        memcpy(at, form->lead + first, SHORT_LEAD);
    else
        memcpy(at, form->lead + first, form->lead_size);
    return at + form->lead_size - first;
}

/* Takes in what was put up to `end`, or if that is NULL, up to `start`. Says which. */
HOT bool take_in(RtBuffer *out, const char *start, const char *end)
{
    out->size = (size_t)((end ? end : start) - out->bytes);
    return end;
}

static void write_nested(Writer *w, RtJsonForm *form, RtSpan nested);

/* For a view that no put_ function took. */
HOT void write_view(Writer *w, RtJsonForm *form, RtSpan bytes)
{
    if (form->type.kind == WEIR_STRING) {
        rt_json_add_quoted(w->out, bytes.begin, rt_span_size(bytes));
        w->needs_mending = true;
    } else if (form->type.kind == WEIR_BYTES) {
        rt_buffer_add_byte(w->out, '"');
        rt_add_base64(w->out, bytes);
        rt_buffer_add_byte(w->out, '"');
    } else {
        write_nested(w, form, bytes);
    }
}

/* ---- Nested values ---- */

static char *put_element_text(Writer *w, char *out, RtJsonForm *form, RtElement element)
{
    size_t size = rt_span_size(element);
    if (size <= RT_JSON_VECTOR && w->readable - element.begin >= RT_JSON_VECTOR)
        return put_short_text(w, out, rt_json_load(element.begin), size);
    weir_text text = rt_text_of_span(element);
    return put_text(w, out, form, &text);
}

HOT void write_element(Writer *w, RtJsonForm *form, RtElement element, bool first)
{
    char *at = put_lead(w->out, form, first, rt_span_size(element)), *end = NULL;
    if (!at)
        return;
    if (!element.begin)
        end = mempcpy(at, "null", 4);
    else if (!rt_type_is_view(form->type))
        end = put_scalar(w, at, form, element.begin);
    else if (form->type.kind == WEIR_STRING)
        end = put_element_text(w, at, form, element);
    if (!take_in(w->out, at, end))
        write_view(w, form, element);
}

/* A key that is not a JSON string becomes the string of its JSON. */
static void write_key(Writer *w, RtJsonForm *form, RtElement key)
{
    RtBuffer *out = w->out;
    if (!key.begin) {
        const char *literal = w->options ? w->options->null_key_literal : "null";
        w->refused |= w->options && w->options->null_key_mode != RT_NULL_KEY_LITERAL;
        rt_json_write_string(out, literal, strlen(literal));
        return;
    }
    size_t start = out->size;
    write_element(w, form, key, true);
    if (!out->failed && out->bytes[start] != '"')
        rt_json_rewrite(out, start, rt_json_add_quoted);
}

static void write_entries(Writer *w, RtJsonForm *members, RtElements rest)
{
    bool drops_null = w->options && w->options->null_key_mode == RT_NULL_KEY_DROP;
    while (rest.count) {
        RtElement key = rt_take_element(&rest);
        RtElement value = rt_take_element(&rest);
        if (drops_null && !key.begin)
            continue;
        rt_json_separate(w->out);
        write_key(w, &members[0], key);
        rt_buffer_add_byte(w->out, ':');
        write_element(w, &members[1], value, true);
    }
}

static void write_row(Writer *w, RtJsonForm *member, RtElements rest)
{
    bool drops_null = w->options && w->options->ignore_null_fields;
    for (bool first = true; rest.count; member++) {
        RtElement value = rt_take_element(&rest);
        if (drops_null && !value.begin)
            continue;
        write_element(w, member, value, first);
        first = false;
    }
}

static void write_nested(Writer *w, RtJsonForm *form, RtSpan nested)
{
    RtElements rest = rt_elements(nested);
    bool is_array = form->type.kind == WEIR_ARRAY;
    rt_buffer_add_byte(w->out, is_array ? '[' : '{');
    if (is_array)
        for (bool first = true; rest.count; first = false)
            write_element(w, form->members, rt_take_element(&rest), first);
    else if (form->type.kind == WEIR_ROW)
        write_row(w, form->members, rest);
    else
        write_entries(w, form->members, rest);
    rt_buffer_add_byte(w->out, is_array ? ']' : '}');
}

/* ---- Values in columns ---- */

HOT void write_item(Writer *w, RtJsonForm *form, const void *value, bool first)
{
    const weir_text *view = value;
    bool is_text = value && form->type.kind == WEIR_STRING;
    char *at = put_lead(w->out, form, first, is_text ? view->size : 0), *end = NULL;
    if (!at)
        return;
    if (is_text)
        end = put_text(w, at, form, view);
    else if (!value)
        end = mempcpy(at, "null", 4);
    else if (!rt_type_is_view(form->type))
        end = put_scalar(w, at, form, value);
    if (take_in(w->out, at, end))
        return;
    const char *bytes = rt_bytes_to_put(view);
    w->readable = bytes + view->size;
    write_view(w, form, (RtSpan){bytes, w->readable});
}

bool rt_json_write_value(RtBuffer *out, const RtJsonOptions *options, RtJsonForm *form,
                         const void *value)
{
    Writer w = {out, options};
    size_t start = out->size;
    write_item(&w, form, value, true);
    if (w.needs_mending)
        rt_json_mend(out, start);
    return !w.refused;
}

const weir_field *rt_json_write_fields(RtBuffer *out, const RtJsonOptions *options,
                                       RtJsonForm *form, const weir_column *columns, size_t row,
                                       bool first)
{
    Writer w = {out, options};
    size_t start = out->size;
    bool drops_null = options && options->ignore_null_fields;
    for (uint32_t i = 0; i < form->type.member_count; i++) {
        RtJsonForm *member = &form->members[i];
        bool is_null = rt_column_is_null(&columns[i], row);
        if (is_null && drops_null)
            continue;
        const char *value = (const char *)columns[i].values + row * member->width;
        write_item(&w, member, is_null ? NULL : value, first);
        if (w.refused)
            return &form->type.members[i];
        first = false;
    }
    if (w.needs_mending)
        rt_json_mend(out, start);
    return NULL;
}
