/* The standard's order of preference becomes edges here, and nowhere else.
 *
 * The pattern is first written out as a program for a backtracking matcher. A state is a place in
 * it after a row, and its edges are the rows that such a matcher would try from there, in that
 * order. */
#include "compiler/pattern/nfa.h"

#include "compiler/pattern/shape.h"

typedef enum {
    DO_ACCEPT,
    DO_TAKE,
    DO_CHOOSE,    /* `next`, or else `other` */
    DO_BEGIN_LAP, /* of a loop with no upper count */
    DO_END_LAP,   /* `next` goes round again; a lap that took no row leaves by `other` */
    DO_NEED_START,
    DO_NEED_END,
} Action;

typedef struct {
    Action action;
    int next, other;
    int variable;
    bool is_hidden;
    int ordinal; /* among those that take for its variable, from the pattern's start */
} Instruction;

typedef struct {
    int take; /* the instruction; that of DO_ACCEPT ends the match here */
    bool needs_start;
} Try;

typedef struct {
    int place, variable, ordinal; /* the last two are of the first take to lead here */
    LIST(Try) tries;
    bool accepts, accepts_at_end;
    int state;
} Junction;

typedef struct {
    Arena *arena;
    LIST(Instruction) program;
    bool is_hidden; /* inside an exclusion */

    LIST(Junction) junctions;
    int *junction_at; /* by instruction: one more than its index */
    int *visitors;    /* by instruction: one more than the junction whose walk came last, */
    uint64_t *ways;   /* and in which ways it has */
    int try_count;
} Builder;

enum { ACCEPTED = 0 };

/* ---- The program. Each function is given what follows, and returns where it begins. ---- */

static int add(Builder *b, Instruction instruction)
{
    PUSH(b->arena, b->program, instruction);
    return b->program.count - 1;
}

static int choose(Builder *b, int preferred, int other)
{
    return other < 0 ? preferred : add(b, (Instruction){DO_CHOOSE, preferred, other});
}

static int write_pattern(Builder *b, const Pattern *pattern, int next);

static int more_or_stop(Builder *b, Quantifier quantifier, int more, int stop)
{
    return quantifier.reluctant ? choose(b, stop, more) : choose(b, more, stop);
}

static int write_repeat(Builder *b, const Pattern *body, Quantifier quantifier, int after)
{
    int next = after;
    int required = quantifier.least;
    if (quantifier.most == UNBOUNDED) {
        int end = add(b, (Instruction){DO_END_LAP, .other = after});
        int lap = add(b, (Instruction){DO_BEGIN_LAP, write_pattern(b, body, end)});
        int again = more_or_stop(b, quantifier, lap, after);
        b->program.items[end].next = again;
        next = required-- ? lap : again;
    }
    for (int i = quantifier.least; i < quantifier.most; i++)
        next = more_or_stop(b, quantifier, write_pattern(b, body, next), after);
    for (int i = 0; i < required; i++)
        next = write_pattern(b, body, next);
    return next;
}

/* By the set of members that are still to come, smaller sets first. */
static int write_shared_orders(Builder *b, const Pattern *permute, int after)
{
    int all = (1 << permute->parts.count) - 1;
    int *entries = NEW_ARRAY(b->arena, int, all + 1);
    entries[0] = after;
    for (int rest = 1; rest <= all; rest++) {
        entries[rest] = -1;
        for (int i = permute->parts.count - 1; i >= 0; i--)
            if (rest >> i & 1)
                entries[rest] =
                    choose(b, write_pattern(b, permute->parts.items[i], entries[rest ^ 1 << i]),
                           entries[rest]);
    }
    return entries[all];
}

/* Puts before `others` every order that begins with the first `fixed` of `order`. */
static int write_orders(Builder *b, const Pattern *permute, int *order, int fixed, int after,
                        int others)
{
    if (fixed == permute->parts.count) {
        while (fixed-- > 0)
            after = write_pattern(b, permute->parts.items[order[fixed]], after);
        return choose(b, after, others);
    }
    for (order[fixed] = permute->parts.count - 1; order[fixed] >= 0; order[fixed]--)
        if (!int_list_has((IntList){order, fixed}, order[fixed]))
            others = write_orders(b, permute, order, fixed + 1, after, others);
    return others;
}

static int write_pattern(Builder *b, const Pattern *pattern, int next)
{
    bool was_hidden = b->is_hidden;
    int entry = -1;
    switch (pattern->kind) {
    case PATTERN_VARIABLE:
        return add(b, (Instruction){DO_TAKE, next, .variable = pattern->variable, b->is_hidden});
    case PATTERN_START: return add(b, (Instruction){DO_NEED_START, next});
    case PATTERN_END: return add(b, (Instruction){DO_NEED_END, next});
    case PATTERN_REPEAT: return write_repeat(b, pattern->parts.items[0], pattern->quantifier, next);
    case PATTERN_PERMUTE:
        if (permute_can_share(pattern))
            return write_shared_orders(b, pattern, next);
        return write_orders(b, pattern, NEW_ARRAY(b->arena, int, pattern->parts.count), 0, next,
                            -1);
    case PATTERN_ALTERNATIVES:
        for (int i = pattern->parts.count - 1; i >= 0; i--)
            entry = choose(b, write_pattern(b, pattern->parts.items[i], next), entry);
        return entry;
    case PATTERN_EXCLUDE:
    case PATTERN_SEQUENCE: break;
    }
    b->is_hidden |= pattern->kind == PATTERN_EXCLUDE;
    for (int i = pattern->parts.count - 1; i >= 0; i--)
        next = write_pattern(b, pattern->parts.items[i], next);
    b->is_hidden = was_hidden;
    return next;
}

/* ---- From one row to the next ---- */

typedef struct {
    int place;
    int empty_laps; /* of the loops around it, how many of the innermost have no row in this lap */
    bool needs_start, needs_end;
} Path;
typedef LIST(Path) PathStack;

_Static_assert(4 * (MAX_LOOP_DEPTH + 1) <= 64, "each way to a place is a bit");

static bool is_new_way(Builder *b, int junction, Path path)
{
    if (b->visitors[path.place] != junction + 1)
        b->ways[path.place] = 0;
    b->visitors[path.place] = junction + 1;
    int laps = b->program.items[path.place].action == DO_TAKE ? 0 : path.empty_laps;
    uint64_t way = (uint64_t)1 << (4 * laps + 2 * path.needs_start + path.needs_end);
    bool is_new = !(b->ways[path.place] & way);
    b->ways[path.place] |= way;
    return is_new;
}

static void follow(Builder *b, Junction *junction, Path path, PathStack *stack)
{
    Instruction at = b->program.items[path.place];
    if (at.action == DO_TAKE || at.action == DO_ACCEPT) {
        if (!path.needs_end)
            PUSH(b->arena, junction->tries, {path.place, path.needs_start});
        junction->accepts |= at.action == DO_ACCEPT && !path.needs_end && !path.needs_start;
        junction->accepts_at_end |= at.action == DO_ACCEPT;
        return;
    }
    if (at.action == DO_CHOOSE)
        PUSH(b->arena, *stack, {at.other, path.empty_laps, path.needs_start, path.needs_end});
    bool leaves = at.action == DO_END_LAP && path.empty_laps;
    path.place = leaves ? at.other : at.next;
    path.empty_laps += (at.action == DO_BEGIN_LAP) - leaves;
    path.needs_start |= at.action == DO_NEED_START;
    path.needs_end |= at.action == DO_NEED_END;
    if (!path.needs_start || junction == b->junctions.items)
        PUSH(b->arena, *stack, path);
}

/* What comes after the end of the match would never be tried. */
static void explore(Builder *b, int index, PathStack *stack)
{
    Junction *junction = &b->junctions.items[index];
    stack->count = 0;
    PUSH(b->arena, *stack, {junction->place});
    while (stack->count && !junction->accepts) {
        Path path = stack->items[--stack->count];
        if (is_new_way(b, index, path))
            follow(b, junction, path, stack);
    }
    b->try_count += junction->tries.count;
    FOR_EACH (try, b->junctions.items[index].tries) {
        Instruction take = b->program.items[try->take];
        if (try->take == ACCEPTED || b->junction_at[take.next])
            continue;
        PUSH(b->arena, b->junctions, {take.next, take.variable, take.ordinal});
        b->junction_at[take.next] = b->junctions.count;
    }
}

/* ---- States and edges ---- */

/* A reading that is a match as it stands will give one, so less preferred edges are then closed. */
static void add_junction(Builder *b, const Junction *junction, Nfa *nfa, RtEdge *edges)
{
    uint64_t blockers = 0;
    int count = 0;
    FOR_EACH (try, junction->tries) {
        RtEdge edge = {blockers | try->needs_start,
                       {RT_STATE_FINISHED, RT_NO_VARIABLE, RT_MOVE_FINISH}};
        Instruction take = b->program.items[try->take];
        if (take.action == DO_TAKE) {
            const Junction *target = &b->junctions.items[b->junction_at[take.next] - 1];
            if (!target->tries.count && !target->accepts_at_end)
                continue;
            edge.move =
                (RtMove){(uint16_t)target->state, (int8_t)take.variable,
                         target->state == RT_STATE_FINISHED ? RT_MOVE_FINISH : RT_MOVE_TAKE};
            edge.is_hidden = take.is_hidden;
            blockers |= target->accepts && !try->needs_start ? rt_variable_bit(take.variable) : 0;
        }
        edges[count++] = edge;
    }
    bool has_rows = junction->state != RT_STATE_START;
    nfa_add_state(b->arena, nfa, (Position){junction->variable, .place = junction->ordinal}, edges,
                  count,
                  (RtNfaState){.accepts = has_rows && junction->accepts,
                               .accepts_at_end = has_rows && junction->accepts_at_end});
}

bool nfa_build_standard(Arena *arena, const Match *match, Nfa *nfa)
{
    Builder b = {arena};
    add(&b, (Instruction){DO_ACCEPT});
    int entry = write_pattern(&b, match->pattern, ACCEPTED);
    int takes[MAX_PATTERN_VARIABLES + 1] = {0};
    for (Instruction *at = b.program.items + b.program.count - 1; at > b.program.items; at--)
        at->ordinal = at->action == DO_TAKE ? ++takes[at->variable] : 0;
    b.junction_at = NEW_ARRAY(arena, int, b.program.count);
    b.visitors = NEW_ARRAY(arena, int, b.program.count);
    b.ways = NEW_ARRAY(arena, uint64_t, b.program.count);
    PUSH(arena, b.junctions, {entry});
    PathStack stack = {0};
    for (int i = 0; i < b.junctions.count; i++) {
        explore(&b, i, &stack);
        if (b.try_count > MAX_NFA_EDGES)
            return false;
    }

    int states = RT_STATE_FINISHED + 1;
    for (Junction *junction = b.junctions.items + 1;
         junction < b.junctions.items + b.junctions.count; junction++)
        junction->state =
            junction->accepts && junction->tries.count == 1 ? RT_STATE_FINISHED : states++;
    *nfa = (Nfa){.waits_for_preferred = true, .fan_out = 1};
    RtEdge *edges = NEW_ARRAY(arena, RtEdge, 2 * b.program.count);
    FOR_EACH (junction, b.junctions)
        if (junction->state != RT_STATE_FINISHED)
            add_junction(&b, junction, nfa, edges);
    return true;
}
