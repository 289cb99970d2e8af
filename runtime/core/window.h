/* What the nodes that close windows share: how far time has come, and the watermark that follows.
 *
 * A row that is not late lies only in open windows. A late one is judged by its own table's
 * watermark, so a stale one here changes no result. */
#pragma once

#include "runtime/core/keyed.h"
#include "runtime/core/timers.h"
#include "runtime/values/window.h"
#include "runtime/values/zone.h"

typedef enum {
    RT_BY_WATERMARK,
    RT_BY_CLOCK,
    RT_BY_SORT, /* watermarks come from a sort of the whole input, and go no further */
} RtWindowClock;

typedef struct RtWindowSpec {
    RtWindow shape;
    RtWindowClock clock;
    const RtZone *zone; /* of the wall clock, if the watermark is an instant */
    int64_t per_second;
    int64_t lag; /* the most by which a result's time precedes its window's end; 0 if none waits */

    uint32_t end_column, end_at; /* for rt_window_node: in a row, and from the start of a key */
} RtWindowSpec;

/* A kind's own struct starts with this. */
typedef struct RtWindowed {
    RtKeyed keyed;
    const RtWindowSpec *spec;
    int64_t closed;         /* every window that ends by then */
    int64_t closed_to_rows; /* the same, for the rows being taken */
    int64_t sent_watermark;
    RtTimers timers;
    size_t emptied_keys; /* since the last sweep */

    RtFault (*close_windows)(struct RtWindowed *windowed); /* emits those up to `closed` */
} RtWindowed;

/* Any keyed operator whose key has a window's end in it. When that closes, so does the key. */
extern const RtNodeKind rt_window_node;

/* Functions for the kinds. After the first, a kind sets `close_windows`. */
weir_status rt_windowed_open(RtNode *node);
weir_status rt_windowed_watermark(RtNode *node, int64_t time);
weir_status rt_windowed_clock(RtNode *node, int64_t now);
weir_status rt_windowed_finish(RtNode *node);
void rt_windowed_close(RtNode *node);
void rt_windowed_declare(RtNode *node, RtNodeState *state);

/* For a kind's own fields. */
#define RT_WINDOWED_SAVED                                                                \
    RT_KEYED_SAVED, RT_SAVED("closed", WEIR_BIGINT, RtWindowed, closed, RT_SAVED_LEAST), \
        RT_SAVED("watermark", WEIR_BIGINT, RtWindowed, sent_watermark, RT_SAVED_LEAST)

/* Sets `closed_to_rows` for the batch that has come, and says whether that is a late row. */
bool rt_windowed_judge(RtWindowed *windowed);

/* The time on the wall clock of that late row. */
int64_t rt_windowed_late_time(const RtWindowed *windowed);

/* Frees the lists of a key that has no open window. A sweep takes the key itself. */
static inline void rt_windowed_empty(RtWindowed *windowed, void *state)
{
    const RtKeyedSpec *spec = windowed->keyed.stage.node.spec->details;
    if (spec->list_count)
        rt_keyed_empty(&windowed->keyed, state);
    windowed->emptied_keys++;
}

/* The nearest time that the functions of values/window.h can take. */
static inline int64_t rt_window_clamp(const RtWindow *shape, int64_t time)
{
    int64_t limit = rt_window_time_limit(shape);
    if (time < -limit)
        return -limit;
    return time > limit ? limit : time;
}
