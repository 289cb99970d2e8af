/* Rows as runs of words, for C code that has no layout generated for it. A packed row is laid out
 * as a key is (core/keys.h), and borrows its long text. */
#pragma once

#include "runtime/core/keys.h"

typedef struct {
    uint32_t column; /* of the table */
    weir_kind kind;
    uint32_t size, offset, null_offset;
} RtPackedColumn;

/* All zeros can be closed. */
typedef struct {
    RtMemory *memory;
    RtPackedColumn *columns;
    uint32_t count, room;
    RtKeyShape shape; /* its state is the row alone, until the owner adds to that */
    uint64_t *row;    /* the last that was packed */
} RtPacking;

/* Packs the `count` fields that `chosen` lists, or else the first `count` but for the unused.
 * False if memory ran out. */
bool rt_packing_open(RtPacking *packing, RtMemory *memory, const weir_field *fields,
                     const uint32_t *chosen, uint32_t count);
void rt_packing_close(RtPacking *packing);

static inline size_t rt_packed_size(const RtPacking *packing)
{
    return packing->shape.words * sizeof(uint64_t);
}

/* Fills and returns packing->row. All NaNs are made one, as rows are compared as bytes. */
const uint64_t *rt_pack(RtPacking *packing, const weir_batch *batch, size_t row);

/* Sets a row of the table's columns. */
void rt_unpack(const RtPacking *packing, const void *packed, const weir_column *columns,
               size_t row);

/* The bytes of a packed row's text. */
size_t rt_packed_text_size(const RtPacking *packing, const void *packed);

/* Makes its long text point at copies in the heap. False if memory ran out. */
bool rt_packed_keep_text(const RtPacking *packing, void *packed, RtArena *heap);

/* Gives each packed column room for `rows` rows, in place of that for `old_rows`, and loses what
 * it held. False if memory ran out, and then none has any. */
bool rt_packing_make_room(const RtPacking *packing, weir_column *columns, size_t old_rows,
                          size_t rows);
