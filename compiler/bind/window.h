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

/* ---- window_calls.c ---- */

/* ---- windows.c ---- */

/* Adds to a projection the wall-clock time of the input's `column`, and returns its index. */
int project_wall_clock(Binder *b, Plan *project, int column, const Window *window);

/* The first `width` columns of the rows, then window_start, window_end and window_time. */
Plan *plan_labelled(Binder *b, Timed timed, int width);

/* Adds a part of a window to a projection of rows that have its `bounds`. Only a session needs the
 * start among them. */
int project_window_part(Binder *b, Plan *project, WindowBounds bounds, WindowPart part);
