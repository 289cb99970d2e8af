/* What the files that bind windows share. binder.h has what the rest of the binder needs. */
#pragma once

#include "compiler/bind/binder.h"

/* Rows that are about to be given windows. */
typedef struct {
    Plan *rows;
    const Window *window;
    int time_column;   /* on the wall clock */
    IntList partition; /* of a session */
} Timed;

/* Adds to a projection the wall-clock time that `time` stands for, and returns its index. A
 * NULL stops the run, even in batch mode, where Flink would drop the row in silence. */
int project_wall_clock(Binder *b, Plan *project, const Expr *time, const Window *window);

/* The rows, sorted if no watermark or clock would close their windows. */
Plan *plan_in_time(Binder *b, Timed timed);

/* Gives an operator of plan/window.h its window, and its last columns. */
WindowBounds add_window_bounds(Binder *b, Plan *plan, Timed timed);

/* The first `width` columns of the rows, then window_start, window_end and window_time. */
Plan *plan_labelled(Binder *b, Timed timed, int width);

Column part_column(const Window *window, WindowPart part);

/* Adds a part of a window to a projection of rows that have its `bounds`. Only a session needs the
 * start among them. */
int project_window_part(Binder *b, Plan *project, WindowBounds bounds, WindowPart part);
