#include "compiler/pattern/automaton.h"

void match_walk(const Match *match, bool (*visit)(void *context, const Expr *node), void *context)
{
    FOR_EACH (variable, match->variables)
        if (variable->condition)
            expr_walk(variable->condition, visit, context);
    FOR_EACH (measure, match->measures)
        expr_walk(*measure, visit, context);
}

static bool note_leaf(void *context, const Expr *node)
{
    Automaton *automaton = context;
    automaton->reads_match_time |= node->kind == EXPR_MATCH_TIME;
    if (node->kind == EXPR_NAVIGATION && node->navigation.step) {
        automaton->keeps_history = true;
        if (node->navigation.step > automaton->lookahead)
            automaton->lookahead = node->navigation.step;
    }
    return true;
}

const Automaton *automaton_build(Arena *arena, const Match *match)
{
    Automaton *automaton = NEW(arena, Automaton, .match = match, .nfa = nfa_build(arena, match));
    match_walk(match, note_leaf, automaton);
    automaton->why_no_dfa = match->engine != ENGINE_AUTO
                                ? "weir.match.engine asks for it"
                                : dfa_build(arena, match, &automaton->nfa, &automaton->dfa);
    return automaton;
}
