/* How a job meets signals. */
#pragma once

/* Makes a closed pipe or a file size limit an error from write, and not the end of the process. */
void rt_signals_prepare(void);

/* Names the file to remove before a signal ends the process, or NULL for none. Borrows the path. */
void rt_remove_if_interrupted(const char *path);
