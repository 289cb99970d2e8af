#include "runtime/core/timers.h"

/* Has no branch: the answer is a coin toss. */
static bool precedes(const RtTimer *a, const RtTimer *b)
{
    return (a->due < b->due) | ((a->due == b->due) & (a->arrival < b->arrival));
}

/* Fills the hole at `at` with `timer`, or with its parents if they come later. */
static void rise(RtTimers *timers, size_t at, RtTimer timer)
{
    RtTimer *heap = timers->heap;
    for (; at && precedes(&timer, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = timer;
    timers->next_due = timers->count ? heap[0].due : INT64_MAX;
}

bool rt_timers_add(RtTimers *timers, RtMemory *memory, RtTimer timer)
{
    if (timers->count == timers->capacity) {
        size_t capacity = timers->capacity * 2 + 64;
        RtTimer *heap = rt_resize(memory, timers->heap, timers->capacity * sizeof *heap,
                                  capacity * sizeof *heap);
        if (!heap)
            return false;
        timers->heap = heap;
        timers->capacity = capacity;
    }
    rise(timers, timers->count++, timer);
    return true;
}

RtTimer rt_timers_pop(RtTimers *timers)
{
    RtTimer *heap = timers->heap;
    RtTimer first = heap[0];
    /* The last timer is nearly always a late one, so the hole goes down to a leaf before it is
     * filled. */
    size_t last = --timers->count;
    size_t hole = 0;
    for (size_t child = 1; child < last; child = 2 * hole + 1) {
        child += precedes(&heap[child + 1], &heap[child]);
        heap[hole] = heap[child];
        hole = child;
    }
    rise(timers, hole, heap[last]);
    return first;
}

bool rt_timers_take(RtTimers *timers, int64_t time, RtTimer *timer)
{
    if (!timers->count || timers->next_due > time)
        return false;
    *timer = rt_timers_pop(timers);
    return true;
}

void rt_timers_free(RtTimers *timers, RtMemory *memory)
{
    rt_free(memory, timers->heap, timers->capacity * sizeof *timers->heap);
    *timers = rt_no_timers();
}
