/* The calls of an Over operator that share a frame: a copy of runtime/inline/frame.c, and the
 * records that it works on.
 *
 *     sliding_admit; sliding_lay_out; keyed_finish_layout; sliding_define; then the rows. */
#pragma once

#include "compiler/codegen/accumulator.h"
#include "compiler/codegen/keyed.h"
#include "compiler/plan/over.h"
#include "runtime/core/frame.h"

typedef struct {
    Layout fields;
    uint32_t size;
} Record;

typedef struct {
    int column;        /* among the operator's own */
    const Expr *call;  /* an EXPR_OVER */
    int value, filter; /* among the frame's arguments, or -1 */
    Accumulator accumulator;
} Member;

typedef struct {
    Keyed *keyed;
    const OverColumn *first; /* it has the frame, as all the members do */
    LIST(Member) members;
    bool looks_ahead; /* so its rows are appended in a pass of their own */

    Blob blob;
    RtFrame *numbers;
    ExprList argument_exprs;
    LIST(Cell) argument_cells, key_cells;
    SortKeyList order; /* of the key cells */
    Record arguments, keys, totals;
    const Field *marks, *ring, *spilled, *running;
    Field *values;

    IrValue append, move_start, move_end, read_totals, first_item, is_empty, is_idle;
} Sliding;

/* Adds a call, unless it needs another frame or another method. A zeroed Sliding takes any. */
bool sliding_admit(Sliding *sliding, Keyed *keyed, int column);

void sliding_lay_out(Sliding *sliding);
void sliding_define(Sliding *sliding);

/* `row` gives the columns of the input. The second puts each member's result in its place. */
void sliding_append(const Sliding *sliding, IrValue state, const Scope *row);
void sliding_answer(const Sliding *sliding, IrValue state, const Scope *row, Value *results);
