/* Where the windows of TUMBLE, HOP, CUMULATE and SESSION lie. Times are ticks on a wall clock, and
 * a window goes by its end. */
#pragma once

#include "runtime/values/civil.h"

typedef enum { RT_TUMBLE, RT_HOP, RT_CUMULATE, RT_SESSION } RtWindowKind;

/* Has no padding. Only a session has no step. */
typedef struct {
    int64_t kind;
    int64_t size;   /* or the gap of a session */
    int64_t step;   /* from one end to the next */
    int64_t offset; /* of a start from 1970; less than the size or the step, and not negative */
    int64_t grain;  /* by which window_time precedes the end */
} RtWindow;

#define RT_LONGEST_WINDOW (INT64_MAX / 8)

/* The functions below take only times that are no further from 1970 than this. */
static inline int64_t rt_window_time_limit(const RtWindow *window)
{
    return INT64_MAX - 2 * (window->size + window->step);
}

/* The last of the times `offset + n * step` that is not after `time`. */
static inline int64_t rt_window_floor(int64_t time, int64_t step, int64_t offset)
{
    return time - rt_floor_modulo(time - offset, step);
}

/* A time lies in the windows that end from the first of these to the second. Where a HOP leaves
 * gaps, there may be none. */
static inline int64_t rt_window_first_end(const RtWindow *window, int64_t time)
{
    return rt_window_floor(time, window->step, (window->offset + window->size) % window->step) +
           window->step;
}

static inline int64_t rt_window_last_end(const RtWindow *window, int64_t time)
{
    int64_t between_starts = window->kind == RT_CUMULATE ? window->size : window->step;
    return rt_window_floor(time, between_starts, window->offset) + window->size;
}
