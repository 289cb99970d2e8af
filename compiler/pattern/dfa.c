/* Subset construction, by running the NFA engine's rules on symbolic readings.
 *
 * What keeps the list finite: a reading in the same NFA state as an earlier one has the same
 * future, and is dropped. If it belonged to a later attempt, that attempt is *lost*, and the
 * earlier reading notes its start. The loss is harmless if that reading dies, or if a skip passes
 * the start. Otherwise the transition replays the key's rows from where matching resumes.
 *
 * Where that still leaves too many states, as under a large count, every later attempt is lost. */
#include "compiler/pattern/dfa.h"

#include "runtime/core/attempts/tables.h"

enum {
    MOST_NFA_EDGES = 50000,
    MOST_TRANSITIONS = 16384,
    MOST_SINGLE_TRANSITIONS = 65536,
    MOST_READINGS = RT_MOST_DFA_READINGS,
    MOST_TAGS = 70,
    MOST_SLOTS = 32,
    MOST_AGES = MOST_READINGS * (MOST_TAGS + 1) + 1,
    INDEX_SIZE = MOST_SINGLE_TRANSITIONS,
};

typedef struct {
    Origin origin; /* only within a transition */
    int state;
    int is_empty;
    int lost; /* the age of the latest start that it stands in for, or NO_ROW */
    TotalsMove totals;
    int tags[MOST_TAGS];
} Reading;

typedef struct {
    Reading items[MOST_READINGS + MAX_PATTERN_VARIABLES];
    int count;
} Readings;

/* A state in full. Its ages are 0, 1, 2... with no gaps. */
typedef struct {
    char *readings; /* each cut off after the tags in use */
    int count;
    int *slots; /* by age; 0 for a row that is only compared with others */
} Closure;

typedef struct {
    Arena *arena;
    const Match *match;
    const Nfa *nfa;
    Dfa *dfa;
    TagList tags; /* the measures', then the builder's own */
    int start_tag, skip_tag;
    bool stored[MOST_TAGS];
    size_t reading_size;
    LIST(Closure) closures;
    int *index; /* of closures, by hash: a state + 1 */
    bool walks, too_large;

    /* The transition being made: */
    Closure from;
    Transition *transition;
    Readings next;
} Builder;

static int start_of(const Builder *b, const Reading *reading)
{
    return reading->tags[b->start_tag];
}

static int later(int age, int other)
{
    return age < 0 || (other >= 0 && other < age) ? other : age;
}

/* The old state's readings have aged by one row. */
static int old_slot(const Builder *b, int age)
{
    if (age <= 0)
        return age ? 0 : CURRENT_ROW;
    return b->from.slots[age - 1];
}

static Reading old_reading(const Builder *b, int index)
{
    Reading reading;
    memcpy(&reading, b->from.readings + (size_t)index * b->reading_size, b->reading_size);
    reading.origin = (Origin){index, RT_NO_VARIABLE};
    tags_age(b->tags, reading.tags);
    reading.lost += reading.lost >= 0;
    return reading;
}

/* ---- Moving readings ---- */

static Reading moved(const Builder *b, Reading reading, const RtEdge *edge)
{
    RtMove move = edge->move;
    reading.is_empty |= reading.state == RT_STATE_START && move.variable == RT_NO_VARIABLE;
    reading.origin.label = (int)rt_label(edge);
    reading.state = move.target;
    if (move.variable != RT_NO_VARIABLE)
        tags_take(b->tags, reading.tags, move.variable);
    if (b->dfa->adding & rt_variable_bit(move.variable))
        reading.totals.variable = (int)move.variable;
    return reading;
}

static void keep(Builder *b, Reading reading)
{
    Readings *next = &b->next;
    for (Reading *earlier = next->items; earlier < next->items + next->count; earlier++) {
        if (earlier->state == reading.state && reading.state != RT_STATE_FINISHED) {
            earlier->lost = later(earlier->lost, reading.lost);
            if (start_of(b, earlier) != start_of(b, &reading))
                earlier->lost = later(earlier->lost, start_of(b, &reading));
            return;
        }
    }
    b->too_large |= next->count == MOST_READINGS;
    if (!b->too_large)
        next->items[next->count++] = reading;
}

/* Under Flink's rule a finished reading replaces the others of its attempt, and takes over their
 * losses. */
static void finish(Builder *b, Reading reading)
{
    Readings *next = &b->next;
    while (!b->nfa->waits_for_preferred && next->count &&
           start_of(b, &next->items[next->count - 1]) == start_of(b, &reading))
        reading.lost = later(reading.lost, next->items[--next->count].lost);
    keep(b, reading);
}

/* Returns true if a preferred reading of its attempt has finished, having passed on its loss. */
static bool absorb(Builder *b, const Reading *reading)
{
    Reading *last = b->next.count ? &b->next.items[b->next.count - 1] : NULL;
    if (!last || last->state != RT_STATE_FINISHED || start_of(b, last) != start_of(b, reading))
        return false;
    last->lost = later(last->lost, reading->lost);
    return true;
}

static void advance(Builder *b, Reading reading, int mask)
{
    if (absorb(b, &reading))
        return;
    const Predicates *predicates = &b->dfa->predicates;
    uint64_t fits = predicates_fits(predicates, reading.state, mask);
    FOR_EACH_EDGE (edge, b->nfa, reading.state)
        if (edge->move.variable != RT_NO_VARIABLE && !(edge->blockers & fits))
            b->transition->consulted |=
                predicates_bit(predicates, reading.state, edge->move.variable);

    const RtEdge *edge = rt_open_edge(nfa_edges(b->nfa, reading.state), fits);
    for (; edge->move.kind == RT_MOVE_TAKE; edge = rt_open_edge(edge + 1, fits))
        keep(b, moved(b, reading, edge));
    if (edge->move.kind >= RT_MOVE_FINISH)
        finish(b, moved(b, reading, edge));
}

/* ---- Settling attempts ---- */

static void replay_from(Builder *b, int age, bool after)
{
    b->dfa->replays = true;
    b->transition->replay_slot = old_slot(b, age);
    b->transition->replay_after = after;
    b->next.count = 0;
}

/* Matching resumes at the row of this age, or `after` it. */
static void discard_before(Builder *b, int age, bool after)
{
    Readings *next = &b->next;
    int oldest_kept = after ? age - 1 : age;
    int lost = NO_ROW;
    int gone = 0;
    while (gone < next->count && start_of(b, &next->items[gone]) > oldest_kept)
        lost = later(lost, next->items[gone++].lost);
    if (lost >= 0 && lost <= oldest_kept) {
        replay_from(b, age, after);
        return;
    }
    next->count -= gone;
    memmove(next->items, next->items + gone, (size_t)next->count * sizeof *next->items);
}

static void emit(Builder *b, const Reading *match)
{
    Emission emission = {match->totals, NEW_ARRAY(b->arena, int, b->dfa->tags.count)};
    for (int i = 0; i < b->dfa->tags.count; i++)
        emission.slots[i] = old_slot(b, match->tags[i]);
    if (b->walks && !b->transition->emissions.count)
        PUSH(b->arena, b->transition->origins, match->origin);
    PUSH(b->arena, b->transition->emissions, emission);
}

static void settle(Builder *b)
{
    while (b->next.count && b->next.items[0].state == RT_STATE_FINISHED) {
        const Reading *match = &b->next.items[0];
        bool after = !skip_names_variable(b->match) || match->is_empty;
        int target = match->is_empty ? start_of(b, match) : match->tags[b->skip_tag];
        if (!after && (target < 0 || target == start_of(b, match))) {
            b->transition->skip_outcome = target < 0 ? RT_SKIP_TO_NO_ROW : RT_SKIP_TO_FIRST_ROW;
            b->next.count = 0;
            return;
        }
        emit(b, match);
        discard_before(b, target, after);
    }
}

static void read_row(Builder *b, int mask)
{
    for (int i = 0; i < b->from.count; i++)
        advance(b, old_reading(b, i), mask);
    if (b->dfa->is_single && b->from.count) {
        for (int i = 0; i < b->next.count; i++)
            b->next.items[i].lost = 0;
        Reading oldest = old_reading(b, 0);
        if (!b->next.count)
            replay_from(b, start_of(b, &oldest), true);
        return;
    }
    Reading fresh = {{-1, RT_NO_VARIABLE}, RT_STATE_START, .lost = NO_ROW, {0, RT_NO_VARIABLE}};
    tags_clear(b->tags, fresh.tags);
    fresh.tags[b->start_tag] = 0;
    advance(b, fresh, mask);
}

static bool is_match(const Builder *b, int state)
{
    return state == RT_STATE_FINISHED || b->nfa->states.items[state].accepts_at_end;
}

/* The oldest attempt is left as one reading: its best match, or else its most preferred. */
static void expire_oldest(Builder *b)
{
    Reading best = old_reading(b, 0);
    int lost = NO_ROW;
    b->next.count = 1;
    for (int i = 0; i < b->from.count; i++) {
        Reading reading = old_reading(b, i);
        if (start_of(b, &reading) != start_of(b, &best)) {
            b->next.items[b->next.count++] = reading;
            continue;
        }
        lost = later(lost, reading.lost);
        if (!is_match(b, best.state) && is_match(b, reading.state))
            best = reading;
    }
    best.lost = lost;
    best.state = is_match(b, best.state) ? RT_STATE_FINISHED : best.state;
    b->next.items[0] = best;
    if (best.state == RT_STATE_FINISHED)
        return;
    b->transition->times_out = b->match->rows == RT_ONE_ROW_OR_TIMEOUT;
    if (b->transition->times_out)
        emit(b, &best);
    discard_before(b, start_of(b, &best), true);
}

/* ---- Naming the new state ---- */

/* Renumbers the ages without gaps, and gives the stored rows their slots, by new age. */
static void place_rows(Builder *b, int slots[MOST_AGES])
{
    enum { UNUSED, COMPARED, STORED };
    char uses[MOST_AGES] = {UNUSED};
    int oldest = -1;
    for (Reading *r = b->next.items; r < b->next.items + b->next.count; r++) {
        if (r->lost >= 0 && !uses[r->lost])
            uses[r->lost] = COMPARED;
        for (int i = 0; i < b->tags.count; i++)
            if (r->tags[i] >= 0 && uses[r->tags[i]] != STORED)
                uses[r->tags[i]] = b->stored[i] ? STORED : COMPARED;
        oldest = start_of(b, r) > oldest ? start_of(b, r) : oldest;
    }

    int ranks[MOST_AGES];
    for (int age = 0, rank = 0; age <= oldest; age++) {
        ranks[age] = rank;
        rank += uses[age] != UNUSED;
    }
    for (int age = oldest; age >= 0; age--) {
        if (uses[age] == STORED)
            PUSH(b->arena, b->transition->row_sources, old_slot(b, age));
        if (uses[age])
            slots[ranks[age]] = uses[age] == STORED ? b->transition->row_sources.count : 0;
    }
    for (Reading *r = b->next.items; r < b->next.items + b->next.count; r++) {
        r->lost = r->lost >= 0 ? ranks[r->lost] : r->lost;
        for (int i = 0; i < b->tags.count; i++)
            r->tags[i] = r->tags[i] >= 0 ? ranks[r->tags[i]] : r->tags[i];
    }
}

static int totals_slot(Builder *b, TotalsMove move)
{
    if (!move.source && move.variable == RT_NO_VARIABLE)
        return 0;
    FOR_EACH (known, b->transition->totals)
        if (known->source == move.source && known->variable == move.variable)
            return (int)(known - b->transition->totals.items) + 1;
    PUSH(b->arena, b->transition->totals, move);
    return b->transition->totals.count;
}

/* As a snapshot counts rows: back from the next. */
static int rows_back_to_resume(const Builder *b, const Reading *reading)
{
    int target = reading->tags[b->skip_tag];
    if (b->match->skip == SKIP_TO_NEXT_ROW)
        return NO_ROW;
    if (reading->is_empty)
        return start_of(b, reading);
    if (skip_names_variable(b->match))
        return target < 0 ? NO_ROW : target + 1;
    return reading->state == RT_STATE_FINISHED ? target : NO_ROW;
}

static void add_outline(const Builder *b, const Reading *reading, const int *slots, IntList *out)
{
    PUSH(b->arena, *out, reading->state);
    PUSH(b->arena, *out, start_of(b, reading) + 1);
    PUSH(b->arena, *out, reading->totals.source);
    PUSH(b->arena, *out, rows_back_to_resume(b, reading));
    PUSH(b->arena, *out, reading->lost < 0 ? NO_ROW : reading->lost + 1);
    for (int i = 0; i < b->dfa->tags.count; i++)
        PUSH(b->arena, *out, reading->tags[i] < 0 ? reading->tags[i] : slots[reading->tags[i]] - 1);
}

static void add_state(Builder *b, const char *packed, const int *slots)
{
    int count = b->next.count;
    bool shows_expiry =
        b->match->rows == RT_ONE_ROW_OR_TIMEOUT || b->match->rows == RT_ALL_ROWS_AND_UNMATCHED;
    DfaState state = {.urgent = count && (shows_expiry || b->dfa->is_single)};
    for (const Reading *r = b->next.items; r < b->next.items + count; r++) {
        PUSH(b->arena, state.readings, r->state);
        if (!b->dfa->logs && !b->dfa->replays)
            add_outline(b, r, slots, &state.outline);
        state.attempts += r == b->next.items || start_of(b, r) != start_of(b, r - 1);
        state.urgent |= is_match(b, r->state);
    }
    size_t ages = count ? (size_t)start_of(b, b->next.items) + 1 : 0;
    b->dfa->can_be_urgent |= state.urgent;
    PUSH(b->arena, b->dfa->states, state);
    PUSH(b->arena, b->closures,
         {arena_copy(b->arena, packed, (size_t)count * b->reading_size), count,
          arena_copy(b->arena, slots, ages * sizeof *slots)});
    b->too_large |= b->closures.count * (b->dfa->predicates.masks.count + 1) >
                    (b->dfa->is_single ? MOST_SINGLE_TRANSITIONS : MOST_TRANSITIONS);
}

static void note_origins(Builder *b)
{
    if (!b->transition->origins.count)
        PUSH(b->arena, b->transition->origins, {0});
    for (const Reading *r = b->next.items; r < b->next.items + b->next.count; r++)
        if (start_of(b, r) == start_of(b, b->next.items))
            PUSH(b->arena, b->transition->origins, r->origin);
}

static int name_state(Builder *b)
{
    if (b->walks)
        note_origins(b);
    int slots[MOST_AGES];
    place_rows(b, slots);
    char packed[sizeof b->next.items];
    size_t size = 0;
    for (Reading *r = b->next.items; r < b->next.items + b->next.count;
         r++, size += b->reading_size) {
        r->totals = (TotalsMove){totals_slot(b, r->totals), RT_NO_VARIABLE};
        r->origin = (Origin){0};
        memcpy(packed + size, r, b->reading_size);
    }

    uint32_t hash = 0;
    for (size_t i = 0; i < size; i += sizeof(int))
        hash = (hash ^ (uint8_t)packed[i] ^ (uint32_t)(uint8_t)packed[i + 1] << 8) * 16777619U;
    for (uint32_t at = hash % INDEX_SIZE;; at = (at + 1) % INDEX_SIZE) {
        if (!b->index[at]) {
            add_state(b, packed, slots);
            b->index[at] = b->closures.count;
        }
        const Closure *known = &b->closures.items[b->index[at] - 1];
        if (known->count == b->next.count && !memcmp(known->readings, packed, size))
            return b->index[at] - 1;
    }
}

static void explore(Builder *b, int state)
{
    Dfa *dfa = b->dfa;
    IntList masks = dfa->predicates.masks;
    Transition *transitions = NEW_ARRAY(b->arena, Transition, masks.count + 1);
    dfa->states.items[state].transitions = transitions;
    b->from = b->closures.items[state];
    for (int i = 0; !b->too_large && i < masks.count + dfa->states.items[state].urgent; i++) {
        Transition *t = b->transition = &transitions[i];
        b->next.count = 0;
        if (i < masks.count)
            read_row(b, masks.items[i]);
        else
            expire_oldest(b);
        settle(b);
        t->next = name_state(b);
        dfa->row_slots =
            t->row_sources.count > dfa->row_slots ? t->row_sources.count : dfa->row_slots;
        dfa->totals_slots =
            t->totals.count > dfa->totals_slots ? t->totals.count : dfa->totals_slots;
        b->too_large |= dfa->row_slots > MOST_SLOTS || dfa->totals_slots > MOST_SLOTS;
    }
}

/* A log needs the row that each attempt began at, and a replay the row that it resumes at. */
static void construct(Builder *b)
{
    Dfa *dfa = b->dfa;
    dfa->logs = dfa->replays || b->match->within || b->walks;
    b->stored[b->start_tag] |= dfa->logs;
    b->stored[b->skip_tag] |= dfa->replays;
    dfa->states.count = b->closures.count = b->next.count = 0;
    dfa->totals_slots = dfa->adding != 0; /* a match is put together in slot 1 */
    b->index = NEW_ARRAY(b->arena, int, INDEX_SIZE);
    b->transition = &(Transition){0};
    name_state(b);
    for (int state = 0; !b->too_large && state < b->closures.count; state++)
        explore(b, state);
    b->transition = NULL;
}

static bool note_aggregate(void *context, const Expr *node)
{
    Builder *b = context;
    if (node->kind == EXPR_AGGREGATE)
        b->dfa->adding |= match_members(b->match, node->aggregate.variable);
    return true;
}

static Tag skip_target(const Match *match)
{
    return (Tag){
        match_members(match, skip_names_variable(match) ? match->skip_variable : ANY_VARIABLE),
        match->skip == SKIP_TO_NEXT_ROW || match->skip == SKIP_TO_FIRST, 0};
}

/* Even an empty match has a start, so no variable sets that. */
static bool list_tags(Builder *b)
{
    static const Tag start = {0, true, 0};
    Dfa *dfa = b->dfa;
    if (b->walks)
        tags_add(b->arena, &b->tags, start);
    /* A match that waited for a preferred reading may be far shorter than its attempt. With $, what
     * is a match at its last row is not yet known. */
    if (b->walks && b->nfa->waits_for_preferred && !b->match->has_end_anchor)
        tags_add(b->arena, &b->tags, (Tag){match_members(b->match, ANY_VARIABLE)});
    for (int i = 0; !b->walks && i < b->match->measures.count; i++) {
        if (!tags_add_all(b->arena, &b->tags, b->match, b->match->measures.items[i]))
            return false;
        expr_walk(b->match->measures.items[i], note_aggregate, b);
    }
    dfa->tags = b->tags;
    memset(b->stored, true, (size_t)b->tags.count);
    b->start_tag = tags_add(b->arena, &b->tags, start);
    b->skip_tag = tags_add(b->arena, &b->tags, skip_target(b->match));
    b->reading_size = offsetof(Reading, tags) + (size_t)b->tags.count * sizeof(int);
    return true;
}

const char *dfa_build(Arena *arena, const Match *match, const Nfa *nfa, bool walks, Dfa *dfa)
{
    static const char too_large[] = "its DFA would be too large";
    if (match->within && match->has_end_anchor)
        return "it has both $ and WITHIN";
    if (nfa->edges.count > MOST_NFA_EDGES)
        return too_large;
    Predicates predicates;
    const char *obstacle = predicates_find(arena, match, nfa, &predicates);
    if (obstacle)
        return obstacle;

    for (int is_single = match->engine == ENGINE_SINGLE; is_single <= 1; is_single++) {
        *dfa = (Dfa){predicates, .replays = is_single, .is_single = is_single};
        Builder *b = NEW(arena, Builder, arena, match, nfa, dfa, .walks = walks);
        if (!list_tags(b))
            break;
        construct(b);
        if (dfa->replays && !is_single && !b->too_large)
            construct(b);
        if (!b->too_large)
            return NULL;
    }
    return too_large;
}
