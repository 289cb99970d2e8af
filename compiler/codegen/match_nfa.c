/* The readings, conditions and tables of runtime/inline/nfa.c. A reading holds the values that
 * conditions and measures navigate to, and no rows. */
#include "compiler/codegen/bitcode.h"
#include "compiler/codegen/match.h"

enum { MOST_EAGER_CONDITIONS = 4, MOST_TABLED_MOVES = 4096, DEEPEST_BRANCHLESS_SHIFT = 3 };

/* One FIRST, or all LASTs of a column from offset 0 to the deepest that is read. */
typedef struct {
    Navigation navigation;
    bool tested;
    Cell cell;
    Field *taken; /* for a FIRST: how many rows its variable has, up to one past the offset */
} Capture;

typedef struct {
    LIST(Capture) captures;
    int variable; /* whose condition is being looked through, or RT_NO_VARIABLE */
    Layout tested, others;
    Field *state, *start, *start_time, *resume;
    uint32_t tested_size;
} NfaGen;

static Capture *find_capture(const NfaGen *n, const Navigation *wanted)
{
    FOR_EACH (capture, n->captures) {
        const Navigation *has = &capture->navigation;
        if (has->variable == wanted->variable && has->column == wanted->column &&
            has->step == wanted->step && has->from_first == wanted->from_first &&
            (!has->from_first || has->offset == wanted->offset))
            return capture;
    }
    return NULL;
}

/* In its own condition, a variable already has the row under test. */
static bool includes_tested_row(int of, int tested_variable)
{
    return tested_variable != RT_NO_VARIABLE && (of == tested_variable || of == ANY_VARIABLE);
}

/* The offset among the rows that were taken before; -1 for the row under test. */
static int stored_offset(const Navigation *navigation, int tested_variable)
{
    return navigation->offset -
           (!navigation->from_first && includes_tested_row(navigation->variable, tested_variable));
}

static bool need_leaf(void *context, const Expr *node)
{
    MatchGen *m = context;
    NfaGen *n = m->own;
    bool tested = n->variable != RT_NO_VARIABLE;
    if (node->kind == EXPR_AGGREGATE)
        match_need_aggregate(m, node, tested ? &n->tested : &n->others);
    if (node->kind != EXPR_NAVIGATION)
        return node->kind != EXPR_AGGREGATE;

    Navigation navigation = node->navigation;
    Input *input = match_need_input(m, navigation.column, navigation.step, true);
    navigation.offset = stored_offset(&navigation, n->variable);
    if (navigation.offset < 0)
        return true;
    input->stored = true;
    if (!find_capture(n, &navigation))
        PUSH(m->g->arena, n->captures, {.navigation = navigation});
    Capture *capture = find_capture(n, &navigation);
    capture->tested |= tested;
    if (navigation.offset > capture->navigation.offset)
        capture->navigation.offset = navigation.offset;
    return true;
}

static void lay_out_reading(MatchGen *m, NfaGen *n)
{
    Arena *arena = m->g->arena;
    FOR_EACH (capture, n->captures) {
        const Navigation *navigation = &capture->navigation;
        Layout *layout = capture->tested ? &n->tested : &n->others;
        capture->cell =
            cell_add(arena, layout, m->node->input->columns.items[navigation->column].type,
                     navigation->from_first ? 1 : navigation->offset + 1);
        if (navigation->from_first)
            capture->taken = layout_add(arena, layout, sizeof(uint16_t));
    }
    n->state = layout_add(arena, &n->others, sizeof(uint16_t));
    n->start = layout_add(arena, &n->others, sizeof(uint64_t));
    if (m->match->within)
        n->start_time = layout_add(arena, &n->others, sizeof(int64_t));
    if (m->match->skip != SKIP_TO_NEXT_ROW)
        n->resume = layout_add(arena, &n->others, sizeof(uint64_t));
    n->tested_size = layout_finish(n->tested, 0);
    m->item_size = layout_finish(n->others, n->tested_size);
    layout_list_texts(arena, n->tested, 0, &m->item_texts);
    layout_list_texts(arena, n->others, 0, &m->item_texts);
}

static uint32_t lay_out(MatchGen *m)
{
    NfaGen *n = m->own = NEW(m->g->arena, NfaGen, .variable = 0);
    for (; n->variable < m->match->variables.count; n->variable++)
        if (m->match->variables.items[n->variable].condition)
            expr_walk(m->match->variables.items[n->variable].condition, need_leaf, m);
    n->variable = RT_NO_VARIABLE;
    FOR_EACH (measure, m->match->measures)
        expr_walk(*measure, need_leaf, m);
    if (m->match->within)
        match_need_input(m, m->match->time_column, 0, true);

    m->counts_rows = true;
    m->row_size = layout_finish(m->row, 0);
    lay_out_reading(m, n);
    return 0;
}

/* ---- Taking a row ---- */

static Value row_value(const MatchScope *scope, const Navigation *navigation)
{
    return cell_load(scope->m->g, match_input(scope->m, navigation->column, navigation->step)->cell,
                     scope->row, NULL);
}

static IrValue takes_first(Gen *g, const Capture *capture, IrValue reading)
{
    IrValue taken = field_load(g, capture->taken, reading);
    return ir_compare(g->ir, LLVMIntEQ, taken,
                      ir_int(LLVMTypeOf(taken), capture->navigation.offset));
}

static void capture_first(Gen *g, const Capture *capture, IrValue reading, IrValue taken,
                          Value value)
{
    Ir *ir = g->ir;
    cell_update(g, capture->cell, reading, ir_and(ir, taken, takes_first(g, capture, reading)),
                value);
    IrValue count = field_load(g, capture->taken, reading);
    IrType type = LLVMTypeOf(count);
    IrValue counts = ir_and(
        ir, taken, ir_compare(ir, LLVMIntULE, count, ir_int(type, capture->navigation.offset)));
    ir_store(ir, ir_binary(ir, LLVMAdd, count, ir_resize_unsigned(ir, counts, type)),
             field_address(g, capture->taken, reading));
}

static void shift_up(Gen *g, const Field *array, IrValue reading)
{
    IrValue first = field_address(g, array, reading);
    ir_move_bytes(g->ir, ir_offset(g->ir, first, array->size), first,
                  (size_t)array->size * (array->count - 1));
}

static void capture_last(Gen *g, const Capture *capture, IrValue reading, IrValue taken,
                         Value value)
{
    Ir *ir = g->ir;
    if (capture->navigation.offset > DEEPEST_BRANCHLESS_SHIFT) {
        IrIf branch = ir_if(ir, taken, "shift");
        shift_up(g, capture->cell.payload, reading);
        shift_up(g, capture->cell.present, reading);
        cell_store(g, capture->cell, reading, NULL, value);
        ir_end_if(ir, &branch);
        return;
    }
    for (int i = 0; i <= capture->navigation.offset; i++) {
        Value old = cell_load(g, capture->cell, reading, ir_i64(ir, i));
        cell_store(g, capture->cell, reading, ir_i64(ir, i), value_select(g, taken, value, old));
        value = old;
    }
}

static void capture_row(const MatchScope *scope, int variable, IrValue taken)
{
    const NfaGen *n = scope->m->own;
    FOR_EACH (capture, n->captures)
        if (capture->navigation.variable == variable)
            (capture->taken ? capture_first : capture_last)(scope->m->g, capture, scope->reading,
                                                            taken,
                                                            row_value(scope, &capture->navigation));
}

/* ---- Conditions ---- */

static Value navigate(Gen *g, const MatchScope *scope, const Expr *node)
{
    const Navigation *navigation = &node->navigation;
    int offset = stored_offset(navigation, scope->variable);
    if (offset < 0)
        return row_value(scope, navigation);
    const Capture *capture = find_capture(scope->m->own, navigation);
    Value value =
        cell_load(g, capture->cell, scope->reading, capture->taken ? NULL : ir_i64(g->ir, offset));
    if (capture->taken && includes_tested_row(navigation->variable, scope->variable))
        return value_select(g, takes_first(g, capture, scope->reading),
                            row_value(scope, navigation), value);
    return value;
}

static Value condition_leaf(Gen *g, const Scope *scope, const Expr *node)
{
    Ir *ir = g->ir;
    const MatchScope *s = (const MatchScope *)scope;
    if (node->kind == EXPR_NAVIGATION)
        return navigate(g, s, node);
    const Accumulator *accumulator = match_accumulator(s->m, node);
    if (!includes_tested_row(node->aggregate.variable, s->variable))
        return accumulator_result(g, accumulator, s->reading);

    /* The row is added to a copy, which LLVM keeps in registers. */
    IrValue copy = ir_stack(ir, s->m->item_size, "trial");
    FOR_EACH (field, accumulator->fields)
        ir_store(ir, field_load(g, *field, s->reading), field_address(g, *field, copy));
    MatchScope row = match_row_scope(s->m, s->row);
    accumulator_take(g, accumulator, copy, ir_bool(ir, true), &row.scope, match_heap(g));
    return accumulator_result(g, accumulator, copy);
}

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
    match_begin_function(m->g, "pattern_test");
    MatchScope scope = {
        {condition_leaf}, m, .reading = ir_parameter(ir, 1), .row = ir_parameter(ir, 2)};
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
    RtNfaState *states = NEW_ARRAY(ir->arena, RtNfaState, nfa->states.count);
    for (int i = 0; i < nfa->states.count; i++) {
        states[i].offered = nfa->states.items[i].offered;
        states[i].first_edge = nfa->states.items[i].first_edge;
        states[i].accepts = nfa->states.items[i].accepts;
    }
    RtEdge *edges = NEW_ARRAY(ir->arena, RtEdge, nfa->edges.count);
    for (int i = 0; i < nfa->edges.count; i++) {
        edges[i].blockers = nfa->edges.items[i].blockers;
        edges[i].move = nfa->edges.items[i].move;
    }
    blob_point(blob, (void *)&tables->states,
               ir_bytes(ir, states, (size_t)nfa->states.count * sizeof *states));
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
        FOR_EACH_EDGE(edge, nfa, state)
        {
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
    static const RtSkip skips[] = {[SKIP_TO_NEXT_ROW] = RT_SKIP_NEXT_ROW,
                                   [SKIP_PAST_LAST_ROW] = RT_SKIP_PAST_LAST_ROW,
                                   [SKIP_TO_FIRST] = RT_SKIP_FIRST,
                                   [SKIP_TO_LAST] = RT_SKIP_LAST};
    const NfaGen *n = m->own;
    const Nfa *nfa = &m->automaton->nfa;
    const Match *match = m->match;
    gen_test(m);

    Blob blob;
    RtNfa *tables = blob_begin(&blob, m->g->ir, sizeof *tables);
    tables->variable_count = (uint32_t)match->variables.count;
    write_graph(m->g->ir, nfa, &blob, tables);
    sort_variables(m, tables);
    tables->fan_out = (uint32_t)nfa->fan_out;
    tables->has_tail = nfa->has_tail;
    tables->within = match->within;
    tables->uses_timers = m->uses_timers;
    tables->skip = skips[match->skip];
    tables->skip_variable = match->skip_variable;
    tables->skip_site = gen_fault_code(m->g, RT_OK, match->skip_span);
    tables->pattern_site = gen_fault_code(m->g, RT_OK, match->pattern_span);

    tables->row_time_at =
        match->within ? match_input(m, match->time_column, 0)->cell.payload->offset : 0;
    tables->tested_size = n->tested_size;
    tables->reading_size = m->item_size;
    tables->state_at = n->state->offset;
    tables->start_at = n->start->offset;
    tables->start_time_at = n->start_time ? n->start_time->offset : 0;
    tables->resume_at = n->resume ? n->resume->offset : 0;
    ir_define_constant(m->g->ir, "nfa", blob_end(&blob, "match.nfa"));
}

const Engine nfa_engine = {
    .lay_out = lay_out, .navigate = navigate, .capture = capture_row, .define = define};
