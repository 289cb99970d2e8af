#include "runtime/formats/json/write.h"

#include <math.h>

#include "runtime/formats/encoder.h"
#include "runtime/values/nested.h"
#include "runtime/values/utf8.h"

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

/* ---- Scalars ---- */

static bool needs_quotes(weir_kind kind, const void *value)
{
    if (kind == WEIR_FLOAT)
        return !isfinite(*(const float *)value);
    if (kind == WEIR_DOUBLE)
        return !isfinite(*(const double *)value);
    return kind != WEIR_BOOLEAN && !rt_is_number(kind);
}

/* As in Flink, a fraction has no zeros at its end, and an instant is in UTC. */
static char *put_table_timestamp(char *out, const weir_type *type, const void *value, bool iso_8601)
{
    char *end = out + rt_spell_value(&(weir_type){WEIR_TIMESTAMP, type->precision}, value, out);
    if (iso_8601)
        *(char *)memchr(out, ' ', (size_t)(end - out)) = 'T';
    while (type->precision && end[-1] == '0')
        end--;
    end -= end[-1] == '.';
    *end = 'Z';
    return end + (type->kind == WEIR_TIMESTAMP_LTZ);
}

static inline char *put_scalar(char *out, const RtJsonOptions *options, const weir_type *type,
                               const void *value)
{
    static const char booleans[][8] = {"false", "true"};
    if (type->kind == WEIR_BOOLEAN) {
        memcpy(out, booleans[*(const bool *)value], sizeof *booleans);
        return out + strlen("false") - *(const bool *)value;
    }
    if (!needs_quotes(type->kind, value))
        return out + rt_spell_value(type, value, out);
    *out++ = '"';
    if (options && (type->kind == WEIR_TIMESTAMP_LTZ || type->kind == WEIR_TIMESTAMP))
        out = put_table_timestamp(out, type, value, options->iso_8601);
    else
        out += rt_spell_value(type, value, out);
    *out = '"';
    return out + 1;
}

/* NULL unless the text is all within `bytes`, and is ASCII that needs no escape. */
static inline char *put_short_text(char *out, RtJsonBytes bytes, size_t size)
{
    uint32_t stops = rt_json_markup(bytes) | rt_json_bits(bytes) | 1U << RT_JSON_VECTOR;
    if (size > (size_t)__builtin_ctz(stops))
        return NULL;
    *out = '"';
    memcpy(out + 1, &bytes, sizeof bytes);
    out[1 + size] = '"';
    return out + size + 2;
}

/* ---- Forms ---- */

enum { SHORT_LEAD = 32, LOCAL_COPY = 1024, VALUE_ROOM = RT_SPELLING_MAX + sizeof "\"Z\"" };

/* A value's *lead* is a comma, and the name and colon if it is a ROW's field. */
struct RtJsonForm {
    weir_type type;
    bool is_view;
    uint32_t width;
    uint32_t lead_size;
    const char *lead; /* SHORT_LEAD bytes can be read */
    struct RtJsonForm *members;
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
    *form = (RtJsonForm){*type, rt_type_is_view(*type), (uint32_t)rt_type_size(*type)};
    form->members = rt_arena_allocate(arena, type->member_count * sizeof *form);
    for (uint32_t i = 0; form->members && i < type->member_count; i++)
        if (!prepare(arena, &form->members[i], &type->members[i].type,
                     type->kind == WEIR_ROW ? type->members[i].name : NULL))
            return false;
    return form->members && add_lead(arena, form, name);
}

const RtJsonForm *rt_json_form(RtArena *arena, const weir_type *type)
{
    RtJsonForm *form = rt_arena_allocate(arena, sizeof *form);
    return form && prepare(arena, form, type, NULL) ? form : NULL;
}

/* ---- Parts of any value ---- */

#define HOT static inline __attribute__((always_inline))

/* Leaves room for a scalar or a short text. The comma is left out before the `first`. */
HOT char *put_lead(RtBuffer *out, const RtJsonForm *form, bool first)
{
    char *at = rt_buffer_room(out, form->lead_size + SHORT_LEAD + VALUE_ROOM);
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

static void write_text_or_bytes(RtBuffer *out, weir_kind kind, RtSpan bytes)
{
    if (kind == WEIR_STRING) {
        rt_json_write_string(out, bytes.begin, rt_span_size(bytes));
    } else {
        rt_buffer_add_byte(out, '"');
        rt_add_base64(out, bytes);
        rt_buffer_add_byte(out, '"');
    }
}

/* ---- Nested values, which lie in a copy that can be read a vector past its end ---- */

static bool write_nested(RtBuffer *out, const RtJsonOptions *options, const RtJsonForm *form,
                         RtSpan nested);

HOT bool write_element(RtBuffer *out, const RtJsonOptions *options, const RtJsonForm *form,
                       RtElement element, bool first)
{
    char *at = put_lead(out, form, first), *end = NULL;
    if (!at)
        return true;
    if (!element.begin) {
        end = mempcpy(at, "null", 4);
    } else if (!form->is_view) {
        RtValue value;
        memcpy(&value, element.begin, sizeof value);
        end = put_scalar(at, options, &form->type, &value);
    } else if (form->type.kind == WEIR_STRING) {
        end = put_short_text(at, rt_json_load(element.begin), rt_span_size(element));
    }
    if (take_in(out, at, end))
        return true;
    if (rt_type_is_nested(form->type))
        return write_nested(out, options, form, element);
    write_text_or_bytes(out, form->type.kind, element);
    return true;
}

/* A key that is not a JSON string becomes the string of its JSON. */
static bool write_key(RtBuffer *out, const RtJsonOptions *options, const RtJsonForm *form,
                      RtElement key)
{
    if (!key.begin) {
        const char *literal = options ? options->null_key_literal : "null";
        rt_json_write_string(out, literal, strlen(literal));
        return !options || options->null_key_mode == RT_NULL_KEY_LITERAL;
    }
    size_t start = out->size;
    bool written = write_element(out, options, form, key, true);
    if (out->failed || out->bytes[start] == '"')
        return written;
    RtBuffer json = {.memory = out->memory};
    rt_buffer_add(&json, out->bytes + start, out->size - start);
    out->size = start;
    out->failed = json.failed;
    if (!json.failed)
        rt_json_write_string(out, json.bytes, json.size);
    rt_buffer_free(&json);
    return written;
}

static bool write_nested(RtBuffer *out, const RtJsonOptions *options, const RtJsonForm *form,
                         RtSpan nested)
{
    bool is_row = form->type.kind == WEIR_ROW;
    bool has_keys = rt_type_has_keys(form->type);
    bool drops_null = options && (is_row ? options->ignore_null_fields
                                         : has_keys && options->null_key_mode == RT_NULL_KEY_DROP);
    bool written = true, first = true;
    const RtJsonForm *member = form->members + has_keys;
    rt_buffer_add_byte(out, is_row || has_keys ? '{' : '[');
    for (RtElements rest = rt_elements(nested); rest.count; member += is_row) {
        RtElement head = rt_take_element(&rest);
        RtElement value = has_keys ? rt_take_element(&rest) : head;
        if (drops_null && !head.begin)
            continue;
        if (has_keys) {
            rt_json_separate(out);
            written &= write_key(out, options, form->members, head);
            rt_buffer_add_byte(out, ':');
        }
        written &= write_element(out, options, member, value, first || has_keys);
        first = false;
    }
    rt_buffer_add_byte(out, is_row || has_keys ? '}' : ']');
    return written;
}

static bool write_copy(RtBuffer *out, const RtJsonOptions *options, const RtJsonForm *form,
                       RtSpan nested)
{
    char local[LOCAL_COPY];
    size_t size = rt_span_size(nested), room = size + RT_JSON_VECTOR;
    char *copy = room <= sizeof local ? local : rt_resize(out->memory, NULL, 0, room);
    if (!copy)
        return out->failed = true;
    memset(mempcpy(copy, nested.begin, size), 0, RT_JSON_VECTOR);
    bool written = write_nested(out, options, form, (RtSpan){copy, copy + size});
    if (copy != local)
        rt_free(out->memory, copy, room);
    return written;
}

/* ---- Values in columns ---- */

HOT bool write_item(RtBuffer *out, const RtJsonOptions *options, const RtJsonForm *form,
                    const void *value, bool first)
{
    const weir_text *view = value;
    char *at = put_lead(out, form, first), *end = NULL;
    if (!at)
        return true;
    if (!value)
        end = mempcpy(at, "null", 4);
    else if (!form->is_view)
        end = put_scalar(at, options, &form->type, value);
    else if (form->type.kind == WEIR_STRING && view->size <= WEIR_TEXT_INLINE)
        end =
            put_short_text(at,
                           __builtin_shufflevector(rt_json_load(value), (RtJsonBytes){0}, 4, 5, 6,
                                                   7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19),
                           view->size);
    if (take_in(out, at, end))
        return true;
    if (rt_type_is_nested(form->type))
        return write_copy(out, options, form, rt_span_of(view));
    write_text_or_bytes(out, form->type.kind, rt_span_of(view));
    return true;
}

bool rt_json_write_value(RtBuffer *out, const RtJsonOptions *options, const RtJsonForm *form,
                         const void *value)
{
    return write_item(out, options, form, value, true);
}

const weir_field *rt_json_write_fields(RtBuffer *out, const RtJsonOptions *options,
                                       const RtJsonForm *form, const weir_column *columns,
                                       size_t row, bool first)
{
    bool drops_null = options && options->ignore_null_fields;
    for (uint32_t i = 0; i < form->type.member_count; i++) {
        const RtJsonForm *member = &form->members[i];
        bool is_null = rt_column_is_null(&columns[i], row);
        if (is_null && drops_null)
            continue;
        const char *value = (const char *)columns[i].values + row * member->width;
        if (!write_item(out, options, member, is_null ? NULL : value, first))
            return &form->type.members[i];
        first = false;
    }
    return NULL;
}
