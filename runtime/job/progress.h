/* What a person at a terminal is told of a statement, on standard error: a bar while a long one
 * reads its files, and a line when it is done. */
#pragma once

#include "runtime/job/inputs.h"

/* Times are in milliseconds. */
typedef struct {
    bool has_bar, has_summary;
    bool shows_results; /* standard output is a terminal */
    int64_t started_at, next_tick_at;
    int64_t rows_given; /* less those taken back */
} RtProgress;

void rt_progress_start(RtProgress *progress, bool may_draw_bar);
void rt_progress_count(RtProgress *progress, const weir_batch *results);

/* True a few times a second, if there is a terminal to show anything on. */
bool rt_progress_ticks(RtProgress *progress);

void rt_progress_draw(const RtProgress *progress, const RtJobInputs *inputs, uint64_t rows_read);
void rt_progress_sum_up(const RtProgress *progress, const weir_program *program,
                        uint64_t rows_read);
