#include "runtime/connectors/monitor.h"

#include <search.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/connectors/alarm.h"

enum { SECOND_LOOK_MILLISECONDS = 250 };

typedef struct {
    RtListedFile listed; /* as it last was */
    enum { FOUND, TAKEN, WARNED_OF } stage;
    char path[];
} Known;

bool rt_monitor_open(RtMonitor *monitor, RtIo *io, int64_t interval)
{
    *monitor = (RtMonitor){io, interval, rt_alarm_open(io)};
    return monitor->alarm >= 0;
}

void rt_monitor_close(RtMonitor *monitor)
{
    if (monitor->interval && monitor->alarm >= 0)
        close(monitor->alarm);
    tdestroy(monitor->known, free);
}

void rt_monitor_resume(RtMonitor *monitor)
{
    monitor->has_listed = true;
    rt_alarm_set(monitor->alarm, 0);
}

static Known *find_or_add(RtMonitor *monitor, const RtListedFile *file)
{
    Known **found = (Known **)tfind(file, &monitor->known, rt_compare_paths);
    if (found)
        return *found;
    size_t size = strlen(file->path) + 1;
    Known *known = calloc(1, sizeof *known + size);
    if (!known)
        return NULL;
    known->listed.path = memcpy(known->path, file->path, size);
    if (tsearch(known, &monitor->known, rt_compare_paths))
        return known;
    free(known);
    return NULL;
}

static bool is_ready(void *user, const RtListedFile *file, bool *keeps)
{
    RtMonitor *monitor = user;
    Known *known = find_or_add(monitor, file);
    if (!known)
        return rt_io_no_memory(monitor->io);
    bool has_changed = file->size != known->listed.size || file->time != known->listed.time;
    known->listed = (RtListedFile){known->path, file->size, file->time};
    if (known->stage == FOUND && file->size) {
        *keeps = !has_changed || !monitor->has_listed;
        known->stage = *keeps ? TAKEN : FOUND;
        monitor->wants_second_look |= !*keeps;
    } else if (known->stage == TAKEN && has_changed) {
        known->stage = WARNED_OF;
        monitor->io->warn(file->path, 0,
                          "the file has changed, and is not read again, so rows may be missing or "
                          "cut short; write each file under a hidden name, then give it a new one");
    }
    return true;
}

bool rt_monitor_sift(RtMonitor *monitor, RtFileList *list)
{
    monitor->wants_second_look = false;
    if (!rt_file_list_keep(list, is_ready, monitor))
        return false;
    monitor->has_listed = true;
    monitor->is_second_look = monitor->wants_second_look && !monitor->is_second_look &&
                              monitor->interval > SECOND_LOOK_MILLISECONDS;
    rt_alarm_set(monitor->alarm,
                 monitor->is_second_look ? SECOND_LOOK_MILLISECONDS : monitor->interval);
    return true;
}
