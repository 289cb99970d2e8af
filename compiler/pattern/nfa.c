/* Flink's rule for flat patterns (docs/patterns.md) becomes edges here, and nowhere else:
 * a greedy variable blocks every edge that would take a fitting row past it. */
#include "compiler/pattern/nfa.h"

/* Counting this far in a loop lets LAST(X.c, n) be read as PREV(c, n). */
enum { MOST_EXTRA_COUNTS = 4 };

typedef struct {
    Arena *arena;
    const PatternVariable *variables;
    int variable_count;
    int *counted;     /* for each variable: how many of its rows the states tell apart */
    int *first_state; /* its state after one row */
    Nfa nfa;
} Builder;

static int count_at(Position position, int variable)
{
    return variable == position.variable ? position.count : 0;
}

static bool is_satisfied(const Builder *b, Position position)
{
    for (int v = position.variable; v < b->variable_count; v++)
        if (count_at(position, v) < b->variables[v].least)
            return false;
    return true;
}

static bool is_hungry(const Builder *b, Position position)
{
    for (int v = position.variable; v < b->variable_count; v++)
        if (is_greedy(&b->variables[v]) && has_room(&b->variables[v], count_at(position, v)))
            return true;
    return false;
}

static RtMove take(const Builder *b, int variable, int count)
{
    Position after = {variable, count + 1};
    if (is_satisfied(b, after) && !is_hungry(b, after))
        return (RtMove){RT_STATE_FINISHED, (int8_t)variable, RT_MOVE_FINISH};
    int counted = count < b->counted[variable] ? count : b->counted[variable] - 1;
    return (RtMove){(uint16_t)(b->first_state[variable] + counted), (int8_t)variable, RT_MOVE_TAKE};
}

/* Offers a row to each variable in turn. Returns the number of edges. */
static int offer(const Builder *b, Position position, RtEdge *edges)
{
    bool satisfied = is_satisfied(b, position);
    uint64_t blockers = 0;
    int n = 0;
    for (int v = position.variable; v < b->variable_count; v++) {
        const PatternVariable *variable = &b->variables[v];
        int count = count_at(position, v);
        bool blocks = is_greedy(variable) && (has_room(variable, count) || !satisfied);
        if (has_room(variable, count))
            edges[n++] = (RtEdge){blockers, take(b, v, count)};
        else if (blocks)
            edges[n++] = (RtEdge){blockers, {0, (int8_t)v, RT_MOVE_DIE}};
        if (count < variable->least)
            return n;
        blockers |= blocks ? rt_variable_bit(v) : 0;
    }
    edges[n++] = (RtEdge){blockers, {RT_STATE_FINISHED, RT_NO_VARIABLE, RT_MOVE_FINISH}};
    return n;
}

/* An edge that no later one waits on can be open together with them. */
static int count_fan_out(const RtEdge *edges, int count)
{
    int most = 0;
    int unblocking = 0;
    for (int i = 0; i < count; i++) {
        if (edges[i].move.kind != RT_MOVE_TAKE)
            continue;
        most = unblocking + 1;
        unblocking += !(edges[count - 1].blockers & rt_variable_bit(edges[i].move.variable));
    }
    return most;
}

static void add_state(Builder *b, Position position, const RtEdge *edges, int count, bool accepts)
{
    Nfa *nfa = &b->nfa;
    RtNfaState state = {.first_edge = (uint32_t)nfa->edges.count, .accepts = accepts};
    for (int i = 0; i < count; i++) {
        state.offered |= rt_variable_bit(edges[i].move.variable);
        if (edges[i].move.kind == RT_MOVE_FINISH)
            PUSH(b->arena, nfa->edges, edges[i]);
    }
    for (int i = 0; i < count; i++)
        if (edges[i].move.kind != RT_MOVE_FINISH)
            PUSH(b->arena, nfa->edges, edges[i]);
    PUSH(b->arena, nfa->edges, {0, {0, RT_NO_VARIABLE, RT_MOVE_DIE}});
    PUSH(b->arena, nfa->states, state);
    PUSH(b->arena, nfa->positions, position);

    int fan_out = count_fan_out(edges, count);
    nfa->fan_out = fan_out > nfa->fan_out ? fan_out : nfa->fan_out;
    nfa->has_tail |= accepts;
}

static void add_position(Builder *b, Position position)
{
    RtEdge edges[MAX_PATTERN_VARIABLES + 1];
    add_state(b, position, edges, offer(b, position, edges), is_satisfied(b, position));
}

static bool note_offset(void *context, const Expr *node)
{
    Builder *b = context;
    if (node->kind == EXPR_NAVIGATION && node->navigation.variable != ANY_VARIABLE) {
        int *counted = &b->counted[node->navigation.variable];
        int offset = node->navigation.offset;
        if (offset > *counted && offset <= MOST_EXTRA_COUNTS)
            *counted = offset;
    }
    return true;
}

static void number_states(Builder *b)
{
    for (int v = 0; v < b->variable_count; v++)
        b->counted[v] = b->variables[v].least > 1 ? b->variables[v].least : 1;
    for (int v = 0; v < b->variable_count; v++)
        if (b->variables[v].condition)
            expr_walk(b->variables[v].condition, note_offset, b);

    int next = RT_STATE_FINISHED + 1;
    for (int v = 0; v < b->variable_count; v++) {
        if (b->variables[v].most != UNBOUNDED)
            b->counted[v] = b->variables[v].most;
        /* Counts at which a reading has finished need no state. */
        while (b->counted[v] && is_satisfied(b, (Position){v, b->counted[v]}) &&
               !is_hungry(b, (Position){v, b->counted[v]}))
            b->counted[v]--;
        b->first_state[v] = next;
        next += b->counted[v];
    }
}

Nfa nfa_build(Arena *arena, const Match *match)
{
    int count = match->variables.count;
    Builder b = {arena,
                 match->variables.items,
                 count,
                 NEW_ARRAY(arena, int, count),
                 NEW_ARRAY(arena, int, count),
                 .nfa.fan_out = 1};
    number_states(&b);

    add_position(&b, (Position){0, 0});
    RtEdge wait = {0, {RT_STATE_FINISHED, RT_NO_VARIABLE, RT_MOVE_WAIT}};
    add_state(&b, (Position){count, 0}, &wait, 1, false);
    for (int v = 0; v < count; v++)
        for (int rows = 1; rows <= b.counted[v]; rows++)
            add_position(&b, (Position){v, rows});
    return b.nfa;
}
