#include "runtime/core/time_heap.h"

/* Has no branch: the answer is a coin toss. */
static bool precedes(RtTimed a, RtTimed b)
{
    return (a.time < b.time) | ((a.time == b.time) & (a.number < b.number));
}

static void sift_up(RtTimed *entries, size_t hole, RtTimed entry)
{
    for (; hole && precedes(entry, entries[(hole - 1) / 2]); hole = (hole - 1) / 2)
        entries[hole] = entries[(hole - 1) / 2];
    entries[hole] = entry;
}

bool rt_time_heap_push(RtMemory *memory, RtTimeHeap *heap, RtTimed entry)
{
    if (!rt_scratch_reserve(memory, &heap->entries, ((size_t)heap->count + 1) * sizeof entry))
        return false;
    sift_up(heap->entries.bytes, heap->count++, entry);
    return true;
}

/* The hole sinks to a leaf, where the last entry most likely belongs. */
RtTimed rt_time_heap_pop(RtTimeHeap *heap)
{
    RtTimed *entries = heap->entries.bytes, earliest = entries[0];
    size_t count = --heap->count, hole = 0;
    for (size_t child = 1; child < count; child = 2 * hole + 1) {
        child += precedes(entries[child + 1], entries[child]);
        entries[hole] = entries[child];
        hole = child;
    }
    sift_up(entries, hole, entries[count]);
    return earliest;
}
