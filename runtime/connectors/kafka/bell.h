/* How librdkafka's threads and the scout wake the job's. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/eventfd.h>

typedef struct {
    int descriptor;   /* an eventfd */
    atomic_bool rung; /* since the job last looked, which spares it a system call */
} RtBell;

static inline void rt_bell_ring(RtBell *bell)
{
    bell->rung = true;
    eventfd_write(bell->descriptor, 1);
}
