#include "compiler/codegen/readings.h"

enum { DEEPEST_BRANCHLESS_SHIFT = 3 };

Capture *readings_find_capture(const Readings *n, const Navigation *wanted)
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
static bool includes_tested_row(const MatchGen *m, int of, int tested_variable)
{
    return match_members(m->match, of) & rt_variable_bit(tested_variable);
}

int readings_stored_offset(const MatchGen *m, const Navigation *navigation, int tested_variable)
{
    return navigation->offset - (!navigation->from_first &&
                                 includes_tested_row(m, navigation->variable, tested_variable));
}

static bool need_leaf(void *context, const Expr *node)
{
    MatchGen *m = context;
    Readings *n = m->readings;
    bool tested = n->variable != RT_NO_VARIABLE;
    if (node->kind == EXPR_AGGREGATE)
        match_need_aggregate(m, node, tested ? &n->tested : &n->others);
    if (node->kind != EXPR_NAVIGATION)
        return node->kind != EXPR_AGGREGATE;

    Navigation navigation = node->navigation;
    Input *input = match_need_input(m, navigation.column, navigation.step, true);
    navigation.offset = readings_stored_offset(m, &navigation, n->variable);
    if (input && navigation.offset >= 0)
        input->stored = true;
    if (navigation.offset < 0 || navigation.variable == THIS_ROW)
        return true;
    if (!readings_find_capture(n, &navigation))
        PUSH(m->g->arena, n->captures, {.navigation = navigation});
    Capture *capture = readings_find_capture(n, &navigation);
    capture->tested |= tested;
    if (navigation.offset > capture->navigation.offset)
        capture->navigation.offset = navigation.offset;
    return true;
}

static void add_captures(MatchGen *m, Readings *n)
{
    Arena *arena = m->g->arena;
    FOR_EACH (capture, n->captures) {
        const Navigation *navigation = &capture->navigation;
        Layout *layout = capture->tested ? &n->tested : &n->others;
        SqlType type = match_column_type(m, navigation->column);
        capture->cell = cell_add(arena, layout, NULL, type,
                                 navigation->from_first ? 1 : navigation->offset + 1);
        if (navigation->from_first)
            capture->taken = layout_add(arena, layout, sizeof(uint16_t));
    }
}

static void add_bookkeeping(MatchGen *m, Readings *n, size_t state_size)
{
    Arena *arena = m->g->arena;
    n->state = layout_add(arena, &n->others, state_size);
    n->start = layout_add(arena, &n->others, sizeof(uint64_t));
    if (m->match->within)
        n->start_time = layout_add(arena, &n->others, sizeof(int64_t));
    if (m->match->skip != SKIP_TO_NEXT_ROW)
        n->resume = layout_add(arena, &n->others, sizeof(uint64_t));
}

void readings_lay_out(MatchGen *m, Readings *n, size_t state_size)
{
    m->readings = n;
    for (; state_size && n->variable < m->match->variables.count; n->variable++)
        if (m->match->variables.items[n->variable].condition)
            expr_walk(m->match->variables.items[n->variable].condition, need_leaf, m);
    n->variable = RT_NO_VARIABLE;
    FOR_EACH (measure, m->match->measures)
        expr_walk(*measure, need_leaf, m);
    add_captures(m, n);
    if (state_size)
        add_bookkeeping(m, n, state_size);
    n->tested_size = layout_finish(n->tested, 0);
    n->size = layout_finish(n->others, n->tested_size);
    if (!state_size)
        return;
    match_finish_row(m, true);
    layout_list_texts(m->g->arena, n->tested, 0, &m->item_texts);
    layout_list_texts(m->g->arena, n->others, 0, &m->item_texts);
}

/* ---- Taking a row ---- */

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

static void mark_skip_target(const MatchScope *scope, IrValue taken)
{
    Gen *g = scope->m->g;
    const Readings *n = scope->m->readings;
    IrValue marked = field_load(g, n->resume, scope->reading);
    if (scope->m->match->skip == SKIP_TO_FIRST)
        taken = ir_and(g->ir, taken, ir_not(g->ir, ir_nonzero(g->ir, marked)));
    ir_store(g->ir,
             ir_select(g->ir, taken, field_load(g, scope->m->row_number, scope->row), marked),
             field_address(g, n->resume, scope->reading));
}

void readings_capture(const MatchScope *scope, int variable, IrValue taken)
{
    const Readings *n = scope->m->readings;
    if (n->resume && skip_names_variable(scope->m->match) &&
        variable == scope->m->match->skip_variable)
        mark_skip_target(scope, taken);
    FOR_EACH (capture, n->captures)
        if (capture->navigation.variable == variable)
            (capture->taken ? capture_first
                            : capture_last)(scope->m->g, capture, scope->reading, taken,
                                            match_row_value(scope, &capture->navigation));
}

/* ---- Conditions ---- */

Value readings_navigate(Gen *g, const MatchScope *scope, const Expr *node)
{
    const Navigation *navigation = &node->navigation;
    int offset = readings_stored_offset(scope->m, navigation, scope->variable);
    if (offset < 0)
        return match_row_value(scope, navigation);
    const Capture *capture = readings_find_capture(scope->m->readings, navigation);
    Value value =
        cell_load(g, capture->cell, scope->reading, capture->taken ? NULL : ir_i64(g->ir, offset));
    if (capture->taken && includes_tested_row(scope->m, navigation->variable, scope->variable))
        return value_select(g, takes_first(g, capture, scope->reading),
                            match_row_value(scope, navigation), value);
    return value;
}

Value readings_condition_leaf(Gen *g, const Scope *scope, const Expr *node)
{
    Ir *ir = g->ir;
    const MatchScope *s = (const MatchScope *)scope;
    if (node->kind == EXPR_NAVIGATION)
        return readings_navigate(g, s, node);
    if (node->kind == EXPR_MATCH_FACT)
        return match_fact_value(s, node);
    const Accumulator *accumulator = match_accumulator(s->m, node);
    if (!includes_tested_row(s->m, node->aggregate.variable, s->variable))
        return accumulator_result(g, accumulator, s->reading);

    /* The row is added to a copy, which LLVM keeps in registers. */
    IrValue copy = ir_stack(ir, (s->m->readings)->size, "trial");
    FOR_EACH (field, accumulator->fields)
        ir_store(ir, field_load(g, *field, s->reading), field_address(g, *field, copy));
    MatchScope row = match_row_scope(s->m, s->row);
    row.label = s->label;
    accumulator_take(g, accumulator, copy, ir_bool(ir, true), &row.scope, keyed_heap(g));
    return accumulator_result(g, accumulator, copy);
}

/* ---- The tables ---- */

static IrValue write_states(Ir *ir, const Nfa *nfa)
{
    RtNfaState *states = NEW_ARRAY(ir->arena, RtNfaState, nfa->states.count);
    for (int i = 0; i < nfa->states.count; i++) {
        states[i].offered = nfa->states.items[i].offered;
        states[i].first_edge = nfa->states.items[i].first_edge;
        states[i].accepts = nfa->states.items[i].accepts;
        states[i].accepts_at_end = nfa->states.items[i].accepts_at_end;
    }
    return ir_bytes(ir, states, (size_t)nfa->states.count * sizeof *states);
}

RtNfa *readings_describe(MatchGen *m, Blob *blob)
{
    static const RtSkip skips[] = {[SKIP_TO_NEXT_ROW] = RT_SKIP_NEXT_ROW,
                                   [SKIP_PAST_LAST_ROW] = RT_SKIP_PAST_LAST_ROW,
                                   [SKIP_TO_FIRST] = RT_SKIP_TO_VARIABLE,
                                   [SKIP_TO_LAST] = RT_SKIP_TO_VARIABLE};
    const Readings *n = m->readings;
    const Match *match = m->match;
    RtNfa *tables = blob_begin(blob, m->g->ir, sizeof *tables);
    blob_point(blob, (void *)&tables->states, write_states(m->g->ir, &m->automaton->nfa));
    tables->has_tail = m->automaton->nfa.has_tail;

    tables->skip = skips[match->skip];
    tables->skip_site = gen_fault_code(m->g, RT_OK, match->skip_span);

    tables->tested_size = n->tested_size;
    tables->reading_size = n->size;
    tables->state_at = n->state->offset;
    tables->start_at = n->start->offset;
    tables->start_time_at = n->start_time ? n->start_time->offset : 0;
    tables->resume_at = n->resume ? n->resume->offset : 0;
    return tables;
}
