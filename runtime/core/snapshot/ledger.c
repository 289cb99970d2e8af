#include "runtime/core/snapshot/ledger.h"

/* A slot that the cursor has still to reach is owed unless it is PAID. So a new ledger is all
 * zeros, and its pages are first touched a few at a time. */
enum {
    CHANGED = 1,
    PAID = 2,
    STORED = 4, /* an entry for it stands in the snapshots so far */
    WARM = 8,
    HOT = 16,
    WARMTH = WARM | HOT,
};

bool rt_save_key(RtSaver *saver, const RtNodeState *state, weir_group_range groups, const char *key)
{
    const RtStateSpec *spec = saver->node->spec->state;
    const char *kept = key + state->keys->shape->words * sizeof(uint64_t);
    if ((state->is_void && state->is_void(saver->node, kept)) ||
        !rt_is_in_groups(groups, state->key, key, spec->key_spread, spec->spread_count))
        return false;
    rt_save_entry(saver, state, key, false);
    return true;
}

static void pay_slot(RtLedger *ledger, RtBuffer *out, size_t slot)
{
    RtSaver saver = {out, ledger->node};
    const char *key = rt_keys_state(ledger->state.keys, slot);
    uint8_t *mark = &ledger->marks[slot];
    bool stands = rt_save_key(&saver, &ledger->state, ledger->groups, key);
    if (!stands && *mark & STORED)
        rt_save_entry(&saver, &ledger->state, key, true);
    *mark = (uint8_t)((*mark & (CHANGED | WARMTH)) | PAID | (stands ? STORED : 0));
}

/* ---- Touching ---- */

__attribute__((noinline)) static void pay_aside(RtLedger *ledger, size_t slot)
{
    size_t start = ledger->aside.size;
    pay_slot(ledger, &ledger->aside, slot);
    if (!rt_timers_add(&ledger->places, ledger->node->memory,
                       (RtTimer){(int64_t)slot, start, ledger->aside.size}))
        ledger->aside.failed = true;
}

void rt_ledger_touch(RtLedger *ledger, void *const *states, size_t count, size_t past)
{
    for (size_t i = 0; i < count; i++) {
        size_t slot = rt_ledger_slot(ledger, (const char *)states[i] - past);
        if (slot >= ledger->cursor && slot < ledger->end && !(ledger->marks[slot] & PAID))
            pay_aside(ledger, slot);
        ledger->marks[slot] |= CHANGED | WARM | (ledger->marks[slot] & WARM) << 1;
    }
}

/* ---- Snapshots ---- */

bool rt_ledger_owe_all(RtNode *node, const RtNodeState *state, weir_group_range groups)
{
    RtKeys *keys = state->keys;
    rt_ledger_close(keys);
    RtLedger *ledger = keys->ledger = rt_allocate_zeroed(node->memory, sizeof *ledger);
    if (!ledger)
        return false;
    *ledger = (RtLedger){node,
                         *state,
                         groups,
                         .inverse = UINT64_MAX / keys->shape->state_size + 1,
                         .gone = {node->memory},
                         .end = keys->count,
                         .aside = {node->memory},
                         .places = rt_no_timers()};
    ledger->capacity = keys->capacity + 1;
    ledger->marks = rt_allocate_zeroed(node->memory, ledger->capacity);
    return ledger->marks;
}

bool rt_ledger_owe_changes(RtLedger *ledger)
{
    uint8_t *marks = ledger->marks;
    size_t count = ledger->state.keys->count;
    for (size_t slot = 0; slot < count; slot++)
        marks[slot] =
            (uint8_t)((marks[slot] & (STORED | WARMTH)) | (~marks[slot] & CHANGED) * PAID);
    ledger->gone_owed = ledger->gone.size;
    ledger->cursor = 0;
    ledger->end = count;
    return !ledger->gone.failed;
}

/* A block holds whole entries. */
static void pay_gone(RtLedger *ledger, RtBuffer *out, size_t enough)
{
    const char *first = ledger->gone.bytes + ledger->gone_paid;
    RtWire rest = {first, ledger->gone.bytes + ledger->gone_owed};
    while (rest.at < rest.end && (size_t)(rest.at - first) < enough)
        rt_wire_take_entry(&rest, &(RtEntry){0});
    rt_buffer_add(out, first, (size_t)(rest.at - first));
    ledger->gone_paid += (size_t)(rest.at - first);
    if (ledger->gone_paid == ledger->gone_owed) {
        rt_buffer_free(&ledger->gone);
        ledger->gone_paid = ledger->gone_owed = 0;
    }
}

void rt_ledger_pay(RtLedger *ledger, RtBuffer *out, size_t most, size_t enough)
{
    if (ledger->gone_owed)
        pay_gone(ledger, out, enough);
    size_t start = ledger->cursor, end = ledger->end - start < most ? ledger->end : start + most;
    for (; ledger->cursor < end && out->size < enough; ledger->cursor++) {
        if (!(ledger->marks[ledger->cursor] & PAID)) {
            pay_slot(ledger, out, ledger->cursor);
        } else if (ledger->places.next_due == (int64_t)ledger->cursor) {
            RtTimer place = rt_timers_pop(&ledger->places);
            if (place.slot > place.arrival)
                rt_buffer_add(out, ledger->aside.bytes + place.arrival, place.slot - place.arrival);
        }
    }
    out->failed |= ledger->aside.failed;
    if (!rt_ledger_owes(ledger)) {
        rt_buffer_free(&ledger->aside);
        rt_timers_free(&ledger->places, ledger->node->memory);
        ledger->aside = (RtBuffer){ledger->node->memory};
        ledger->places = rt_no_timers();
    }
}

/* ---- For a table that has spilled ---- */

bool rt_ledger_note_all_changed(RtNode *node, const RtNodeState *state)
{
    if (!rt_ledger_owe_all(node, state, (weir_group_range){0}))
        return false;
    RtLedger *ledger = state->keys->ledger;
    memset(ledger->marks, CHANGED, ledger->end);
    ledger->end = 0;
    return true;
}

void rt_ledger_note_stored(RtLedger *ledger, size_t slot)
{
    ledger->marks[slot] = STORED;
}

/* A key that is all of its state cannot change. */
void rt_ledger_hand_over(RtLedger *ledger, RtBuffer *out, size_t slot)
{
    uint8_t mark = ledger->marks[slot];
    if (out && (!(mark & STORED) || (mark & CHANGED && ledger->state.kept.count)))
        pay_slot(ledger, out, slot);
    ledger->marks[slot] = 0;
}

static int warmth_of(uint8_t mark)
{
    return !!(mark & WARM) + !!(mark & HOT);
}

void rt_ledger_count_warmths(const RtLedger *ledger, size_t counts[RT_WARMTHS])
{
    for (size_t slot = 0; slot < ledger->state.keys->count; slot++)
        counts[warmth_of(ledger->marks[slot])]++;
}

int rt_ledger_cool(RtLedger *ledger, size_t slot)
{
    uint8_t mark = ledger->marks[slot];
    ledger->marks[slot] = (uint8_t)((mark & ~WARMTH) | (mark & HOT) >> 1);
    return warmth_of(mark);
}

/* ---- For the table ---- */

bool rt_ledger_make_room(RtLedger *ledger, size_t capacity)
{
    if (capacity <= ledger->capacity)
        return true;
    uint8_t *marks = rt_resize(ledger->node->memory, ledger->marks, ledger->capacity, capacity);
    if (!marks)
        return false;
    memset(marks + ledger->capacity, 0, capacity - ledger->capacity);
    ledger->marks = marks;
    ledger->capacity = capacity;
    return true;
}

void rt_ledger_move(RtLedger *ledger, size_t from, size_t to)
{
    ledger->marks[to] = ledger->marks[from];
    ledger->marks[from] = 0;
}

void rt_ledger_drop(RtLedger *ledger, size_t slot)
{
    if (ledger->marks[slot] & STORED)
        rt_save_entry(&(RtSaver){&ledger->gone, ledger->node}, &ledger->state,
                      rt_keys_state(ledger->state.keys, slot), true);
    ledger->marks[slot] = 0;
}

void rt_ledger_close(RtKeys *keys)
{
    RtLedger *ledger = keys->ledger;
    if (!ledger)
        return;
    rt_buffer_free(&ledger->gone);
    rt_buffer_free(&ledger->aside);
    rt_timers_free(&ledger->places, keys->memory);
    if (ledger->marks)
        rt_free(keys->memory, ledger->marks, ledger->capacity);
    rt_free(keys->memory, ledger, sizeof *ledger);
    keys->ledger = NULL;
}
