#include "compiler/cli/inspect_state.h"

#include <inttypes.h>
#include <stdio.h>

#include "runtime/values/nested.h"

void inspector_say(Inspector *out, const char *format, ...)
{
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    rt_buffer_add_string(&out->text, line);
}

void inspector_name(Inspector *out, const char *name)
{
    rt_add_shown_text(&out->text, name, strlen(name));
}

static void begin_line(Inspector *out, int depth)
{
    rt_buffer_repeat(&out->text, ' ', 2 * (size_t)depth);
}

/* ---- Schemas ---- */

static void show_fields(Inspector *out, RtStoredRecord record)
{
    for (uint32_t i = 0; i < record.count; i++) {
        const RtStoredField *field = &record.fields[i];
        char type[RT_TYPE_SPELLING_MAX];
        inspector_say(out, "%s", i ? ", " : "");
        inspector_name(out, field->name);
        inspector_say(out, "%s", field->is_list ? " [" : " ");
        if (field->is_list)
            show_fields(out, field->item);
        inspector_name(out,
                       field->is_list ? "]" : rt_spell_long_type(&field->type, type, sizeof type));
    }
}

static void show_schema(Inspector *out, const char *label, RtStoredRecord record)
{
    if (!record.count)
        return;
    inspector_say(out, "  %s: ", label);
    show_fields(out, record);
    inspector_say(out, "\n");
}

/* ---- Values ---- */

typedef enum { OF_KEY, OF_STATE, OF_OPERATOR } Owner;

/* An operator's own numbers, such as its watermark, start at the least and end at the greatest. */
static void show_value(RtBuffer *out, RtWire *in, const weir_type *type, Owner owner)
{
    RtValue value = {.i128 = 0};
    bool is_there = rt_load_value(in, type, &value) && !in->is_bad && type->kind != WEIR_NULL;
    bool is_endless = owner == OF_OPERATOR && type->kind == WEIR_BIGINT &&
                      (value.i64 == INT64_MIN || value.i64 == INT64_MAX);
    const char *quote = is_there && owner != OF_KEY && type->kind == WEIR_STRING ? "'" : "";
    rt_buffer_add_string(out, quote);
    if (!is_there)
        rt_buffer_add_string(out, "NULL");
    else if (is_endless)
        rt_buffer_add_string(out, value.i64 < 0 ? "-infinity" : "infinity");
    else
        rt_add_shown_value(out, type, &value);
    rt_buffer_add_string(out, quote);
}

/* Values share a line, and each item of a list has its own. Any line that is begun is ended. */
static void show_record(Inspector *out, RtWire *in, RtStoredRecord record, int depth,
                        const char *bullet)
{
    bool is_in_line = false;
    for (uint32_t i = 0; i < record.count && !in->is_bad; i++) {
        const RtStoredField *field = &record.fields[i];
        bool goes_on = is_in_line && !field->is_list;
        if (is_in_line)
            inspector_say(out, "%s", goes_on ? ", " : "\n");
        if (!goes_on) {
            begin_line(out, depth);
            inspector_say(out, "%-*s", (int)strlen(bullet), i ? "" : bullet);
        }
        inspector_name(out, field->name);
        is_in_line = !field->is_list;
        if (is_in_line) {
            inspector_say(out, " = ");
            show_value(&out->text, in, &field->type, depth == 1 ? OF_OPERATOR : OF_STATE);
            continue;
        }
        bool has_item = rt_wire_take_number(in);
        inspector_say(out, "%s", has_item ? ":\n" : ": none\n");
        for (; has_item; has_item = rt_wire_take_number(in))
            show_record(out, in, field->item, depth + 1 + (*bullet != '\0'), "- ");
    }
    inspector_say(out, "%s", is_in_line ? "\n" : "");
}

/* ---- Keys ---- */

typedef struct {
    Inspector *out;
    const RtStoredOperator *part;
    RtBuffer key, wanted;
    uint64_t count;
} KeyWalk;

/* As --trace takes one: its values, joined by commas. */
static bool spell_key(KeyWalk *walk, RtWire key)
{
    RtStoredRecord record = walk->part->key;
    walk->key.size = 0;
    for (uint32_t i = 0; i < record.count; i++) {
        if (record.fields[i].is_list)
            return false;
        rt_buffer_add_string(&walk->key, i ? "," : "");
        show_value(&walk->key, &key, &record.fields[i].type, OF_KEY);
    }
    rt_buffer_add_byte(&walk->key, '\0');
    return !key.is_bad;
}

/* By all of its values or by the first few, so that one name finds a key in every window. */
static bool is_named(KeyWalk *walk)
{
    FOR_EACH (name, walk->out->flags->keys) {
        RtBuffer *wanted = &walk->wanted;
        wanted->size = 0;
        rt_add_shown_text(wanted, *name, strlen(*name));
        if (wanted->size < walk->key.size &&
            (!wanted->size || !memcmp(walk->key.bytes, wanted->bytes, wanted->size)) &&
            (!walk->key.bytes[wanted->size] ||
             (walk->key.bytes[wanted->size] == ',' && walk->part->key.count > 1)))
            return true;
    }
    return false;
}

static weir_status count_key(void *user, RtWire key, RtWire state)
{
    (void)key, (void)state;
    ((KeyWalk *)user)->count++;
    return WEIR_OK;
}

static weir_status show_key(void *user, RtWire key, RtWire state)
{
    KeyWalk *walk = user;
    Inspector *out = walk->out;
    bool is_among_first = walk->count++ < out->flags->first_keys;
    if (!is_among_first && !out->flags->keys.count)
        return WEIR_STOPPED;
    if (!spell_key(walk, key) || walk->key.failed)
        return walk->key.failed ? WEIR_NO_MEMORY : WEIR_BAD_DATA;
    bool is_found = is_named(walk);
    out->keys_found += is_found;
    if (!is_found && !is_among_first)
        return WEIR_OK;
    inspector_say(out, "%s", walk->part->key.count ? "  Key " : "  Its one key");
    rt_buffer_add_string(&out->text, walk->key.bytes);
    inspector_say(out, "\n");
    show_record(out, &state, walk->part->kept, 2, "");
    return state.is_bad ? WEIR_BAD_DATA : WEIR_OK;
}

/* ---- Operators ---- */

static void show_count(Inspector *out, uint64_t count, const char *noun, const char *after)
{
    inspector_say(out, "%" PRIu64 " %s%s%s", count, noun, count == 1 ? "" : "s", after);
}

static void show_outline(Inspector *out, const RtStoredOperator *part, uint64_t keys)
{
    bool has_keys = keys || part->key.count || part->kept.count;
    bool has_rows = part->row.count || part->rows;
    if (!has_keys && !has_rows && !part->own.count)
        return;
    inspector_say(out, "\n");
    inspector_name(out, part->identity);
    inspector_say(out, "%s%s\n", part->flags & RT_HAS_FINISHED ? " (finished)" : "",
                  part->flags & RT_HOLDS_BACK ? " (kept for a final table)" : "");
    if (!has_keys && !has_rows)
        return;
    begin_line(out, 1);
    if (has_keys)
        show_count(out, keys, "key", ", ");
    if (has_rows)
        show_count(out, part->rows, "waiting row", ", ");
    show_count(out, part->bytes, "byte", "\n");
}

weir_status inspect_operator(Inspector *out, RtStored *stored, uint32_t number)
{
    const RtStoredOperator *part = &stored->operators[number];
    KeyWalk walk = {out, part, {out->text.memory}, {out->text.memory}};
    weir_status status = rt_stored_entries(stored, number, count_key, &walk);
    show_outline(out, part, walk.count);
    RtWire own = part->own_values;
    show_record(out, &own, part->own, 1, "");
    show_schema(out, "Key fields", part->key);
    show_schema(out, "State fields", part->kept);
    show_schema(out, "Row fields", part->row);
    walk.count = 0;
    if (!status)
        status = own.is_bad ? WEIR_BAD_DATA : rt_stored_entries(stored, number, show_key, &walk);
    rt_buffer_free(&walk.key);
    rt_buffer_free(&walk.wanted);
    return status == WEIR_STOPPED ? WEIR_OK : status;
}
