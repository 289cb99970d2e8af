/* Sessions, each with either the totals of its rows or the rows themselves. A key's sessions
 * neither overlap nor touch.
 *
 * A session's timer is set once, and put back when it turns out to be early. So sessions close in
 * the order of their ends and then of their first rows, however seldom the watermark comes. */
#include "runtime/core/panes.h"

static RtSession *session_at(const RtPaned *paned, RtPanes *panes, size_t index)
{
    return (RtSession *)rt_pane_at(panes, paned->spec->pane, index);
}

/* ---- Held rows: a list for each session, from the newest arrival back ---- */

static RtSessionRows *rows_in(const RtPaned *paned, void *state)
{
    return (RtSessionRows *)((char *)state + paned->spec->rows_at);
}

static RtSessionRow *row_at(const RtPaned *paned, void *state, size_t number)
{
    return (RtSessionRow *)(rows_in(paned, state)->items.bytes + number * paned->spec->row_size);
}

static uint32_t *newest_of(RtSession *session)
{
    return (uint32_t *)(session + 1);
}

RtFault rt_sessions_hold(RtPaned *paned, void *state, RtPane *session, uint64_t arrival,
                         RtSessionRow **row)
{
    RtSessionRows *rows = rows_in(paned, state);
    uint32_t number = rows->unused;
    if (number) {
        rows->unused = row_at(paned, state, number)->link;
    } else {
        number = rows->used + 1;
        if (number >= rows->items.capacity &&
            (number > INT32_MAX || rt_items_grow(&paned->windowed.keyed, &rows->items,
                                                 paned->spec->row_size, number + 1)))
            return RT_NO_MEMORY;
        rows->used = number;
    }
    uint32_t *newest = newest_of((RtSession *)session);
    *row = row_at(paned, state, number);
    **row = (RtSessionRow){arrival, *newest};
    *newest = number;
    return RT_OK;
}

/* Walks only the rows that have come since the younger session began. */
static void merge_rows(const RtPaned *paned, void *state, uint32_t *link, uint32_t other)
{
    for (; other; link = &row_at(paned, state, *link)->link) {
        if (*link && row_at(paned, state, *link)->arrival > row_at(paned, state, other)->arrival)
            continue;
        uint32_t older = *link;
        *link = other;
        other = older;
    }
}

/* Turns round the list that starts at `number`, and returns its new start. */
static uint32_t reverse_rows(const RtPaned *paned, void *state, uint32_t number)
{
    uint32_t start = 0;
    while (number) {
        RtSessionRow *row = row_at(paned, state, number);
        uint32_t following = row->link;
        row->link = start;
        start = number;
        number = following;
    }
    return start;
}

static RtFault emit_rows(RtPaned *paned, void *state, RtSession *session)
{
    RtKeyed *keyed = &paned->windowed.keyed;
    uint32_t oldest = reverse_rows(paned, state, *newest_of(session));
    RtSessionRows *rows = rows_in(paned, state);
    RtFault fault = RT_OK;
    for (uint32_t number = oldest; !fault && number; number = row_at(paned, state, number)->link) {
        fault = paned->spec->emit(keyed, state, &session->pane, row_at(paned, state, number));
        rt_stage_recycle(&keyed->stage);
    }
    row_at(paned, state, *newest_of(session))->link = rows->unused;
    rows->unused = oldest;
    return fault;
}

/* ---- Rows ---- */

/* Makes one session of the one at `index` and the next. */
static void bridge(RtPaned *paned, RtPanes *panes, uint32_t index)
{
    RtSession *session = session_at(paned, panes, index);
    RtSession *later = session_at(paned, panes, index + 1);
    if (paned->spec->row_size)
        merge_rows(paned, panes, newest_of(session), *newest_of(later));
    else
        paned->spec->merge(&paned->windowed.keyed, &session->pane, &later->pane);
    session->pane.last = later->pane.last;
    session->arrival = later->arrival < session->arrival ? later->arrival : session->arrival;
    size_t size = paned->spec->pane.size;
    memmove(later, (char *)later + size, (--panes->count - index - 1) * size);
}

static bool starts_by(const RtPaned *paned, RtPanes *panes, uint32_t index, int64_t time)
{
    return index < panes->count && session_at(paned, panes, index)->pane.first <= time;
}

RtFault rt_sessions_find(RtPaned *paned, RtPanes *panes, int64_t time, uint64_t arrival,
                         RtPane **found)
{
    int64_t end = time + paned->windowed.spec->shape.size;
    uint32_t index = rt_panes_search(paned, panes, time);
    uint32_t met = starts_by(paned, panes, index, end) + starts_by(paned, panes, index + 1, end);
    if (met && session_at(paned, panes, index + met - 1)->pane.last > end)
        end = session_at(paned, panes, index + met - 1)->pane.last;
    *found = NULL;
    if (end <= paned->windowed.closed_to_rows) {
        paned->dropped_row = true;
        return RT_OK;
    }
    if (met == 2) /* each is at least a gap long, so a row meets no more */
        bridge(paned, panes, index);
    RtSession *session = met ? session_at(paned, panes, index)
                             : (RtSession *)rt_panes_insert(paned, panes, index - panes->next);
    if (!session || (!met && !rt_paned_set_timer(paned, panes, end, arrival)))
        return RT_NO_MEMORY;
    if (!met)
        *session = (RtSession){{time}, arrival};
    session->pane = (RtPane){time < session->pane.first ? time : session->pane.first, end};
    *found = &session->pane;
    return RT_OK;
}

/* ---- Closing ---- */

/* The timer of a session that another has taken in is let go. It is due no later than that one. */
static RtFault fire(RtPaned *paned, RtTimer timer)
{
    RtWindowed *windowed = &paned->windowed;
    RtPanes *panes = rt_keyed_state(&windowed->keyed, timer.slot);
    uint32_t index = rt_panes_search(paned, panes, timer.due);
    RtSession *session = session_at(paned, panes, index);
    if (index == panes->count || session->arrival != timer.arrival)
        return RT_OK;
    if (session->pane.last > timer.due) {
        timer.due = session->pane.last;
        return rt_timers_add(&windowed->timers, windowed->keyed.keys.memory, timer) ? RT_OK
                                                                                    : RT_NO_MEMORY;
    }
    rt_keys_touch(&windowed->keyed.keys, panes);
    RtFault fault = paned->spec->row_size
                        ? emit_rows(paned, panes, session)
                        : paned->spec->emit(&windowed->keyed, panes, &session->pane, NULL);
    rt_stage_recycle(&windowed->keyed.stage);
    if (++panes->next == panes->count)
        rt_windowed_empty(windowed, panes);
    return fault;
}

static RtFault close_windows(RtWindowed *windowed)
{
    RtFault fault = RT_OK;
    for (RtTimer timer; !fault && rt_timers_take(&windowed->timers, windowed->closed, &timer);)
        fault = fire((RtPaned *)windowed, timer);
    return fault;
}

/* ---- Snapshots ---- */

static void save_rows(RtSaver *out, const RtSavedField *list, RtNode *node, void *newest)
{
    const RtPaned *paned = (RtPaned *)node;
    for (uint32_t number = *(uint32_t *)newest; number;) {
        const RtSessionRow *row = row_at(paned, paned->listed, number);
        rt_save_item(out, list, row);
        number = row->link;
    }
}

static weir_status load_rows(RtLoader *in, const RtSavedField *list, RtNode *node, void *newest)
{
    (void)list;
    RtPaned *paned = (RtPaned *)node;
    RtSession *session = (RtSession *)newest - 1;
    uint32_t change_at = paned->spec->change_at;
    for (RtSessionRow *row; rt_has_item(in);) {
        if (rt_sessions_hold(paned, paned->listed, &session->pane, 0, &row))
            return WEIR_NO_MEMORY;
        rt_load_item(in, row);
        if (change_at && ((uint8_t *)row)[change_at] > WEIR_DELETE)
            return rt_refuse_item(in);
    }
    *newest_of(session) = reverse_rows(paned, paned->listed, *newest_of(session));
    return WEIR_OK;
}

const RtListKind rt_session_rows_list = {save_rows, load_rows};

static bool makes_sense(const RtPaned *paned, RtPanes *panes, uint32_t index)
{
    RtSession *session = session_at(paned, panes, index);
    RtPane bounds = session->pane;
    return rt_pane_is_in_range(paned, bounds) &&
           bounds.first <= bounds.last - paned->windowed.spec->shape.size &&
           (!index || session_at(paned, panes, index - 1)->pane.last < bounds.first) &&
           (!paned->spec->row_size || *newest_of(session));
}

static weir_status adopt_key(RtNode *node, void *state)
{
    RtPaned *paned = (RtPaned *)node;
    RtPanes *panes = state;
    for (uint32_t i = 0; i < panes->count; i++) {
        const RtSession *session = session_at(paned, panes, i);
        if (!makes_sense(paned, panes, i))
            return WEIR_BAD_DATA;
        if (!rt_paned_set_timer(paned, panes, session->pane.last, session->arrival))
            return WEIR_NO_MEMORY;
    }
    return WEIR_OK;
}

static int64_t due_of(RtNode *node, void *state)
{
    RtPanes *panes = state;
    return session_at((RtPaned *)node, panes, panes->next)->pane.last;
}

/* ---- The node ---- */

static void declare(RtNode *node, RtNodeState *state)
{
    rt_paned_declare(node, state);
    state->adopt_key = adopt_key;
    state->due_of = due_of;
}

static weir_status open_node(RtNode *node)
{
    ((RtWindowed *)node)->close_windows = close_windows;
    return rt_paned_open(node);
}

const RtNodeKind rt_sessions_node = {sizeof(RtPaned),
                                     open_node,
                                     rt_paned_rows,
                                     rt_windowed_watermark,
                                     rt_windowed_finish,
                                     rt_paned_close,
                                     .clock = rt_windowed_clock,
                                     .declare = declare};
