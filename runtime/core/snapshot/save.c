#include "runtime/core/snapshot/save.h"

#include "runtime/core/routes.h"
#include "runtime/core/stage.h"
#include "runtime/values/type.h"

RtNodeState rt_state_of(RtNode *node)
{
    RtNodeState state = {0};
    if (rt_has_state(node))
        node->spec->kind->declare(node, &state);
    return state;
}

/* ---- Schemas ---- */

static void save_type(RtBuffer *out, const weir_type *type)
{
    rt_wire_put_number(out, type->kind);
    rt_wire_put_number(out, (uint32_t)type->precision);
    rt_wire_put_number(out, type->scale);
    rt_wire_put_number(out, type->nullable);
    rt_wire_put_number(out, type->member_count);
    for (uint32_t i = 0; i < type->member_count; i++) {
        rt_wire_put_string(out, type->members[i].name ? type->members[i].name : "");
        save_type(out, &type->members[i].type);
    }
}

void rt_save_schema(RtBuffer *out, RtSavedRecord record)
{
    rt_wire_put_number(out, record.count);
    for (uint32_t i = 0; i < record.count; i++) {
        const RtSavedField *field = &record.fields[i];
        rt_wire_put_string(out, field->name);
        rt_wire_put_number(out, field->flags & (RT_SAVED_OPTIONAL | RT_SAVED_PRECIOUS));
        rt_wire_put_number(out, field->list != NULL);
        if (field->list)
            rt_save_schema(out, field->item);
        else
            save_type(out, &field->type);
    }
}

/* ---- Values ---- */

static void save_value(RtBuffer *out, const weir_type *type, const void *value)
{
    size_t size = rt_type_size(*type);
    int64_t words[2];
    if (rt_type_is_view(*type)) {
        rt_wire_put_bytes(out, weir_text_bytes(value), ((const weir_text *)value)->size);
    } else if (type->kind == WEIR_FLOAT || type->kind == WEIR_DOUBLE) {
        rt_buffer_add(out, value, size);
    } else if (size == sizeof words) {
        memcpy(words, value, sizeof words);
        rt_wire_put_signed(out, words[0]);
        rt_wire_put_signed(out, words[1]);
    } else {
        rt_wire_put_signed(out, size == 8   ? *(const int64_t *)value
                                : size == 4 ? *(const int32_t *)value
                                : size == 2 ? *(const int16_t *)value
                                            : *(const int8_t *)value);
    }
}

void rt_save_item(RtSaver *out, const RtSavedField *list, const void *item)
{
    rt_wire_put_number(out->out, true);
    rt_save_record(out, list->item, item);
}

void rt_save_record(RtSaver *saver, RtSavedRecord record, const void *bytes)
{
    for (uint32_t i = 0; i < record.count; i++) {
        const RtSavedField *field = &record.fields[i];
        const void *value = rt_saved_value(field, bytes);
        if (field->type.nullable)
            rt_wire_put_number(saver->out, value != NULL);
        if (field->list) {
            field->list->save(saver, field, saver->node, (void *)value);
            rt_wire_put_number(saver->out, false);
        } else if (field->flags & RT_SAVED_FAULT) {
            rt_wire_put_signed(saver->out, *(const RtFault *)value % (1 << RT_FAULT_SITE_SHIFT));
        } else if (value) {
            save_value(saver->out, &field->type, value);
        }
    }
}

/* The size goes in front once it is known, and nearly always takes the one byte left for it. */
static void save_sized(RtSaver *saver, RtSavedRecord record, const void *bytes, size_t plus)
{
    RtBuffer *out = saver->out;
    size_t start = out->size;
    rt_wire_put_number(out, 0);
    rt_save_record(saver, record, bytes);
    size_t end = out->size, size = end - start - 1;
    rt_wire_put_number(out, size + plus);
    if (out->failed)
        return;
    char prefix[RT_VARINT_MAX];
    size_t length = out->size-- - end;
    if (length == 1) {
        out->bytes[start] = out->bytes[end];
        return;
    }
    memcpy(prefix, out->bytes + end, length);
    memmove(out->bytes + start + length, out->bytes + start + 1, size);
    memcpy(out->bytes + start, prefix, length);
}

void rt_save_entry(RtSaver *saver, const RtNodeState *state, const char *key, bool is_gone)
{
    save_sized(saver, state->key, key, 0);
    if (is_gone)
        rt_wire_put_number(saver->out, 0);
    else
        save_sized(saver, state->kept, key + state->keys->shape->words * sizeof(uint64_t), 1);
}

bool rt_is_in_groups(weir_group_range range, RtSavedRecord record, const void *bytes,
                     const uint32_t *spread, uint32_t count)
{
    if (!range.count)
        return true;
    RtGroupHash hash;
    rt_group_hash_begin(&hash);
    for (uint32_t i = 0; i < count; i++) {
        const RtSavedField *field = &record.fields[spread[i]];
        rt_group_hash_add(&hash, field->type, rt_saved_value(field, bytes));
    }
    uint32_t group = rt_group_of(&hash, range.count);
    return group >= range.first && group < range.end;
}

/* ---- Rows ---- */

enum { CELL_SIZE = sizeof(weir_text) + sizeof(uint64_t) }; /* a value, then its flag */

bool rt_row_record_open(RtRowRecord *row, RtArena *arena, const RtNodeSpec *spec)
{
    size_t count = spec->input_count;
    RtSavedField *fields = rt_arena_allocate(arena, (count + 1) * sizeof *fields);
    *row = (RtRowRecord){{fields, spec->input_count},
                         rt_arena_allocate(arena, (count + 1) * CELL_SIZE),
                         count * CELL_SIZE,
                         rt_arena_allocate(arena, (count + 1) * sizeof(weir_column))};
    if (!fields || !row->bytes || !row->columns)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        RtSavedField *field = &fields[i];
        *field = (RtSavedField){spec->state->columns[i], spec->inputs[i].type, i * CELL_SIZE,
                                RT_SAVED_MARKS_NULL, i * CELL_SIZE + (uint32_t)sizeof(weir_text)};
        field->type.nullable = true; /* the other side of a union may be, or a later script's */
        row->columns[i] =
            (weir_column){row->bytes + field->at, (bool *)row->bytes + field->flag_at};
    }
    return true;
}

void rt_row_record_fill(RtRowRecord *row, const weir_batch *batch, size_t index)
{
    for (uint32_t i = 0; i < row->record.count; i++) {
        const RtSavedField *field = &row->record.fields[i];
        row->bytes[field->flag_at] = (char)rt_column_is_null(&batch->columns[i], index);
        memcpy(row->bytes + field->at, rt_column_value(&batch->columns[i], field->type, index),
               rt_type_size(field->type));
    }
}
