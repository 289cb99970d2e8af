/* The Join node: each side keeps its rows by key, and a row that comes meets the other side's.
 *
 * This part owns time, memory and the end of input; runtime/inline/join.c is the work for a row.
 * The node's input columns are the left side's and then the right's, and its port is the side.
 *
 * Where rows expire, two of them pair only if neither had expired by the watermark of the other's
 * own table. So late rows find the same partners however the two inputs take turns. */
#pragma once

#include "runtime/core/timers.h"
#include "runtime/core/tree.h"

enum { RT_LEFT, RT_RIGHT };

typedef enum {
    RT_JOIN_REGULAR,
    RT_JOIN_LOOKUP,   /* a left row meets the right rows that are there, and is not kept */
    RT_JOIN_INTERVAL, /* rows expire as the watermark leaves their band, */
    RT_JOIN_WINDOW,   /* the same, but a row that comes later than that is dropped */
    RT_JOIN_CLOCK,    /* or as the clock does */
} RtJoinKind;

static inline bool rt_join_expires(RtJoinKind kind)
{
    return kind >= RT_JOIN_INTERVAL;
}

/* One side's rows of a key, side by side: in the order of their times under a band, and otherwise
 * as they came. Until the list has memory, its one item follows this struct.
 *
 * Rows for which a list would be slow are *strays*, in a tree: those that are far out of order, and
 * all but the first few of a side that retracts. */
typedef struct {
    RtItems list;
    uint32_t first, count;
} RtJoinRows;

/* The most items that are searched or moved for one row. */
enum { RT_JOIN_REACH = 16 };

/* Those named `..._at` are offsets. */
typedef struct {
    bool is_stored, retracts, has_strays;
    bool shows_matched, shows_unmatched; /* alone, as in a semi join and an outer join */
    int64_t lower, upper; /* the band: a partner's time less a row's. An extreme is no bound */
    int64_t ttl;
    uint32_t time_column;

    uint32_t rows_at, strays_at; /* in the state */
    uint32_t item_size, time_at, floor_at, matches_at, expiry_at;
    RtTreeShape order; /* by time, or by every value if it retracts */
} RtJoinSide;

typedef struct {
    RtJoinKind kind;
    bool has_band, shows_pairs;
    int64_t patience;  /* a row that is later than this has no partner left */
    int64_t lag;       /* of the results' watermark */
    uint32_t timer_at; /* in the state: how far its timer is below INT64_MAX */
    uint32_t turn_at;  /* and its place among the keys that fall due together */
    uint32_t left_width;
    RtJoinSide sides[2];
} RtJoinShape;

typedef struct {
    RtKeyed keyed;
    const RtJoinShape *shape;
    bool stores;        /* the rows being taken may yet be met */
    int64_t floor;      /* their own table's watermark if they are late, or else INT64_MIN */
    int64_t now;        /* rows whose band ends before this have expired */
    size_t passed_over; /* how often a walk has met a settled row, since some were dropped */

    int64_t watermarks[2], sweep_at_time;
    bool finished[2];
    RtTimers timers;
    uint64_t turns; /* a key takes the next when it comes to have a timer */
    weir_column *columns;
} RtJoin;

typedef struct {
    RtKeyedSpec keyed; /* with the left side's loops */
    RtKeyedLoops right_with_nulls, right_without_nulls;
    const RtJoinShape *shape;
    RtFault (*show_unmatched)(RtJoin *join, char *state, const char *row, int side);
} RtJoinSpec;

extern const RtNodeKind rt_join_node;

/* Of an RtJoinRows, whose shape is its RtJoinSide. */
extern const RtListKind rt_join_rows_list;

/* Stores a row that does not simply go at the end of its list. */
RtFault rt_join_store(RtJoin *join, char *state, int side, const char *row);

/* Takes out the row with these values, and copies it to `row`. False if there is none. */
bool rt_join_remove(const RtJoinSide *side, char *state, char *row);

/* A left row of a semi or anti join is *settled* by a match that cannot be taken back. This drops
 * a key's: the first few at once, and the rest when passing over such rows has cost as much. */
void rt_join_drop_settled(RtJoin *join, char *state);

/* Has the key's rows looked at once `due` has passed. */
RtFault rt_join_set_timer(RtJoin *join, char *state, int64_t due);

static inline RtJoinRows *rt_join_rows(const RtJoinSide *side, char *state)
{
    return (RtJoinRows *)(state + side->rows_at);
}

static inline RtTree *rt_join_strays(const RtJoinSide *side, char *state)
{
    return (RtTree *)(state + side->strays_at);
}

static inline char *rt_join_item(const RtJoinSide *side, RtJoinRows *rows, size_t index)
{
    return (rows->list.bytes ? rows->list.bytes : (char *)(rows + 1)) +
           (rows->first + index) * side->item_size;
}

static inline bool rt_join_has_room(const RtJoinRows *rows)
{
    return rows->first + rows->count < (rows->list.bytes ? rows->list.capacity : 1);
}

static inline int64_t rt_join_time(const RtJoinSide *side, const char *row)
{
    return *(const int64_t *)(row + side->time_at);
}

static inline int64_t rt_join_shift(int64_t time, int64_t offset)
{
    int64_t sum;
    if (offset != INT64_MIN && offset != INT64_MAX && !__builtin_add_overflow(time, offset, &sum))
        return sum;
    return offset < 0 ? INT64_MIN : INT64_MAX;
}

static inline int64_t rt_join_band_end(const RtJoinSide *side, const char *row)
{
    return rt_join_shift(rt_join_time(side, row), side->upper);
}

static inline int64_t rt_join_timer(const RtJoinShape *shape, const char *state)
{
    return (int64_t)(INT64_MAX - *(const uint64_t *)(state + shape->timer_at));
}
