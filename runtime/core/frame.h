/* The numbers that runtime/inline/frame.c is specialised with. Those named `..._at` are offsets.
 *
 * A frame's rows are items in a ring. Each has some of three records, in this order: the arguments
 * of the calls, the keys that a RANGE compares, and totals, which are a set of accumulators. */
#pragma once

#include "runtime/core/tree.h"

/* How the totals of a frame are found. */
typedef enum {
    RT_FRAME_RUNNING, /* no row ever leaves, so one set is enough */
    RT_FRAME_RECOUNT, /* afresh from the items: they are few, or the result is as long as they */
    RT_FRAME_STACKS,  /* older items each have the totals from there on, and newer ones share one */
    RT_FRAME_SEGMENTS, /* a tree over the ring, for items that start to count in the middle */
} RtFrameMethod;

/* Items are numbered as they come, and the numbers may wrap. */
typedef struct {
    uint32_t start, end; /* of the frame */
    uint32_t tail;       /* items from `end` to here are still ahead of it */
    uint32_t current;    /* the next row to be answered */
    uint32_t split;      /* between the stacks */
} RtFrameMarks;

/* Under DISTINCT an item starts with this. Only the first copy of a value in the frame counts. */
typedef struct {
    uint32_t link; /* the number of the next copy; in the tree of values, that of the last */
    bool has_next, counts;
} RtFrameCopy;

typedef struct {
    RtFrameMethod method;
    bool by_range, by_time; /* by_time: its keys start with a timestamp, and have no text */
    bool distinct, spills;  /* spills: the ring may outgrow the state, and become an RtItems */
    int64_t start, end;     /* rows from the current one; in a RANGE, 0 unless unbounded */

    uint32_t item_size, keys_at, totals_at, totals_size;
    uint32_t time_at;  /* in the keys */
    uint32_t capacity; /* of the ring in the state; 0 if a row is added to the totals at once */
    uint32_t marks_at, ring_at, spilled_at, running_at, values_at; /* in the state */
    uint32_t horizon_at;                                           /* in the workspace */

    RtTreeShape values;
    const void *no_totals;                               /* zeros */
    RtFault (*find_copies)(RtKeyed *keyed, void *state); /* of restored items; may be NULL */
} RtFrame;

/* Doubles a ring that is full, and so moves it to `spilled` if it was in the state. */
RtFault rt_ring_grow(RtKeyed *keyed, RtItems *spilled, const char *ring, size_t item_size,
                     uint32_t capacity);

/* A ring, as it is saved. Between batches, every row that has been appended has been answered. */
typedef struct {
    int64_t before;       /* the number of its first item */
    int64_t older, ahead; /* of its items: the first so many, and the last */
    void *state;
} RtSavedRing;

/* The shape of both is an RtFrame. The first lies over a state, and has an RtSavedRing unless that
 * is as good as new. The second lies over that, and has its items. */
extern const RtListKind rt_ring_list, rt_ring_items_list;
