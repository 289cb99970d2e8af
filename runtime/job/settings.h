/* The settings that bear on how a statement is run, and not on its code. */
#pragma once

#include "runtime/formats/options.h"

/* Times are in milliseconds. */
typedef struct {
    int64_t interval, least_pause; /* between checkpoints; there are none if the first is 0 */
    const char *checkpoint_folder, *savepoint_folder;
    const char *from; /* a savepoint to start from */
    bool may_lose_state;
} RtJobSettings;

/* The settings are the table's options. Of two spellings of one, the later counts. */
bool rt_read_job_settings(const weir_table *given, RtJobSettings *settings,
                          RtOptionProblem *problem);
