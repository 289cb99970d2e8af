/* Which of a large table's keys a snapshot must hold, and their saving while rows go on.
 *
 * When a snapshot begins, each key that has changed since the last becomes *owed*. A cursor then
 * saves those, a few at a time. A key that is touched before the cursor comes is saved aside first,
 * so the snapshot is of one instant. Slots must not move meanwhile. */
#pragma once

#include "runtime/core/snapshot/save.h"
#include "runtime/core/timers.h"

typedef struct RtLedger {
    RtNode *node;
    RtNodeState state;
    weir_group_range groups;
    uint8_t *marks; /* for each slot */
    size_t capacity;
    uint64_t inverse; /* of the size of a state, to divide by */

    RtBuffer gone; /* entries for the stored keys that have been dropped since the last began */
    size_t gone_paid, gone_owed; /* of its bytes */
    size_t cursor, end;
    RtBuffer aside;
    RtTimers places; /* of those entries: each is due at its slot, and has its start and its end */
} RtLedger;

/* Makes all keys owed, and keeps the ledger from now on. False if memory ran out. */
bool rt_ledger_owe_all(RtNode *node, const RtNodeState *state, weir_group_range groups);

/* Only those that have changed or gone. */
bool rt_ledger_owe_changes(RtLedger *ledger);

/* Adds the entries of up to `most` more slots, or until there are `enough` bytes. */
void rt_ledger_pay(RtLedger *ledger, RtBuffer *out, size_t most, size_t enough);

static inline bool rt_ledger_owes(const RtLedger *ledger)
{
    return ledger && (ledger->gone_paid < ledger->gone_owed || ledger->cursor < ledger->end);
}

/* Adds a key's entry unless it is void or is another group's, and says whether it did. */
bool rt_save_key(RtSaver *saver, const RtNodeState *state, weir_group_range groups,
                 const char *key);

/* ---- For a table that has spilled, whose ledger follows the stored entries instead ---- */

/* Keeps a new ledger, by which no key has been stored. False if memory ran out. */
bool rt_ledger_note_all_changed(RtNode *node, const RtNodeState *state);

/* The address is any within a key or its state. */
static inline size_t rt_ledger_slot(const RtLedger *ledger, const char *address)
{
    __extension__ unsigned __int128 offset = (size_t)(address - ledger->state.keys->table.states);
    return (size_t)(offset * ledger->inverse >> 64);
}

void rt_ledger_note_stored(RtLedger *ledger, size_t slot);

/* Forgets a key that leaves, and adds its entry to any `out`, unless the stored one will do. */
void rt_ledger_hand_over(RtLedger *ledger, RtBuffer *out, size_t slot);

/* A key's *warmth* rises by one with each touch, as far as it can. To cool it lowers that by one,
 * and gives what it was. */
enum { RT_WARMTHS = 3 };
void rt_ledger_count_warmths(const RtLedger *ledger, size_t counts[RT_WARMTHS]);
int rt_ledger_cool(RtLedger *ledger, size_t slot);

/* ---- For the table ---- */

bool rt_ledger_make_room(RtLedger *ledger, size_t capacity);
void rt_ledger_move(RtLedger *ledger, size_t from, size_t to);
void rt_ledger_drop(RtLedger *ledger, size_t slot);
void rt_ledger_close(RtKeys *keys);
