/* How a job meets signals. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* Makes a closed pipe or a file size limit an error from write, and not the end of the process. */
void rt_signals_prepare(void);

/* What a handler does before a signal ends the process. */
typedef struct {
    void (*carry_out)(const void *context);
    const void *context;
} RtLastWill;

/* Borrows it. NULL is none. */
void rt_set_last_will(const RtLastWill *will);

/* Another, for the folder that state spills to. */
void rt_set_scratch_will(const RtLastWill *will);

/* From now on such a signal is only noted, so that the job can stop cleanly first. A second one, or
 * a few seconds' wait, still ends the process. */
void rt_postpone_interruption(void);
bool rt_is_interrupted(void);

/* Lets a job that is saving its state take as long as that needs. A second signal still ends it. */
void rt_wait_without_limit(void);

/* By SIGUSR1. */
bool rt_savepoint_is_requested(void);
void rt_forget_savepoint_request(void);

/* Ends the postponement, and the process if a signal came. */
void rt_obey_interruption(void);

/* Holds those signals back, and returns the mask to restore. */
sigset_t rt_defer_interruptions(void);
