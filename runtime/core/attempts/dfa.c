/* A DFA's state as the readings that it stands for. What the measures read is in the slots. What
 * the conditions read is in the history, as far as it can still matter. */
#include "runtime/core/attempts/state.h"

static const char *slot_at(const RtMatchSaving *saving, const RtMatchKey *key, size_t slot)
{
    return (const char *)key + saving->dfa->slots_at + slot * saving->matching->row_size;
}

/* The slots may lag behind the log, so their numbers are moved on here, as their rows would be. */
uint64_t rt_dfa_oldest_start(const RtMatchSaving *saving, const RtMatchKey *key)
{
    const RtDfa *dfa = saving->dfa;
    RtDfaProgress applied = *(const RtDfaProgress *)((const char *)key + dfa->progress_at);
    uint64_t first_logged = key->seen + 1 - key->count, numbers[UINT8_MAX + 1];
    if (applied.row < first_logged)
        applied = (RtDfaProgress){first_logged - 1, 0};
    numbers[0] = 0;
    for (size_t i = 0; i <= dfa->spare_slot + 1; i++)
        numbers[i] = *(const uint64_t *)(slot_at(saving, key, i) + saving->matching->row_number_at);
    while (applied.row++ < key->seen) {
        const RtDfaStep *step = rt_dfa_step(dfa, applied.state,
                                            key->items.bytes + (applied.row - first_logged) *
                                                                   saving->matching->row_size);
        for (size_t i = 0; i < dfa->moved_slots; i++)
            numbers[i] = numbers[(uint8_t)step->moves[i]];
        numbers[step->row_slot] = applied.row;
        applied.state = step->next;
    }
    return numbers[0];
}

/* ---- Values ---- */

static uint32_t state_size(const RtDfa *dfa)
{
    return dfa->expiry + dfa->step_size;
}

static const RtDfaReading *reading_at(const RtMatchSaving *saving, uint32_t index)
{
    size_t size = sizeof(RtDfaReading) + saving->dfa->tag_count * sizeof(int16_t);
    return (const RtDfaReading *)(saving->dfa_readings + index * size);
}

/* Its slot, or its age; or, if it has none, minus the number of rows that its variable lacks. */
static int row_of(const RtMatchSaving *saving, const RtDfaReading *reading, const RtReadingValue *v)
{
    return v->home == RT_IN_SLOT ? reading->slots[v->tag]
                                 : saving->ages[reading->state * saving->age_count + v->tag];
}

static int16_t count_of(const RtReadingValue *v, int row)
{
    return (int16_t)((int)v->full + (row < 0 ? row : 0));
}

/* From the RtMatchKey. It has no flag at 0. Slot 0 of the totals must stay as zeros. */
static RtCellPlace place_in_slots(const RtMatchSaving *saving, const RtMatchKey *key,
                                  const RtDfaReading *reading, const RtReadingValue *v)
{
    const RtDfa *dfa = saving->dfa;
    if (v->home == RT_IN_TOTALS) {
        uint32_t at = dfa->slots_at + dfa->totals_at;
        uint32_t bank = (uint32_t)*(const uint64_t *)((const char *)key + at);
        at += sizeof(uint64_t) +
              (bank * (dfa->totals_slots + 1) + (uint32_t)reading->totals) * dfa->totals_size;
        return (RtCellPlace){at + v->own.at};
    }
    int row = row_of(saving, reading, v);
    uint32_t slot = row < 0 ? dfa->spare_slot + 1 : (uint32_t)row;
    uint32_t at = dfa->slots_at + slot * saving->matching->row_size;
    return (RtCellPlace){at + v->own.at, at + v->own.present_at};
}

static void copy_cell(char *to, RtCellPlace target, const char *from, RtCellPlace source,
                      size_t size)
{
    rt_copy_value(to + target.at, from + source.at, size);
    if (target.present_at)
        to[target.present_at] = from[source.present_at];
}

/* Of a row that is past the ring's end, the conditions can only ask whether it is there. */
static void give_tested(const RtMatchSaving *saving, const RtMatchKey *key, int age,
                        const RtReadingValue *v, char *saved)
{
    uint64_t back = (uint64_t)((int64_t)saving->matching->lookahead + 1 + age - v->step);
    bool is_known = age >= 0 && age != RT_UNKNOWN_AGE;
    if (is_known && v->kept >= 0 && back <= saving->columns[v->kept].ring_length) {
        copy_cell(saved, v->saved, (const char *)key,
                  rt_ring_place(&saving->columns[v->kept], rt_rows_seen(saving, key) - back),
                  v->size);
        return;
    }
    memset(saved + v->saved.at, 0, v->size);
    saved[v->saved.present_at] = (char)is_known;
}

/* The key's next row has the index 0, and it has the history that the script's own PREVs read. */
static void take_tested(const RtMatchSaving *saving, RtMatchKey *key, int age,
                        const RtReadingValue *v, const char *saved)
{
    if (age < 0 || age == RT_UNKNOWN_AGE || v->kept < 0)
        return;
    const RtKeptColumn *column = &saving->columns[v->kept];
    int64_t back = (int64_t)1 + age - v->step;
    if (back > column->depth && back <= column->ring_length)
        copy_cell((char *)key, rt_ring_place(column, (uint64_t)-back), saved, v->saved, v->size);
}

bool rt_dfa_give_reading(const RtMatchSaving *saving, const RtMatchKey *key, uint32_t index,
                         RtSavedReading *reading)
{
    const uint32_t *first = &saving->first_readings[key->state / state_size(saving->dfa)];
    if (first[0] + index == first[1])
        return false;
    const RtDfaReading *own = reading_at(saving, first[0] + index);
    reading->state = (uint16_t)own->state;
    reading->start = own->start;
    reading->has_resume = own->resume >= 0;
    reading->resume = own->resume;
    char *saved = (char *)reading;
    for (const RtReadingValue *v = saving->values; v < saving->values + saving->value_count; v++) {
        if (v->full)
            *(int16_t *)(saved + v->saved.at) = count_of(v, row_of(saving, own, v));
        else if (v->home == RT_IN_HISTORY)
            give_tested(saving, key, row_of(saving, own, v), v, saved);
        else
            copy_cell(saved, v->saved, (const char *)key, place_in_slots(saving, key, own, v),
                      v->size);
    }
    return true;
}

static void take_measured(const RtMatchSaving *saving, RtMatchKey *key, const RtDfaReading *own,
                          const char *saved)
{
    for (const RtReadingValue *v = saving->values; v < saving->values + saving->value_count; v++)
        if (v->home == RT_IN_TOTALS ? own->totals > 0
                                    : v->home == RT_IN_SLOT && !v->full && own->slots[v->tag] >= 0)
            copy_cell((char *)key, place_in_slots(saving, key, own, v), saved, v->saved, v->size);
}

static bool holds_value(const RtMatchSaving *saving, const RtMatchKey *key, const RtDfaReading *own,
                        const RtReadingValue *v, const char *saved)
{
    if (v->full)
        return *(const int16_t *)(saved + v->saved.at) == count_of(v, row_of(saving, own, v));
    RtCellPlace place = place_in_slots(saving, key, own, v);
    const char *held = (const char *)key + place.at, *wanted = saved + v->saved.at;
    if (place.present_at && ((const char *)key)[place.present_at] != saved[v->saved.present_at])
        return false;
    if (!v->is_text)
        return !memcmp(held, wanted, v->size);
    const weir_text *a = (const weir_text *)held, *b = (const weir_text *)wanted;
    return a->size == b->size && !memcmp(weir_text_bytes(a), weir_text_bytes(b), a->size);
}

/* ---- Finding a state ---- */

/* A reading of either side. Its rows have numbers that grow, as an engine's do, or 0 for none. */
typedef struct {
    uint64_t start, resume;
    uint16_t state;
    const void *whole;
    uint64_t lost; /* the latest start that it stands for */
} Outline;

typedef struct {
    Outline items[RT_MOST_DFA_READINGS + 1];
    size_t count;
} Outlines;

static uint64_t number_of(int64_t back)
{
    return back < 0 ? 0 : (uint64_t)(RT_ROWS_BEFORE_READINGS + 1 - back);
}

/* Whether it is sure to end with an earlier reading, or to be skipped by that. The NFA has such
 * readings where the DFA has dropped them, and the reverse. */
static bool is_needless(const Outlines *kept, const Outline *reading)
{
    const char *first = (const char *)kept->items, *end = (const char *)&kept->items[kept->count];
    for (const Outline *earlier = kept->items; earlier < kept->items + kept->count; earlier++)
        if ((earlier->state == reading->state || earlier->state == RT_STATE_FINISHED) &&
            !rt_skip_can_part(first, end, sizeof(Outline), offsetof(Outline, start),
                              offsetof(Outline, resume), earlier->start, reading->start))
            return true;
    return false;
}

/* This is safe only in a state that has lost as much, and so is known to need no replay. */
static bool lose(Outlines *kept, const Outline *reading)
{
    for (Outline *earlier = kept->items; earlier < kept->items + kept->count; earlier++) {
        if (earlier->state == reading->state && reading->state != RT_STATE_FINISHED) {
            earlier->lost = reading->start;
            return true;
        }
    }
    return false;
}

/* One more than any state has stands for too many. */
static void add_outline(const RtMatchSaving *saving, Outlines *kept, Outline outline, bool prunes)
{
    bool is_dropped =
        prunes && ((saving->skips_rows && is_needless(kept, &outline)) || lose(kept, &outline));
    if (!is_dropped && kept->count <= RT_MOST_DFA_READINGS)
        kept->items[kept->count++] = outline;
}

static void outline_state(const RtMatchSaving *saving, uint32_t state, bool prunes, Outlines *out)
{
    out->count = 0;
    for (uint32_t i = saving->first_readings[state]; i < saving->first_readings[state + 1]; i++) {
        const RtDfaReading *own = reading_at(saving, i);
        add_outline(saving, out,
                    (Outline){number_of(own->start), number_of(own->resume), (uint16_t)own->state,
                              own, number_of(own->lost)},
                    prunes);
    }
}

/* Whether the skip of this reading would leave the same attempts on both sides. */
static bool skips_alike(const Outlines *own, const Outlines *saved, size_t index)
{
    uint64_t ours = own->items[index].resume, theirs = saved->items[index].resume;
    if (!ours || !theirs)
        return ours == theirs;
    for (size_t i = 0; i < own->count; i++)
        if ((own->items[i].start < ours) != (saved->items[i].start < theirs) ||
            (own->items[i].lost < ours && saved->items[i].lost >= theirs))
            return false;
    return true;
}

static bool are_alike(const Outlines *own, const Outlines *saved)
{
    bool alike = own->count == saved->count;
    for (size_t i = 0; alike && i < own->count; i++) {
        const Outline *x = &own->items[i], *y = &saved->items[i];
        alike = x->state == y->state && (x->lost || !y->lost) && skips_alike(own, saved, i) &&
                (!i || (x->start == x[-1].start) == (y->start == y[-1].start));
    }
    return alike;
}

/* Readings of the state may share a slot, and so its values may not fit. */
static bool fill_slots(const RtMatchSaving *saving, RtMatchKey *key, const Outlines *own,
                       const Outlines *saved)
{
    const RtReadingValue *end = saving->values + saving->value_count;
    memset((char *)key + saving->dfa->slots_at, 0, saving->dfa->slots_size);
    for (size_t i = 0; i < own->count; i++)
        take_measured(saving, key, own->items[i].whole, saved->items[i].whole);
    for (size_t i = 0; i < own->count; i++)
        for (const RtReadingValue *v = saving->values; v < end; v++)
            if (v->home != RT_IN_HISTORY &&
                !holds_value(saving, key, own->items[i].whole, v, saved->items[i].whole))
                return false;
    for (size_t i = 0; i < own->count; i++)
        for (const RtReadingValue *v = saving->values; v < end; v++)
            if (v->home == RT_IN_HISTORY && !v->full)
                take_tested(saving, key, row_of(saving, own->items[i].whole, v), v,
                            saved->items[i].whole);
    return true;
}

static bool find_state(const RtMatchSaving *saving, RtMatchKey *key, const Outlines *saved,
                       bool prunes)
{
    const uint32_t *first = saving->first_readings;
    for (uint32_t state = 1; state < saving->dfa_state_count; state++) {
        if ((!prunes && first[state + 1] - first[state] != saved->count) ||
            reading_at(saving, first[state])->state != saved->items[0].state)
            continue;
        Outlines own;
        outline_state(saving, state, prunes, &own);
        if (are_alike(&own, saved) && fill_slots(saving, key, &own, saved)) {
            key->state = state * state_size(saving->dfa);
            return true;
        }
    }
    return false;
}

bool rt_dfa_take_readings(const RtMatchSaving *saving, RtMatchKey *key, const char *readings,
                          size_t count, size_t size)
{
    for (int prunes = false; count && prunes <= true; prunes++) {
        Outlines saved;
        saved.count = 0;
        for (size_t i = 0; i < count; i++) {
            const RtSavedReading *r = (const RtSavedReading *)(readings + i * size);
            add_outline(saving, &saved,
                        (Outline){number_of(r->start), r->has_resume ? number_of(r->resume) : 0,
                                  r->state, r},
                        prunes);
        }
        if (find_state(saving, key, &saved, prunes))
            return true;
    }
    return false;
}
