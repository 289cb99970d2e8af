/* Rows that wait for the end of input, and have left their queue for sorted runs. Merging those
 * gives the order of a stable sort; or with no keys, the order of arrival. */
#pragma once

#include "runtime/core/snapshot/load.h"
#include "runtime/core/snapshot/save.h"
#include "runtime/core/sort.h"
#include "runtime/core/spill/shelf.h"

/* All zeros can be closed. */
typedef struct RtColdRows {
    RtNode *node;
    RtRowQueue *queue;
    const RtSortKey *keys;
    uint32_t key_count;
    bool is_ending; /* the queue is being read, and must stay */

    RtMemory memory;
    RtShelf shelf;
    RtArena arena;
    RtRowRecord row;
    RtStoredRecord stored;
    RtScan owed; /* to a snapshot */
} RtColdRows;

/* Nothing is allocated until rows spill. */
void rt_cold_rows_open(RtColdRows *cold, RtNode *node, RtRowQueue *queue, const RtSortKey *keys,
                       uint32_t key_count);
void rt_cold_rows_close(RtColdRows *cold);

/* These take NULL too. */
static inline bool rt_rows_can_spill(const RtColdRows *cold)
{
    return cold && !cold->is_ending && cold->queue->count;
}

static inline bool rt_rows_have_spilled(const RtColdRows *cold)
{
    return cold && rt_shelf_count(&cold->shelf);
}

static inline uint64_t rt_cold_row_count(const RtColdRows *cold)
{
    return rt_shelf_records(&cold->shelf, rt_shelf_count(&cold->shelf));
}

/* Before so many rows are added to the queue. */
bool rt_cold_rows_make_room(RtColdRows *cold, size_t rows);

/* Empties the queue. */
bool rt_spill_rows(RtColdRows *cold);

/* At the end of input, for a node that needs `room` to work on the queue in memory. Afterwards
 * either all rows have spilled, or none. */
bool rt_cold_rows_end(RtColdRows *cold, size_t room);

/* After that, shows the spilled rows in order, any number of times. */
weir_status rt_cold_rows_show(RtColdRows *cold, weir_status (*take)(RtNode *, const weir_batch *));

/* ---- Snapshots, once rows have spilled ---- */

/* Spills the rest, and owes all, or else those that no snapshot of the chain has; *kept are then
 * the others. */
bool rt_cold_rows_owe(RtColdRows *cold, bool only_changes, bool is_chained, uint64_t *kept);

static inline bool rt_cold_rows_owes(const RtColdRows *cold)
{
    return cold && cold->owed.memory;
}

/* Goes on until `enough` bytes have been looked at. */
void rt_cold_rows_pay(RtColdRows *cold, RtBuffer *out, weir_group_range groups, size_t enough);
