/* What becomes of time while a live input is quiet. By default it stands still, and the user is
 * told why. An input that is *idle* takes the watermark of those that it meets; one that *follows
 * the clock* moves its own on at the clock's rate. */
#pragma once

#include "runtime/job/inputs.h"

/* All zeros can be closed. */
typedef struct {
    struct RtLull *items; /* one for each input */
    int64_t tends_at, tends_quiet_at, reports_at;
    bool has_moved; /* the last call changed whose turn it may be */
} RtLulls;

bool rt_lulls_open(RtLulls *lulls, RtIo *io, const RtJobInputs *inputs);
void rt_lulls_close(RtLulls *lulls);

/* To be called all the time. Also reports late rows now and then, as the input may never end. */
weir_status rt_lulls_tend(RtLulls *lulls, RtJobInputs *inputs, weir_query *query, bool is_quiet);
