#include "runtime/connectors/alarm.h"

#include <sys/timerfd.h>

int rt_alarm_open(RtIo *io)
{
    int alarm = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    if (alarm < 0)
        rt_io_cannot(io, "make", "a timer");
    return alarm;
}

/* A delay of all zeros would turn the timer off. */
void rt_alarm_set(int alarm, int64_t milliseconds)
{
    struct timespec delay = {milliseconds / 1000, milliseconds % 1000 * 1000000 + 1};
    timerfd_settime(alarm, 0, &(struct itimerspec){.it_value = delay}, NULL);
}
