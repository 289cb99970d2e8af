/* Generated structs. All zeros must be a struct's empty state, so a value that may be missing has a
 * flag that says it is there. */
#pragma once

#include "compiler/codegen/blob.h"
#include "compiler/codegen/value.h"

typedef LIST(struct Field *) Layout;

/* A snapshot holds the fields that have names; see runtime/core/snapshot/saved.h. */
typedef struct Field {
    uint32_t size, count; /* of each element */
    uint32_t offset;      /* known once the layout is finished */
    bool is_text;
    bool is_fixed; /* it has had its offset from the start */

    const char *name;
    SqlType type;
    const struct Field *flag; /* that says whether it is there; or NULL */
    uint32_t flags, site;
    struct {
        const char *kind; /* the symbol of an RtListKind, or NULL for a value */
        IrValue shape;
        Layout item;
        uint32_t item_size;
    } list;
} Field;

/* One with no name: working space, or part of a list. */
Field *layout_add(Arena *arena, Layout *layout, size_t size);

/* A value that is never NULL. */
Field *layout_add_value(Arena *arena, Layout *layout, const char *name, SqlType type);
Field *layout_add_count(Arena *arena, Layout *layout, const char *name); /* a BIGINT */

/* The same, for a member of a C struct that the generated fields follow or lie in. */
Field *layout_add_fixed(Arena *arena, Layout *layout, const char *name, SqlType type,
                        size_t offset);

/* Has the container that starts at the field saved as a list. The items' layout need not be
 * finished yet, and `shape` may be set later. */
void field_save_as_list(Field *field, const char *name, const char *kind, IrValue shape,
                        Layout item, uint32_t item_size);

/* The same for a list that takes no room, and whose container is the whole record. */
Field *layout_add_view(Arena *arena, Layout *layout, const char *name, const char *kind,
                       IrValue shape, Layout item);

/* Adds the fields of a finished layout that lies at `offset`, to be saved and no more. */
void layout_add_nested(Arena *arena, Layout *layout, Layout nested, uint32_t offset);

/* To drop any of the fields from this one on is then a loss, unless it is optional. */
void layout_mark_precious(Layout layout, int first);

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

/* With no name it is not saved. */
Cell cell_add(Arena *arena, Layout *layout, const char *name, SqlType type, int count);

/* `index` may be NULL for the first. */
Value cell_load(Gen *g, Cell cell, IrValue record, IrValue index);
void cell_store(Gen *g, Cell cell, IrValue record, IrValue index, Value value);

/* Stores to the first where `condition` holds, without a branch. */
void cell_update(Gen *g, Cell cell, IrValue record, IrValue condition, Value value);
