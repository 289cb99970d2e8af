#include "compiler/pattern/automaton.h"

#include "compiler/pattern/shape.h"

void match_walk(const Match *match, bool (*visit)(void *context, const Expr *node), void *context)
{
    FOR_EACH (variable, match->variables)
        if (variable->condition)
            expr_walk(variable->condition, visit, context);
    FOR_EACH (measure, match->measures)
        expr_walk(*measure, visit, context);
}

static bool is_step_through_input(const Expr *node)
{
    return node->kind == EXPR_NAVIGATION && node->navigation.step &&
           node->navigation.column != CLASSIFIER_COLUMN;
}

static bool note_lookahead(void *context, const Expr *node)
{
    int *lookahead = context;
    if (is_step_through_input(node) && node->navigation.step > *lookahead)
        *lookahead = node->navigation.step;
    return true;
}

int match_lookahead(const Match *match)
{
    int lookahead = 0;
    match_walk(match, note_lookahead, &lookahead);
    return lookahead;
}

typedef struct {
    const Match *match;
    int variable; /* whose condition is being looked through, or ANY_VARIABLE */
    uint64_t from_loops;
    bool steps, time, number, classifier;
    bool pins_start; /* it reads something that hardly two attempts have alike */
} Reads;

static bool depends_on_start(const Reads *reads, const Expr *node)
{
    if (node->kind == EXPR_AGGREGATE)
        return node->aggregate.kind != AGGREGATE_MIN && node->aggregate.kind != AGGREGATE_MAX;
    if (node->kind != EXPR_NAVIGATION)
        return false;
    Navigation n = node->navigation;
    bool is_tested_row = !n.from_first && !n.offset && n.variable == reads->variable;
    return !is_tested_row && n.column != CLASSIFIER_COLUMN &&
           (n.from_first ? n.variable == ANY_VARIABLE || n.variable == 0
                         : n.variable != ANY_VARIABLE &&
                               !(match_members(reads->match, n.variable) & reads->from_loops));
}

static bool note_leaf(void *context, const Expr *node)
{
    Reads *reads = context;
    reads->steps |= is_step_through_input(node);
    reads->time |= node->kind == EXPR_MATCH_FACT && node->fact == FACT_TIME;
    reads->number |= node->kind == EXPR_MATCH_FACT && node->fact == FACT_NUMBER;
    reads->classifier |=
        node->kind == EXPR_NAVIGATION && node->navigation.column == CLASSIFIER_COLUMN;
    reads->pins_start |= depends_on_start(reads, node);
    return true;
}

static void note_reads(Automaton *automaton)
{
    const Match *match = automaton->match;
    Reads tests = {match, .from_loops = variables_from_loops(match->pattern)};
    for (; tests.variable < match->variables.count; tests.variable++)
        if (match->variables.items[tests.variable].condition)
            expr_walk(match->variables.items[tests.variable].condition, note_leaf, &tests);
    Reads measures = {match, ANY_VARIABLE};
    FOR_EACH (measure, match->measures)
        expr_walk(*measure, note_leaf, &measures);

    automaton->reads_match_time = measures.time;
    automaton->tests_number = tests.number;
    automaton->reads_number = tests.number || measures.number;
    automaton->tests_classifier = tests.classifier;
    automaton->walks = measures.classifier || rt_shows_all_rows(match->rows);
    automaton->merges = !tests.pins_start && (tests.from_loops || automaton->nfa.fan_out > 2);
    if (automaton->reads_number)
        automaton->why_kept = "MATCH_NUMBER";
    else if (tests.steps || measures.steps)
        automaton->why_kept = match->has_start_anchor ? "^" : "PREV or NEXT";
}

/* Attempts that the DFA would have merged must not pile up. */
static void watch(Automaton *automaton)
{
    automaton->is_watched = true;
    automaton->merges_by_state = !automaton->why_no_dfa;
    automaton->merges |= automaton->merges_by_state;
    if (!automaton->why_no_dfa)
        automaton->why_no_dfa = "its attempts are counted";
}

const Automaton *automaton_build(Arena *arena, const Match *match, bool is_watched)
{
    Automaton *automaton = NEW(arena, Automaton, match, .lookahead = match_lookahead(match));
    if (match->is_standard)
        nfa_build_standard(arena, match, &automaton->nfa);
    else
        automaton->nfa = nfa_build_flat(arena, match);
    note_reads(automaton);
    automaton->why_no_dfa =
        match->engine >= ENGINE_NFA
            ? "weir.match.engine asks for it"
            : dfa_build(arena, match, &automaton->nfa, automaton->walks, &automaton->dfa);
    if (is_watched)
        watch(automaton);
    return automaton;
}
