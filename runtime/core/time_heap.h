/* A binary heap of numbered things, earliest first and then by number. All zeros is empty. */
#pragma once

#include "runtime/core/scratch.h"

typedef struct {
    int64_t time;
    uint32_t number;
} RtTimed;

typedef struct {
    RtScratch entries;
    uint32_t count;
} RtTimeHeap;

/* False if memory ran out. */
bool rt_time_heap_push(RtMemory *memory, RtTimeHeap *heap, RtTimed entry);

/* Neither may be called on an empty heap. */
RtTimed rt_time_heap_pop(RtTimeHeap *heap);

static inline int64_t rt_time_heap_earliest(const RtTimeHeap *heap)
{
    return ((const RtTimed *)heap->entries.bytes)->time;
}
