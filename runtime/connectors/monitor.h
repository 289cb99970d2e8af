/* Picks the new files out of each listing of a table that is watched. */
#pragma once

#include "runtime/connectors/file_list.h"

typedef struct {
    RtIo *io;
    int64_t interval; /* in milliseconds; 0 if the table is not watched, and then all is zeros */
    int alarm;        /* can be read when the next listing is due */
    void *known;      /* a search tree of files */
    bool has_listed, is_second_look, wants_second_look;
} RtMonitor;

/* The monitor must be closed even if this fails. */
bool rt_monitor_open(RtMonitor *monitor, RtIo *io, int64_t interval);
void rt_monitor_close(RtMonitor *monitor);

/* In place of the first listing, which an earlier run made. The next is due at once. */
void rt_monitor_resume(RtMonitor *monitor);

/* Keeps the files that are to be read now, and sets the alarm. A file may still be growing, so
 * after the first listing one is kept only once two in a row agree on it; and never while it is
 * empty. Warns of a file that changes after all. */
bool rt_monitor_sift(RtMonitor *monitor, RtFileList *list);
