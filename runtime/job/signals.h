/* How a job meets signals. */
#pragma once

#include <signal.h>

/* Makes a closed pipe or a file size limit an error from write, and not the end of the process. */
void rt_signals_prepare(void);

/* Borrows a list, which ends in NULL, of files to remove before a signal ends the process. */
void rt_remove_if_interrupted(const char *const *paths);

/* Holds those signals back, and returns the mask to restore. */
sigset_t rt_defer_interruptions(void);
