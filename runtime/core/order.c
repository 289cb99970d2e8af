/* Rows wait in a queue, in arrival order, and leave it in one of three ways.
 *
 * - While the queue is in time order, a search finds the rows that are due, and they leave in
 * place.
 * - Once it is not, rows gather until there are enough to pay for sorting them all. Those that are
 *   not yet due stay behind, in order again.
 * - A flush that comes before then picks the due rows through a heap. They stay in the queue until
 *   the next sort, where they come first, because no later row can precede one that has left. */
#include "runtime/core/order.h"

#include "runtime/core/query.h"

#include "runtime/core/spill/cold_rows.h"
#include "runtime/core/timers.h"

enum {
    BULK_ROWS = 1 << 14, /* many times the rows that usually stay behind, yet within the cache */
    HEAP_COST = 8,       /* of a row, in rows sorted */
};

typedef struct {
    RtNode node;
    RtOrderSpec spec;
    RtRowQueue queue;
    RtColdRows cold; /* only where all rows wait for the end of input */
    int64_t watermark, sent_watermark;
    bool finished;

    /* Empty while the queue is in time order. */
    bool disordered;
    uint32_t fresh;    /* rows that have come since the disorder began, or since the last flush */
    uint32_t departed; /* rows that have left through the heap */
    RtTimers heap;     /* a timer for each row, whose `arrival` counts from the queue's first */

    RtScratch list; /* of row numbers */
    RtScratch sorting;
} Order;

static weir_status allocated(bool success)
{
    return success ? WEIR_OK : WEIR_NO_MEMORY;
}

static int64_t time_of(const Order *order, uint32_t row)
{
    const RtLane *times = &order->queue.columns[order->spec.keys[0].column].values;
    return ((const int64_t *)times->cells)[rt_row_queue_slot(&order->queue, row)];
}

static bool has_further_keys(const Order *order)
{
    return order->spec.key_count > 1;
}

static bool is_due(const Order *order, int64_t time)
{
    return time < order->watermark || (time == order->watermark && !has_further_keys(order));
}

/* How many of `count` rows in time order are due: those listed, or else the first in the queue.
 * The search gallops, since the answer is often small. */
static inline uint32_t count_due(const Order *order, const uint32_t *rows, uint32_t count)
{
    if (order->finished)
        return count;
    uint32_t due = 0;
    bool growing = true;
    for (uint32_t step = 1; step; step = growing ? step * 2 : step / 2) {
        uint32_t last = due + step - 1;
        if (last < count &&
            is_due(order, time_of(order, rows ? rows[last] : order->queue.first + last)))
            due += step;
        else
            growing = false;
    }
    return due;
}

/* ---- Lists of rows ---- */

static bool reserve_list(Order *order, uint32_t count)
{
    return rt_scratch_reserve(order->node.memory, &order->list, count * sizeof(uint32_t));
}

static bool sort_list(Order *order, uint32_t count)
{
    return rt_sort_rows(&order->queue, order->spec.keys, order->spec.key_count, order->list.bytes,
                        count, &order->sorting);
}

/* Lists the first `count` rows of the queue, sorted. NULL if memory ran out. */
static const uint32_t *list_sorted(Order *order, uint32_t count)
{
    if (!reserve_list(order, count))
        return NULL;
    uint32_t *rows = order->list.bytes, first = order->queue.first;
    for (uint32_t i = 0; i < count; i++)
        rows[i] = first + i;
    return sort_list(order, count) ? rows : NULL;
}

static weir_status send_listed(Order *order, const uint32_t *rows, uint32_t count)
{
    weir_status status = WEIR_OK;
    for (uint32_t sent = 0; sent < count && !status;) {
        weir_batch batch = rt_row_queue_gather(&order->queue, rows + sent, count - sent);
        status = rt_send_rows(&order->node, &batch);
        sent += batch.rows;
        if (!status && order->spec.marks_time && sent < count)
            status = rt_send_watermark(&order->node, time_of(order, rows[sent]));
    }
    return status;
}

static void free_scratch(Order *order)
{
    rt_timers_free(&order->heap, order->node.memory);
    rt_scratch_free(order->node.memory, &order->list);
    rt_scratch_free(order->node.memory, &order->sorting);
}

/* ---- The three ways out ---- */

static bool any_tie(const Order *order, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++)
        if (time_of(order, order->queue.first + i) == time_of(order, order->queue.first + i - 1))
            return true;
    return false;
}

static weir_status send_in_place(Order *order, uint32_t count)
{
    weir_status status = WEIR_OK;
    for (uint32_t sent = 0; sent < count && !status;) {
        weir_batch batch =
            rt_row_queue_slice(&order->queue, order->queue.first + sent, count - sent);
        status = rt_send_rows(&order->node, &batch);
        sent += batch.rows;
    }
    return status;
}

static weir_status release_by_search(Order *order)
{
    uint32_t due = count_due(order, NULL, order->queue.count);
    if (!due)
        return WEIR_OK;
    weir_status status;
    if (has_further_keys(order) && any_tie(order, due)) {
        const uint32_t *rows = list_sorted(order, due);
        status = rows ? send_listed(order, rows, due) : WEIR_NO_MEMORY;
    } else {
        status = send_in_place(order, due);
    }
    return status ? status : allocated(rt_row_queue_drop(&order->queue, due));
}

static weir_status release_by_sort(Order *order)
{
    const uint32_t *rows = list_sorted(order, order->queue.count);
    if (!rows)
        return WEIR_NO_MEMORY;
    rows += order->departed;
    uint32_t held = order->queue.count - order->departed, due = count_due(order, rows, held);
    order->disordered = false;
    order->fresh = order->departed = 0;
    rt_timers_clear(&order->heap);
    weir_status status = send_listed(order, rows, due);
    return status ? status : allocated(rt_row_queue_keep(&order->queue, rows + due, held - due));
}

static weir_status release_by_heap(Order *order)
{
    RtTimers *heap = &order->heap;
    uint32_t first = order->queue.first, due = 0;
    for (uint32_t i = order->departed + (uint32_t)heap->count; i < order->queue.count; i++)
        if (!rt_timers_add(heap, order->node.memory, (RtTimer){time_of(order, first + i), i}))
            return WEIR_NO_MEMORY;
    if (!reserve_list(order, (uint32_t)heap->count))
        return WEIR_NO_MEMORY;
    uint32_t *rows = order->list.bytes;
    while (heap->count && is_due(order, heap->next_due))
        rows[due++] = first + (uint32_t)rt_timers_pop(heap).arrival;
    order->departed += due;
    order->fresh = 0;
    if (has_further_keys(order) && !sort_list(order, due))
        return WEIR_NO_MEMORY;
    weir_status status = send_listed(order, rows, due);
    return !status && order->departed > heap->count ? release_by_sort(order) : status;
}

/* Sends every row that is due, and then the watermark. */
static weir_status release(Order *order)
{
    uint32_t capacity = order->queue.capacity;
    weir_status status;
    if (!order->disordered)
        status = release_by_search(order);
    else if (order->finished || order->fresh >= order->queue.count / HEAP_COST)
        status = release_by_sort(order);
    else
        status = release_by_heap(order);
    if (order->queue.capacity < capacity)
        free_scratch(order);
    if (status || order->sent_watermark == order->watermark)
        return status;
    order->sent_watermark = order->watermark;
    return rt_send_watermark(&order->node, order->watermark);
}

/* Under a low memory limit, fewer rows make a bulk. */
static bool has_gathered(const Order *order, uint32_t rows)
{
    const RtMemory *memory = order->node.memory;
    return order->fresh >= rows ||
           (memory->is_tight && memory->held > rt_working_room(order->node.query));
}

static weir_status release_if_cheap(Order *order)
{
    bool enough = has_gathered(order, BULK_ROWS) && order->fresh >= order->queue.count / 2;
    return !order->disordered || enough ? release(order) : WEIR_OK;
}

/* ---- The node ---- */

static weir_status hold(Order *order, const weir_batch *batch)
{
    if (order->queue.count + batch->rows > RT_ROW_QUEUE_LIMIT)
        return rt_fail(&order->node, WEIR_LIMIT, "more than %d rows are waiting to be sorted",
                       RT_ROW_QUEUE_LIMIT);
    if (order->disordered)
        order->fresh += batch->rows;
    return allocated(rt_row_queue_append(&order->queue, batch));
}

/* Nothing is released here, or it would count as late too. */
static weir_status hold_late_row(Order *order, const weir_batch *batch)
{
    order->disordered = true;
    weir_status status = hold(order, batch);
    RtRowQueue *queue = &order->queue;
    int64_t *times = (int64_t *)queue->columns[order->spec.keys[0].column].values.cells;
    for (uint32_t back = 1; !status && back <= batch->rows; back++)
        times[rt_row_queue_slot(queue, queue->first + queue->count - back)] =
            order->node.query->late.watermark;
    return status ? status : rt_keep_late_row(&order->node);
}

static weir_status order_rows(RtNode *node, const weir_batch *batch)
{
    Order *order = (Order *)node;
    const RtRowQueue *queue = &order->queue;
    if (!batch->rows)
        return WEIR_OK;
    if (!order->spec.by_watermark) {
        order->disordered = true;
        return rt_cold_rows_make_room(&order->cold, batch->rows) ? hold(order, batch)
                                                                 : WEIR_NO_MEMORY;
    }
    const int64_t *times = batch->columns[order->spec.keys[0].column].values;
    if (rt_is_late(node))
        return order->spec.keeps_late_rows ? hold_late_row(order, batch) : rt_drop_late_row(node);
    if (order->spec.is_due_at_once)
        return rt_send_rows(node, batch);
    if (!order->disordered) {
        int64_t last = queue->count ? time_of(order, queue->first + queue->count - 1) : INT64_MIN;
        order->disordered = !rt_never_falls(last, times, batch->rows);
    }
    weir_status status = hold(order, batch);
    /* Rows at the watermark are due, and need not be followed by a new one. */
    bool may_be_due =
        order->disordered ? has_gathered(order, 2 * BULK_ROWS + 1) : is_due(order, times[0]);
    return !status && may_be_due ? release_if_cheap(order) : status;
}

static weir_status order_watermark(RtNode *node, int64_t time)
{
    Order *order = (Order *)node;
    if (!order->spec.by_watermark || time <= order->watermark)
        return WEIR_OK;
    order->watermark = time;
    if (!order->spec.is_due_at_once)
        return release_if_cheap(order);
    order->sent_watermark = time;
    return rt_send_watermark(node, time);
}

static weir_status release_if_put_off(Order *order)
{
    return order->spec.by_watermark && order->disordered ? release(order) : WEIR_OK;
}

static weir_status order_flush(RtNode *node)
{
    return release_if_put_off((Order *)node);
}

static weir_status send_merged(RtNode *node, const weir_batch *batch)
{
    const RtOrderSpec *spec = &((Order *)node)->spec;
    weir_status status =
        spec->marks_time && node->stats.rows_out
            ? rt_send_watermark(node, *(const int64_t *)batch->columns[spec->keys[0].column].values)
            : WEIR_OK;
    return status ? status : rt_send_rows(node, batch);
}

static weir_status order_finish(RtNode *node)
{
    Order *order = (Order *)node;
    if (!order->spec.by_watermark &&
        !rt_cold_rows_end(&order->cold, (size_t)order->queue.count * RT_SORT_BYTES_A_ROW))
        return WEIR_NO_MEMORY;
    weir_status status = release_if_put_off(order);
    order->finished = true;
    if (!status)
        status = rt_rows_have_spilled(&order->cold) ? rt_cold_rows_show(&order->cold, send_merged)
                                                    : release(order);
    rt_shelf_clear(&order->cold.shelf);
    return status ? status : rt_send_finish(node);
}

static weir_status order_open(RtNode *node)
{
    Order *order = (Order *)node;
    order->spec = *(const RtOrderSpec *)node->spec->details;
    order->spec.is_due_at_once &= !node->query->program->routes; /* a stage has many senders */
    order->watermark = order->sent_watermark = INT64_MIN;
    order->heap = rt_no_timers();
    rt_cold_rows_open(&order->cold, node, &order->queue, order->spec.keys, order->spec.key_count);
    return allocated(rt_row_queue_open(&order->queue, node->memory, node->spec->inputs,
                                       node->spec->input_count));
}

static void order_close(RtNode *node)
{
    Order *order = (Order *)node;
    rt_cold_rows_close(&order->cold);
    rt_row_queue_close(&order->queue);
    free_scratch(order);
}

static void order_measure(RtNode *node)
{
    const Order *order = (const Order *)node;
    node->stats.pending = order->queue.count - order->departed + rt_cold_row_count(&order->cold);
}

static weir_status forget_departed(RtNode *node)
{
    Order *order = (Order *)node;
    return order->departed ? release_by_sort(order) : WEIR_OK;
}

static weir_status order_resume(RtNode *node)
{
    Order *order = (Order *)node;
    order->sent_watermark = order->watermark;
    order->fresh = order->queue.count;
    order->disordered = order->queue.count;
    return WEIR_OK;
}

static void order_declare(RtNode *node, RtNodeState *state)
{
    static const RtSavedField own[] = {
        RT_SAVED("watermark", WEIR_BIGINT, Order, watermark, RT_SAVED_LEAST)};
    Order *order = (Order *)node;
    *state = (RtNodeState){RT_SAVED_RECORD(own), .rows = &order->queue, .settle = forget_departed,
                           .resume = order_resume,
                           .cold_rows = order->spec.by_watermark ? NULL : &order->cold};
}

const RtNodeKind rt_order_node = {
    .size = sizeof(Order),
    .open = order_open,
    .rows = order_rows,
    .watermark = order_watermark,
    .flush = order_flush,
    .finish = order_finish,
    .close = order_close,
    .declare = order_declare,
    .measure = order_measure,
};
