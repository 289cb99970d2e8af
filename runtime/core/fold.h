/* Folds changes into the table that they leave, in time linear in the changes and in memory for the
 * rows that stand. Those come out in the order in which they went in, with equal rows together. A
 * retraction of a row that is not there is counted, and does nothing else. */
#pragma once

#include "runtime/core/packing.h"

typedef struct {
    RtPacking packing;
    weir_column *columns;
    RtKeys rows; /* a whole row is a key, and its state says how many times it stands */
    size_t live_bytes, dead_bytes;
    size_t next;           /* the slot from which to hand rows out */
    uint64_t copies_given; /* of the row there */
    uint64_t unmatched;
} RtFold;

/* These return false if memory ran out, and the fold can then only be closed. It must not move. */
bool rt_fold_open(RtFold *fold, RtMemory *memory, const weir_field *fields, uint32_t field_count);
bool rt_fold_apply(RtFold *fold, const weir_batch *changes);

/* After the last change: more of the table, which lasts until the next call. Empty at its end. */
weir_batch rt_fold_next(RtFold *fold);

/* Starts at the first row again, after more changes perhaps. */
static inline void rt_fold_rewind(RtFold *fold)
{
    fold->next = fold->copies_given = 0;
}

void rt_fold_close(RtFold *fold);

/* Drops the rows that have gone, and those that spill. False if memory ran out. */
bool rt_fold_sweep(RtFold *fold);

/* Takes in a row that has been put in `rows` with its count. */
void rt_fold_adopt(RtFold *fold, const char *row);

/* The bytes that a row takes, with its count but without long text. */
size_t rt_fold_row_size(const weir_field *fields, uint32_t field_count);
