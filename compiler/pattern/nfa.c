#include "compiler/pattern/nfa.h"

/* An edge that no later one waits on can be open together with them. */
static int count_fan_out(const Nfa *nfa, const RtEdge *edges, int count)
{
    int most = 0;
    int unblocking = 0;
    for (int i = 0; i < count; i++) {
        if (edges[i].move.kind != RT_MOVE_TAKE && !nfa->waits_for_preferred)
            continue;
        most = unblocking + 1;
        uint64_t later_blockers =
            edges[nfa->waits_for_preferred && i + 1 < count ? i + 1 : count - 1].blockers;
        unblocking += !(later_blockers & rt_variable_bit(edges[i].move.variable));
    }
    return most;
}

static bool goes_first(const Nfa *nfa, const RtEdge *edge)
{
    return !nfa->waits_for_preferred && edge->move.kind == RT_MOVE_FINISH;
}

void nfa_add_state(Arena *arena, Nfa *nfa, Position position, const RtEdge *edges, int count,
                   RtNfaState state)
{
    state.first_edge = (uint32_t)nfa->edges.count;
    for (int i = 0; i < count; i++) {
        state.offered |= rt_variable_bit(edges[i].move.variable) | edges[i].blockers;
        if (goes_first(nfa, &edges[i]))
            PUSH(arena, nfa->edges, edges[i]);
    }
    for (int i = 0; i < count; i++)
        if (!goes_first(nfa, &edges[i]))
            PUSH(arena, nfa->edges, edges[i]);
    PUSH(arena, nfa->edges, {0, {0, RT_NO_VARIABLE, RT_MOVE_DIE}});
    PUSH(arena, nfa->states, state);
    PUSH(arena, nfa->positions, position);

    int fan_out = count_fan_out(nfa, edges, count);
    nfa->fan_out = fan_out > nfa->fan_out ? fan_out : nfa->fan_out;
    nfa->has_tail |= state.accepts_at_end;
    RtEdge wait = {0, {RT_STATE_FINISHED, RT_NO_VARIABLE, RT_MOVE_WAIT}};
    if (nfa->states.count == RT_STATE_FINISHED)
        nfa_add_state(arena, nfa, (Position){RT_NO_VARIABLE}, &wait, 1, (RtNfaState){0});
}
