/* Generated structs. All zeros must be a struct's empty state, so a value that may be missing has a
 * flag that says it is there. */
#pragma once

#include "compiler/codegen/blob.h"
#include "compiler/codegen/value.h"

typedef struct {
    uint32_t size, count; /* of each element */
    uint32_t offset;      /* known once the layout is finished */
    bool is_text;
} Field;

typedef LIST(Field *) Layout;

Field *layout_add(Arena *arena, Layout *layout, size_t size);

/* Places the fields from `start` on, widest first. Returns their end, rounded up to 8. */
uint32_t layout_finish(Layout layout, uint32_t start);

/* Adds the offsets of the layout's texts, each moved by `shift`. */
void layout_list_texts(Arena *arena, Layout layout, uint32_t shift, IntList *offsets);

IrValue field_address(Gen *g, const Field *field, IrValue record);
IrValue field_load(Gen *g, const Field *field, IrValue record); /* as an integer */

/* A place for a SQL value, or for an array of them. */
typedef struct {
    SqlType type;
    Field *payload;
    Field *present; /* NULL if the value is always there */
} Cell;

Cell cell_add(Arena *arena, Layout *layout, SqlType type, int count);

/* `index` may be NULL for the first. */
Value cell_load(Gen *g, Cell cell, IrValue record, IrValue index);
void cell_store(Gen *g, Cell cell, IrValue record, IrValue index, Value value);

/* Stores to the first where `condition` holds, without a branch. */
void cell_update(Gen *g, Cell cell, IrValue record, IrValue condition, Value value);
