/* The conditions and tables of runtime/inline/nfa.c. */
#include "compiler/codegen/readings.h"

enum { MOST_EAGER_CONDITIONS = 4, MOST_TABLED_MOVES = 4096 };

/* A condition may be computed in vain, so its failure counts only if the row was offered to it. */
static IrValue gen_condition(MatchScope *scope, const Expr *condition, IrValue fits_so_far)
{
    Gen *g = scope->m->g;
    Ir *ir = g->ir;
    IrVariable fault = ir_variable(ir, ir_i32(ir, RT_OK), "fault");
    g->deferred = &fault;
    IrValue fits = value_is_true(g, gen_expr(g, condition, &scope->scope));
    g->deferred = NULL;

    IrIf failed = ir_if_unlikely(ir, ir_nonzero(ir, ir_get(ir, fault)), "failed");
    IrIf offered = ir_if(
        ir,
        IR_CALL(ir, "engine_is_offered", scope->reading, fits_so_far, ir_i32(ir, scope->variable)),
        "offered");
    ir_return(ir, ir_get(ir, fault));
    ir_end_if(ir, &offered);
    ir_end_if(ir, &failed);
    return fits;
}

static void gen_test(MatchGen *m)
{
    Ir *ir = m->g->ir;
    gen_begin_callback(m->g, "pattern_test");
    MatchScope scope = {
        {readings_condition_leaf}, m, .reading = ir_parameter(ir, 1), .row = ir_parameter(ir, 2)};
    IrVariable fits = {ir_parameter(ir, 4), ir->i64};
    for (; scope.variable < m->match->variables.count; scope.variable++) {
        const PatternVariable *variable = &m->match->variables.items[scope.variable];
        IrValue bit = ir_i64(ir, (int64_t)rt_variable_bit(scope.variable));
        IrIf wanted = ir_if(ir, ir_nonzero(ir, ir_binary(ir, LLVMAnd, ir_parameter(ir, 3), bit)),
                            variable->name);
        IrValue so_far = ir_get(ir, fits);
        if (variable->condition)
            bit = ir_select(ir, gen_condition(&scope, variable->condition, so_far), bit,
                            ir_i64(ir, 0));
        ir_set(ir, fits, ir_binary(ir, LLVMOr, so_far, bit));
        ir_end_if(ir, &wanted);
    }
    ir_return(ir, ir_i32(ir, RT_OK));
}

/* ---- The tables ---- */

static void write_graph(Ir *ir, const Nfa *nfa, Blob *blob, RtNfa *tables)
{
    RtEdge *edges = NEW_ARRAY(ir->arena, RtEdge, nfa->edges.count);
    for (int i = 0; i < nfa->edges.count; i++) {
        edges[i].blockers = nfa->edges.items[i].blockers;
        edges[i].move = nfa->edges.items[i].move;
    }
    blob_point(blob, (void *)&tables->edges,
               ir_bytes(ir, edges, (size_t)nfa->edges.count * sizeof *edges));

    if (nfa->fan_out > 1 ||
        (uint64_t)nfa->states.count > (uint64_t)MOST_TABLED_MOVES >> tables->variable_count)
        return;
    size_t count = (size_t)nfa->states.count << tables->variable_count;
    RtMove *moves = NEW_ARRAY(ir->arena, RtMove, count);
    for (size_t i = 0; i < count; i++) /* the bits of the state are no variable's, and do no harm */
        moves[i] = rt_open_edge(nfa_edges(nfa, (int)(i >> tables->variable_count)), i)->move;
    blob_point(blob, (void *)&tables->moves, ir_bytes(ir, moves, count * sizeof *moves));
}

static void sort_variables(const MatchGen *m, RtNfa *tables)
{
    const Nfa *nfa = &m->automaton->nfa;
    for (int state = RT_STATE_START + 1; state < nfa->states.count; state++) {
        tables->lazy |= nfa->states.items[state].offered;
        FOR_EACH_EDGE (edge, nfa, state) {
            uint64_t bit = rt_variable_bit(edge->move.variable);
            tables->taking |= edge->move.kind == RT_MOVE_TAKE ? bit : 0;
            tables->finishing |= edge->move.kind == RT_MOVE_FINISH ? bit : 0;
        }
    }
    bool few = __builtin_popcountll(tables->lazy) <= MOST_EAGER_CONDITIONS;
    for (int v = 0; v < m->match->variables.count; v++) {
        const Expr *condition = m->match->variables.items[v].condition;
        if (!condition || (few && expr_is_cheap(condition)))
            tables->eager |= tables->lazy & rt_variable_bit(v);
    }
    tables->lazy &= ~tables->eager;
}

static void define(MatchGen *m)
{
    const Nfa *nfa = &m->automaton->nfa;
    match_define_take(m);
    gen_test(m);
    Blob blob;
    RtNfa *tables = readings_describe(m, &blob);
    tables->variable_count = (uint32_t)m->match->variables.count;
    tables->fan_out = (uint32_t)nfa->fan_out;
    write_graph(m->g->ir, nfa, &blob, tables);
    sort_variables(m, tables);
    ir_define(m->g->ir, "nfa", blob_end(&blob, "match.nfa"));
}

static bool lay_out(MatchGen *m)
{
    Readings *readings = NEW_ARRAY(m->g->arena, Readings, 1);
    readings_lay_out(m, readings, sizeof(uint16_t));
    m->item_size = readings->size;
    m->keyed.workspace_size = (uint32_t)m->automaton->nfa.states.count * sizeof(uint32_t);
    return true;
}

const Engine nfa_engine = {BITCODE_NFA,
                           .lay_out = lay_out,
                           .complete_row = readings_complete_row,
                           .navigate = readings_navigate,
                           .capture = readings_capture,
                           .define = define};
