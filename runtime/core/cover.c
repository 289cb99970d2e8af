#include "runtime/core/cover.h"

/* ---- Covering ---- */

static RtPane *run_at(const RtPaned *paned, RtPanes *panes, uint32_t index)
{
    return rt_pane_at(panes, paned->spec->pane, index);
}

static RtPane *run_starting_by(const RtPaned *paned, RtPanes *panes, uint32_t index, int64_t end)
{
    return index < panes->count && run_at(paned, panes, index)->first <= end
               ? run_at(paned, panes, index)
               : NULL;
}

static void forget_closed(const RtPaned *paned, RtPanes *panes)
{
    while (panes->next < panes->count &&
           run_at(paned, panes, panes->next)->last <= paned->windowed.closed)
        panes->next++;
    if (panes->next == panes->count)
        panes->next = panes->count = 0;
}

/* A later row's first and last windows are both no earlier. So no run lies in the middle of a
 * row's windows, and what is left of those is one run. */
RtFault rt_cover(RtPaned *paned, RtPanes *panes, RtPane *run)
{
    int64_t step = paned->windowed.spec->shape.step;
    forget_closed(paned, panes);
    uint32_t index = rt_panes_search(paned, panes, run->first);
    RtPane *before = run_starting_by(paned, panes, index, run->first);
    RtPane *after = run_starting_by(paned, panes, index + (before != NULL), run->last);
    if (before)
        run->first = before->last + step;
    if (after)
        run->last = after->first - step;
    if (run->first > run->last)
        return RT_OK;
    if (before) {
        before->last = run->last;
    } else if (after) {
        after->first = run->first;
    } else {
        RtPane *own = rt_panes_insert(paned, panes, index - panes->next);
        if (!own)
            return RT_NO_MEMORY;
        *own = *run;
    }
    return RT_OK;
}

static bool is_idle(RtKeyed *keyed, void *state)
{
    forget_closed((RtPaned *)keyed, state);
    return !((RtPanes *)state)->count;
}

/* No result waits for a window to close. */
static RtFault close_windows(RtWindowed *windowed)
{
    (void)windowed;
    return RT_OK;
}

static weir_status adopt_key(RtNode *node, void *state)
{
    const RtPaned *paned = (RtPaned *)node;
    RtPanes *panes = state;
    for (uint32_t i = 0; i < panes->count; i++)
        if (!rt_pane_is_in_range(paned, *run_at(paned, panes, i)) ||
            (i && run_at(paned, panes, i - 1)->last >= run_at(paned, panes, i)->first))
            return WEIR_BAD_DATA;
    return WEIR_OK;
}

static void declare(RtNode *node, RtNodeState *state)
{
    rt_paned_declare(node, state);
    state->adopt_key = adopt_key;
}

static weir_status open_node(RtNode *node)
{
    RtPaned *paned = (RtPaned *)node;
    weir_status status = rt_windowed_open(node);
    paned->spec = node->spec->details;
    paned->windowed.close_windows = close_windows;
    paned->windowed.keyed.is_idle = is_idle;
    paned->windowed.keyed.decays = true;
    return status;
}

const RtNodeKind rt_cover_node = {sizeof(RtPaned),
                                  open_node,
                                  rt_keyed_rows,
                                  rt_windowed_watermark,
                                  rt_windowed_finish,
                                  rt_windowed_close,
                                  .clock = rt_windowed_clock,
                                  .declare = declare};

/* ---- Counting ---- */

static RtCountChange *changes_of(const RtWindowCount *count)
{
    return (RtCountChange *)count->changes.bytes;
}

/* A snapshot may hold any numbers. */
static int64_t wrapping_sum(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

/* The first change that is not before `end`. */
static uint32_t search(const RtWindowCount *count, int64_t end)
{
    uint32_t low = count->head, high = count->tail;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (changes_of(count)[middle].end < end)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Leaves as much room before the changes as after them. */
static bool make_room(RtKeyed *keyed, RtWindowCount *count)
{
    size_t used = count->tail - count->head, wanted = used + used / 4 + 2;
    if (wanted > count->changes.capacity &&
        (wanted > INT32_MAX ||
         rt_items_grow(keyed, &count->changes, sizeof(RtCountChange), wanted)))
        return false;
    uint32_t head = (uint32_t)((count->changes.capacity - used) / 2);
    memmove(changes_of(count) + head, changes_of(count) + count->head,
            used * sizeof(RtCountChange));
    count->head = head;
    count->tail = head + (uint32_t)used;
    return true;
}

/* A new change is nearly always close to one end, so the shorter side makes way for it. */
static RtFault change(RtKeyed *keyed, RtWindowCount *count, int64_t end, int64_t by)
{
    uint32_t index = search(count, end);
    if (index < count->tail && changes_of(count)[index].end == end) {
        changes_of(count)[index].by = wrapping_sum(changes_of(count)[index].by, by);
        return RT_OK;
    }
    size_t earlier = index - count->head, later = count->tail - index;
    if ((!count->head || count->tail == count->changes.capacity) && !make_room(keyed, count))
        return RT_NO_MEMORY;
    RtCountChange *place = changes_of(count) + count->head + earlier;
    if (earlier < later) {
        memmove(place - earlier - 1, place - earlier, earlier * sizeof *place);
        place--;
        count->head--;
    } else {
        memmove(place + 1, place, later * sizeof *place);
        count->tail++;
    }
    *place = (RtCountChange){end, by};
    return RT_OK;
}

RtFault rt_window_count_add(RtWindowed *windowed, RtWindowCount *count, int64_t first, int64_t last)
{
    RtFault fault = change(&windowed->keyed, count, first, 1);
    return fault ? fault : change(&windowed->keyed, count, last + windowed->spec->shape.step, -1);
}

int64_t rt_window_count_read(RtWindowCount *count, int64_t end)
{
    for (; count->head < count->tail && changes_of(count)[count->head].end <= end; count->head++)
        count->count = wrapping_sum(count->count, changes_of(count)[count->head].by);
    return count->count;
}

static void save_changes(RtSaver *out, const RtSavedField *list, RtNode *node, void *container)
{
    (void)node;
    const RtWindowCount *count = container;
    for (uint32_t i = count->head; i < count->tail; i++)
        rt_save_item(out, list, &changes_of(count)[i]);
}

static weir_status load_changes(RtLoader *in, const RtSavedField *list, RtNode *node,
                                void *container)
{
    (void)list;
    RtWindowCount *count = container;
    while (rt_has_item(in)) {
        RtCountChange next = {0};
        rt_load_item(in, &next);
        if (search(count, next.end) < count->tail)
            return rt_refuse_item(in);
        if (change((RtKeyed *)node, count, next.end, next.by))
            return WEIR_NO_MEMORY;
    }
    return WEIR_OK;
}

const RtListKind rt_count_changes_list = {save_changes, load_changes};
