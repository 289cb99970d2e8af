#include "compiler/codegen/layout.h"

#include "runtime/core/snapshot/saved.h"
#include "runtime/values/type.h"

Field *layout_add(Arena *arena, Layout *layout, size_t size)
{
    Field *field = NEW(arena, Field, .size = (uint32_t)size, .count = 1);
    PUSH(arena, *layout, field);
    return field;
}

Field *layout_add_value(Arena *arena, Layout *layout, const char *name, SqlType type)
{
    Field *field = layout_add(arena, layout, rt_type_size(type));
    field->is_text = rt_type_is_view(type);
    field->name = name;
    field->type = type;
    return field;
}

Field *layout_add_count(Arena *arena, Layout *layout, const char *name)
{
    return layout_add_value(arena, layout, name, (SqlType){WEIR_BIGINT});
}

Field *layout_add_fixed(Arena *arena, Layout *layout, const char *name, SqlType type, size_t offset)
{
    Field *field = layout_add_value(arena, layout, name, type);
    field->offset = (uint32_t)offset;
    field->is_fixed = true;
    return field;
}

void field_save_as_list(Field *field, const char *name, const char *kind, IrValue shape,
                        Layout item, uint32_t item_size)
{
    field->name = name;
    field->list.kind = kind;
    field->list.shape = shape;
    field->list.item = item;
    field->list.item_size = item_size;
}

Field *layout_add_view(Arena *arena, Layout *layout, const char *name, const char *kind,
                       IrValue shape, Layout item)
{
    Field *field = layout_add(arena, layout, 0);
    field->is_fixed = true;
    field_save_as_list(field, name, kind, shape, item, 0);
    return field;
}

void layout_add_nested(Arena *arena, Layout *layout, Layout nested, uint32_t offset)
{
    FOR_EACH (field, nested) {
        if (!(*field)->name)
            continue;
        Field *copy = arena_copy(arena, *field, sizeof **field);
        copy->offset += offset;
        copy->is_fixed = true;
        copy->is_text = false;
        if (copy->flag)
            copy->flag = NEW(arena, Field, .offset = copy->flag->offset + offset);
        PUSH(arena, *layout, copy);
    }
}

void layout_mark_precious(Layout layout, int first)
{
    for (int i = first; i < layout.count; i++)
        if (!(layout.items[i]->flags & RT_SAVED_OPTIONAL))
            layout.items[i]->flags |= RT_SAVED_PRECIOUS;
}

static uint32_t place_fields(Layout layout, uint32_t at, uint32_t size, bool texts)
{
    FOR_EACH (field, layout) {
        if ((*field)->size == size && (*field)->is_text == texts && !(*field)->is_fixed) {
            (*field)->offset = at;
            at += size * (*field)->count;
        }
    }
    return at;
}

uint32_t layout_finish(Layout layout, uint32_t start)
{
    uint32_t end = place_fields(layout, start, sizeof(weir_text), true);
    for (uint32_t size = sizeof(weir_int128); size; size /= 2)
        end = place_fields(layout, end, size, false);
    return (end + 7) & ~7U;
}

void layout_list_texts(Arena *arena, Layout layout, uint32_t shift, IntList *offsets)
{
    FOR_EACH (field, layout)
        for (uint32_t i = 0; (*field)->is_text && i < (*field)->count; i++)
            PUSH(arena, *offsets, (int)(shift + (*field)->offset + i * (*field)->size));
}

IrValue field_address(Gen *g, const Field *field, IrValue record)
{
    return ir_offset(g->ir, record, field->offset);
}

IrValue field_load(Gen *g, const Field *field, IrValue record)
{
    return ir_load(g->ir, ir_int_type(g->ir, (size_t)field->size * 8),
                   field_address(g, field, record));
}

Cell cell_add(Arena *arena, Layout *layout, const char *name, SqlType type, int count)
{
    Cell cell = {type, layout_add_value(arena, layout, name, type)};
    cell.payload->flag = cell.present = layout_add(arena, layout, 1);
    cell.payload->count = cell.present->count = (uint32_t)count;
    return cell;
}

static IrValue element_address(Gen *g, const Field *field, IrValue record, IrValue index)
{
    IrValue first = field_address(g, field, record);
    return index ? ir_element(g->ir, first, index, field->size) : first;
}

Value cell_load(Gen *g, Cell cell, IrValue record, IrValue index)
{
    Ir *ir = g->ir;
    IrValue payload =
        ir_load(ir, value_ir_type(g, cell.type), element_address(g, cell.payload, record, index));
    Value value = value_of(g, payload, cell.type);
    if (cell.present) {
        value.is_null =
            ir_not(ir, ir_load(ir, ir->i1, element_address(g, cell.present, record, index)));
        value.type.nullable = true;
    }
    return value;
}

void cell_store(Gen *g, Cell cell, IrValue record, IrValue index, Value value)
{
    ir_store(g->ir, value.payload, element_address(g, cell.payload, record, index));
    ir_store(g->ir, ir_not(g->ir, value.is_null), element_address(g, cell.present, record, index));
}

void cell_update(Gen *g, Cell cell, IrValue record, IrValue condition, Value value)
{
    cell_store(g, cell, record, NULL,
               value_select(g, condition, value, cell_load(g, cell, record, NULL)));
}
