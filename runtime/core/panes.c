#include "runtime/core/panes.h"

/* ---- Panes ---- */

/* Closes the gaps before `head` and before `next`. */
static void pack(RtPanes *panes, size_t size)
{
    char *bytes = panes->items.bytes;
    uint32_t active = panes->tail - panes->head, waiting = panes->count - panes->next;
    memmove(bytes, bytes + panes->head * size, active * size);
    memmove(bytes + active * size, bytes + panes->next * size, waiting * size);
    *panes =
        (RtPanes){panes->items, 0, panes->split - panes->head, active, active, active + waiting};
}

static bool make_room(RtPaned *paned, RtPanes *panes)
{
    RtPaneShape shape = paned->spec->pane;
    size_t capacity = panes->items.capacity;
    if (panes->count < (capacity ? capacity : 1))
        return true;
    if (capacity)
        pack(panes, shape.size);
    if (panes->count < capacity - capacity / 4)
        return true;
    if (panes->count > INT32_MAX ||
        rt_items_grow(&paned->windowed.keyed, &panes->items, shape.size, panes->count + 1))
        return false;
    if (!capacity)
        memcpy(panes->items.bytes, (char *)panes + shape.sole_at, shape.size);
    return true;
}

RtPane *rt_panes_insert(RtPaned *paned, RtPanes *panes, uint32_t place)
{
    if (!make_room(paned, panes))
        return NULL;
    size_t size = paned->spec->pane.size;
    uint32_t index = panes->next + place;
    char *pane = (char *)rt_pane_at(panes, paned->spec->pane, index);
    if (index < panes->count)
        memmove(pane + size, pane, (panes->count - index) * size);
    panes->count++;
    return memset(pane, 0, size);
}

uint32_t rt_panes_search(const RtPaned *paned, RtPanes *panes, int64_t time)
{
    uint32_t low = panes->next, high = panes->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (rt_pane_at(panes, paned->spec->pane, middle)->last < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool rt_paned_set_timer(RtPaned *paned, const RtPanes *panes, int64_t due, uint64_t arrival)
{
    const RtKeys *keys = &paned->windowed.keyed.keys;
    size_t slot =
        (size_t)((const char *)panes - (const char *)rt_keyed_state(&paned->windowed.keyed, 0)) /
        keys->shape->state_size;
    return rt_timers_add(&paned->windowed.timers, keys->memory, (RtTimer){due, arrival, slot});
}

/* ---- As a saved list ---- */

void rt_panes_save(RtSaver *out, const RtSavedField *list, RtPaned *paned, RtPanes *panes,
                   uint32_t first, uint32_t end)
{
    paned->listed = panes;
    for (uint32_t i = first; i < end; i++)
        rt_save_item(out, list, rt_pane_at(panes, paned->spec->pane, i));
}

static void save_waiting(RtSaver *out, const RtSavedField *list, RtNode *node, void *container)
{
    RtPanes *panes = container;
    rt_panes_save(out, list, (RtPaned *)node, panes, panes->next, panes->count);
}

weir_status rt_panes_load(RtLoader *in, const RtSavedField *list, RtNode *node, void *container)
{
    (void)list;
    RtPaned *paned = (RtPaned *)node;
    RtPanes *panes = paned->listed = container;
    while (rt_has_item(in)) {
        RtPane *pane = rt_panes_insert(paned, panes, panes->count - panes->next);
        if (!pane)
            return WEIR_NO_MEMORY;
        rt_load_item(in, pane);
    }
    return WEIR_OK;
}

const RtListKind rt_panes_list = {save_waiting, rt_panes_load};

bool rt_pane_is_in_range(const RtPaned *paned, RtPane pane)
{
    const RtWindow *shape = &paned->windowed.spec->shape;
    int64_t limit = rt_window_time_limit(shape);
    return -limit <= pane.first && pane.first <= pane.last && pane.last <= limit + shape->size;
}

/* ---- The node ---- */

static bool is_idle(RtKeyed *keyed, void *state)
{
    (void)keyed;
    return !((RtPanes *)state)->count;
}

/* Keys with timers may be spilling, so those that stay set theirs again. */
static bool drop_and_adopt(RtPaned *paned)
{
    RtKeyed *keyed = &paned->windowed.keyed;
    RtNodeState state = rt_state_of(&keyed->stage.node);
    paned->windowed.emptied_keys = paned->active_count = 0;
    rt_timers_free(&paned->windowed.timers, keyed->keys.memory);
    bool done = rt_keyed_drop_idle(keyed);
    for (size_t slot = 0; done && slot < keyed->keys.count; slot++)
        done = !state.adopt_key(&keyed->stage.node, rt_keyed_state(keyed, slot));
    return done;
}

/* An idle key has no timer, and is not active. The others' follow them to their new slots. */
static bool drop_idle(RtKeyed *keyed)
{
    RtPaned *paned = (RtPaned *)keyed;
    if (keyed->keys.cold)
        return drop_and_adopt(paned);
    size_t count = keyed->keys.count;
    uint32_t *slots = rt_resize(keyed->keys.memory, NULL, 0, (count + 1) * sizeof *slots);
    if (!slots)
        return false;
    for (uint32_t slot = 0, kept = 0; slot < count; slot++) {
        slots[slot] = kept;
        kept += !is_idle(keyed, rt_keyed_state(keyed, slot));
    }
    RtTimers *timers = &paned->windowed.timers;
    for (size_t i = 0; i < timers->count; i++)
        timers->heap[i].slot = slots[timers->heap[i].slot];
    uint32_t *active = paned->active.bytes;
    for (size_t i = 0; i < paned->active_count; i++)
        active[i] = slots[active[i]];
    rt_free(keyed->keys.memory, slots, (count + 1) * sizeof *slots);
    paned->windowed.emptied_keys = 0;
    return rt_keyed_drop_idle(keyed);
}

weir_status rt_paned_open(RtNode *node)
{
    RtPaned *paned = (RtPaned *)node;
    weir_status status = rt_windowed_open(node);
    paned->spec = node->spec->details;
    paned->windowed.keyed.is_idle = is_idle;
    paned->windowed.keyed.drop_idle = drop_idle;
    return status;
}

weir_status rt_paned_rows(RtNode *node, const weir_batch *batch)
{
    RtPaned *paned = (RtPaned *)node;
    bool is_late = rt_windowed_judge(&paned->windowed);
    paned->dropped_row = false;
    weir_status status = rt_keyed_rows(node, batch);
    return !status && is_late && paned->dropped_row ? rt_drop_late_row(node) : status;
}

/* The order of results does not depend on slots, so an idle key need not keep its place. */
static bool is_void(RtNode *node, const void *state)
{
    return is_idle((RtKeyed *)node, (void *)state);
}

void rt_paned_declare(RtNode *node, RtNodeState *state)
{
    rt_windowed_declare(node, state);
    state->is_void = is_void;
}

void rt_paned_close(RtNode *node)
{
    rt_scratch_free(node->memory, &((RtPaned *)node)->active);
    rt_windowed_close(node);
}
