#include "runtime/core/frame.h"

#include "runtime/core/row_queue.h"

/* An item's place is the low bits of its number, so both halves start as copies of the ring. */
RtFault rt_ring_grow(RtKeyed *keyed, RtItems *spilled, const char *ring, size_t item_size,
                     uint32_t capacity)
{
    size_t size = capacity * item_size;
    RtItems grown = {NULL, (size_t)capacity * 2};
    if (capacity == RT_ROW_QUEUE_LIMIT ||
        !rt_resize_aligned(keyed->stage.node.memory, &grown.bytes, 0, 2 * size))
        return RT_NO_MEMORY;
    memcpy(grown.bytes, ring, size);
    memcpy(grown.bytes + size, ring, size);
    rt_items_free(keyed, spilled, item_size);
    keyed->item_bytes += 2 * size;
    *spilled = grown;
    return RT_OK;
}
