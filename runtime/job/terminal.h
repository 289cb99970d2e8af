/* What a job knows of the terminal, and the *sketch*: lines at the foot of it, such as a progress
 * bar, which are redrawn in place and rubbed out before anything else is printed. The cursor stays
 * visible and below all that is drawn, so a process that is killed leaves a sound screen. */
#pragma once

#include "runtime/formats/decoder.h"

#define RT_BOLD "\033[1m"
#define RT_FAINT "\033[2m"
#define RT_PLAIN "\033[m"

typedef struct {
    bool is_terminal;
    bool can_draw; /* it takes escape sequences */
    bool has_colour;
    size_t columns, lines;
} RtTerminal;

/* As it is now; all zeros for a file or a pipe. */
RtTerminal rt_terminal_of(int file);

/* Replaces the sketch, unless the job is in the background. What is too wide is cut off. */
void rt_sketch_draw(int file, RtBytes text);

bool rt_sketch_is_drawn(void);

/* A signal handler may call this. */
void rt_sketch_erase(void);

/* For RtIo. */
void rt_sketch_make_way(int file);
