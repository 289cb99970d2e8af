/* Calls over windows, and the operator that computes them. */
#pragma once

#include "compiler/plan/operator.h"
#include "runtime/core/over.h"

typedef enum {
    OVER_AGGREGATE,
    OVER_NEIGHBOUR, /* LAG or LEAD: a value and its default; the frame is the one row to read */
    OVER_ROW_NUMBER,
    OVER_RANK,
    OVER_DENSE_RANK,
    OVER_FUNCTION_COUNT,
} OverFunction;

#define UNBOUNDED_PRECEDING INT64_MIN
#define UNBOUNDED_FOLLOWING INT64_MAX

typedef struct {
    int64_t offset;       /* in rows, from the current one; in a RANGE only its sign counts, */
    const Expr *distance; /* and this constant says how far, unless it is 0 or unbounded */
} FrameBound;

typedef struct {
    bool by_range;
    FrameBound start, end;
} Frame;

/* The operands of an EXPR_OVER are its arguments, then its partition keys, then its order keys. */
typedef struct OverCall {
    OverFunction function;
    const char *name;
    Aggregate aggregate;
    bool distinct;
    bool filtered; /* its last argument picks the rows */
    int argument_count, partition_count;
    SortKeyList order; /* each `column` is the number of an operand */
    Frame frame;
} OverCall;

bool frames_equal(const Frame *a, const Frame *b);

/* Both leave the operands to the caller. */
bool over_orders_equal(const OverCall *a, const OverCall *b);
bool over_calls_equal(const OverCall *a, const OverCall *b);

void frame_print(Buffer *out, const Frame *frame);
void over_print(Buffer *out, const Expr *call,
                void (*leaf)(void *context, Buffer *out, const Expr *node), void *context);

/* Whether rows leave the frame as time goes on, so that a quiet key needs no time to live. */
bool frame_empties_itself(const Frame *frame);

TimeRole over_time(const Plan *plan); /* of its first order key */

/* What a row must wait for before it can be answered. */
RtWait frame_wait(const Frame *frame, TimeRole time);
RtWait over_wait(const Plan *plan);

/* Whether time alone frees its keys, and whether a time to live applies to them. */
bool over_forgets_keys(const Plan *plan);
bool over_expires(const Plan *plan);

extern const Operator over_operator;
