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
        if (count_at(position, v) < b->variables[v].quantifier.least)
            return false;
    return true;
}

static bool is_hungry(const Builder *b, Position position)
{
    for (int v = position.variable; v < b->variable_count; v++)
        if (is_greedy(b->variables[v].quantifier) &&
            has_room(b->variables[v].quantifier, count_at(position, v)))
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
        Quantifier quantifier = b->variables[v].quantifier;
        int count = count_at(position, v);
        bool blocks = is_greedy(quantifier) && (has_room(quantifier, count) || !satisfied);
        if (has_room(quantifier, count))
            edges[n++] = (RtEdge){blockers, take(b, v, count)};
        else if (blocks)
            edges[n++] = (RtEdge){blockers, {0, (int8_t)v, RT_MOVE_DIE}};
        if (count < quantifier.least)
            return n;
        blockers |= blocks ? rt_variable_bit(v) : 0;
    }
    edges[n++] = (RtEdge){blockers, {RT_STATE_FINISHED, RT_NO_VARIABLE, RT_MOVE_FINISH}};
    return n;
}

static void add_position(Builder *b, Position position)
{
    RtEdge edges[MAX_PATTERN_VARIABLES + 1];
    bool accepts = is_satisfied(b, position);
    nfa_add_state(b->arena, &b->nfa, position, edges, offer(b, position, edges),
                  (RtNfaState){.accepts = accepts, .accepts_at_end = accepts});
}

static bool note_offset(void *context, const Expr *node)
{
    Builder *b = context;
    if (node->kind == EXPR_NAVIGATION && node->navigation.variable >= 0 &&
        node->navigation.variable < FIRST_SUBSET) {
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
        b->counted[v] = b->variables[v].quantifier.least > 1 ? b->variables[v].quantifier.least : 1;
    for (int v = 0; v < b->variable_count; v++)
        if (b->variables[v].condition)
            expr_walk(b->variables[v].condition, note_offset, b);

    int next = RT_STATE_FINISHED + 1;
    for (int v = 0; v < b->variable_count; v++) {
        if (b->variables[v].quantifier.most != UNBOUNDED)
            b->counted[v] = b->variables[v].quantifier.most;
        /* Counts at which a reading has finished need no state. */
        while (b->counted[v] && is_satisfied(b, (Position){v, b->counted[v]}) &&
               !is_hungry(b, (Position){v, b->counted[v]}))
            b->counted[v]--;
        b->first_state[v] = next;
        next += b->counted[v];
    }
}

Nfa nfa_build_flat(Arena *arena, const Match *match)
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

    for (int v = 0; v < count; v++)
        for (int rows = 1; rows <= b.counted[v]; rows++)
            add_position(&b, (Position){v, rows, rows});
    return b.nfa;
}
