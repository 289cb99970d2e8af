#include "compiler/codegen/match.h"

#include "runtime/core/matcher.h"

#define KEY_FIELD(g, key, field) ir_offset((g)->ir, key, offsetof(RtMatchKey, field))

/* ---- What is read, and where it is kept ---- */

Input *match_input(const MatchGen *m, int column, int step)
{
    FOR_EACH (input, m->inputs)
        if (input->column == column && input->step == step)
            return input;
    return NULL;
}

Input *match_need_input(MatchGen *m, int column, int step, bool in_row)
{
    if (!match_input(m, column, step))
        PUSH(m->g->arena, m->inputs, {.column = column, .step = step});
    Input *input = match_input(m, column, step);
    if (in_row && !input->cell.payload)
        input->cell = cell_add(m->g->arena, &m->row, m->node->input->columns.items[column].type, 1);
    return input;
}

const Accumulator *match_accumulator(const MatchGen *m, const Expr *call)
{
    FOR_EACH (accumulator, m->accumulators)
        if (expr_equal(accumulator->call, call))
            return accumulator;
    return NULL;
}

static bool need_operand(void *context, const Expr *node)
{
    if (node->kind == EXPR_NAVIGATION)
        match_need_input(context, node->navigation.column, node->navigation.step, true);
    return true;
}

void match_need_aggregate(MatchGen *m, const Expr *call, Layout *layout)
{
    if (!match_accumulator(m, call))
        PUSH(m->g->arena, m->accumulators, accumulator_add(m->g->arena, layout, call));
    expr_walk(call, need_operand, m);
}

/* The row being matched is `lookahead` rows behind the one that has just arrived. */
static int rows_back(const MatchGen *m, const Input *input)
{
    return m->automaton->lookahead - input->step;
}

static Layout lay_out_history(MatchGen *m)
{
    Arena *arena = m->g->arena;
    ColumnList columns = m->node->input->columns;
    int *lengths = NEW_ARRAY(arena, int, columns.count);
    FOR_EACH (input, m->inputs)
        while (lengths[input->column] < rows_back(m, input))
            lengths[input->column] = lengths[input->column] ? 2 * lengths[input->column] : 1;

    Layout layout = {0};
    m->history = NEW_ARRAY(arena, Cell, columns.count);
    for (int i = 0; i < columns.count; i++) {
        if (lengths[i])
            m->history[i] = cell_add(arena, &layout, columns.items[i].type, lengths[i]);
        m->counts_rows |= lengths[i] > 1;
    }
    return layout;
}

/* ---- The pattern's functions ---- */

static Value row_leaf(Gen *g, const Scope *scope, const Expr *node)
{
    const MatchScope *s = (const MatchScope *)scope;
    return cell_load(g, match_input(s->m, node->navigation.column, node->navigation.step)->cell,
                     s->row, NULL);
}

MatchScope match_row_scope(MatchGen *m, IrValue row)
{
    return (MatchScope){{row_leaf}, m, .row = row};
}

void match_take(const MatchScope *scope, int variable, IrValue taken)
{
    MatchGen *m = scope->m;
    if (m->engine->capture)
        m->engine->capture(scope, variable, taken);
    FOR_EACH (accumulator, m->accumulators)
        if (accumulator->call->aggregate.variable == variable)
            accumulator_take(m->g, accumulator, scope->reading, taken, &scope->scope,
                             keyed_heap(m->g));
}

/* Whether a row may be given to a dead reading, to spare a test. */
static bool may_take_in_vain(const MatchGen *m)
{
    FOR_EACH (accumulator, m->accumulators)
        if (expr_has_user_call(accumulator->call))
            return false;
    return true;
}

void match_define_take(MatchGen *m)
{
    Ir *ir = m->g->ir;
    gen_begin_callback(m->g, "pattern_take");
    MatchScope scope = match_row_scope(m, ir_parameter(ir, 2));
    scope.reading = ir_parameter(ir, 1);
    IrValue variable = ir_parameter(ir, 3);
    IrValue possible = ir_parameter(ir, 4);
    IrValue wanted = may_take_in_vain(m) ? ir_parameter(ir, 5) : ir_bool(ir, false);

    match_take(&scope, ANY_VARIABLE,
               ir_or(ir, wanted, ir_compare(ir, LLVMIntNE, variable, ir_i32(ir, RT_NO_VARIABLE))));
    for (int v = 0; v < m->match->variables.count; v++) {
        IrValue bit = ir_i64(ir, (int64_t)rt_variable_bit(v));
        IrIf may = ir_if(ir, ir_nonzero(ir, ir_binary(ir, LLVMAnd, possible, bit)),
                         m->match->variables.items[v].name);
        IrValue alone = ir_and(ir, wanted, ir_compare(ir, LLVMIntEQ, possible, bit));
        match_take(&scope, v, ir_or(ir, alone, ir_compare(ir, LLVMIntEQ, variable, ir_i32(ir, v))));
        ir_end_if(ir, &may);
    }
    ir_return(ir, ir_i32(ir, RT_OK));
}

static Value match_time(Gen *g, const MatchGen *m, const Expr *node)
{
    SqlType type = m->node->input->columns.items[m->match->time_column].type;
    Value now = value_of(g, ir_load(g->ir, g->ir->i64, GEN_STAGE_FIELD(g, RtMatcher, now)), type);
    return value_cast(g, now, node->type, node->span);
}

static Value measure_leaf(Gen *g, const Scope *scope, const Expr *node)
{
    const MatchScope *s = (const MatchScope *)scope;
    if (node->kind == EXPR_MATCH_TIME)
        return match_time(g, s->m, node);
    if (node->kind == EXPR_AGGREGATE)
        return accumulator_result(g, match_accumulator(s->m, node), s->reading);
    return s->m->engine->navigate(g, s, node);
}

static void gen_emit(MatchGen *m)
{
    Gen *g = m->g;
    Ir *ir = g->ir;
    gen_begin_callback(g, "pattern_emit");
    MatchScope scope = {{measure_leaf},
                        m,
                        .key = ir_parameter(ir, 1),
                        .reading = ir_parameter(ir, 2),
                        .where = ir_parameter(ir, 3),
                        .slots = ir_parameter(ir, 4),
                        .variable = RT_NO_VARIABLE};
    if (m->engine->extract)
        scope.reading = m->engine->extract(&scope);
    Value *values = NEW_ARRAY(g->arena, Value, m->node->head->columns.count);
    gen_load_key(g, &m->keyed.key, scope.key, values);
    for (int i = 0; i < m->match->measures.count; i++)
        values[m->match->partition.count + i] =
            gen_expr(g, m->match->measures.items[i], &scope.scope);
    gen_emit_row(g, m->node, values, NULL);
    ir_return(ir, ir_i32(ir, RT_OK));
}

/* ---- The work for a row ---- */

static bool reads_time(const MatchGen *m)
{
    return m->match->within || m->automaton->reads_match_time;
}

/* Timers that are due by a row's time fire before it. */
static void pass_time(MatchGen *m, const Reader *reader)
{
    Gen *g = m->g;
    Ir *ir = g->ir;
    if (!reads_time(m))
        return;
    IrValue time = reader_value(g, reader, m->match->time_column, g->row_index).payload;
    if (m->uses_timers) {
        IrValue next_due = ir_load(ir, ir->i64, GEN_STAGE_FIELD(g, RtMatcher, timers.next_due));
        IrIf due = ir_if_unlikely(ir, ir_compare(ir, LLVMIntSGE, time, next_due), "due");
        gen_check_fault(g, IR_CALL(ir, "rt_matcher_fire", g->stage, time));
        ir_end_if(ir, &due);
    }
    ir_store(ir, time, GEN_STAGE_FIELD(g, RtMatcher, now));
}

static IrValue ring_index(Ir *ir, Cell ring, IrValue seen, int back)
{
    return ir_binary(ir, LLVMAnd, ir_binary(ir, LLVMSub, seen, ir_i64(ir, back)),
                     ir_i64(ir, ring.payload->count - 1));
}

/* Gives each input its value, and adds the arriving row to the key's history. */
static void read_inputs(MatchGen *m, const Reader *reader, IrValue key, IrValue seen)
{
    Gen *g = m->g;
    Ir *ir = g->ir;
    for (int column = 0; column < reader->columns.count; column++) {
        Cell ring = m->history[column];
        Input *current = match_input(m, column, m->automaton->lookahead);
        if (!current && !ring.payload)
            continue;
        Value arriving = reader_value(g, reader, column, g->row_index);
        if (ring.payload || current->stored)
            arriving = gen_keep_text(g, arriving, ir_bool(ir, true), keyed_heap(g));
        if (current)
            current->value = arriving;
        if (!ring.payload)
            continue;
        FOR_EACH (input, m->inputs)
            if (input->column == column && input != current)
                input->value =
                    cell_load(g, ring, key, ring_index(ir, ring, seen, rows_back(m, input)));
        cell_store(g, ring, key, ring_index(ir, ring, seen, 0), arriving);
    }
}

static void match_row(MatchGen *m, IrValue key, IrValue number)
{
    Gen *g = m->g;
    Ir *ir = g->ir;
    IrValue row = ir_stack(ir, m->row_size, "row");
    FOR_EACH (input, m->inputs)
        if (input->cell.payload)
            cell_store(g, input->cell, row, NULL, input->value);
    m->engine->complete_row(m, row, number);
    gen_check_fault(g, IR_CALL(ir, "engine_row", g->stage, key, row, g->row_index, m->cursor));
}

/* Whether the end of the input can release a match. */
static bool can_end_with_match(const MatchGen *m)
{
    return m->automaton->lookahead || m->automaton->why_no_dfa || m->automaton->dfa.can_be_urgent;
}

static void take_row(Keyed *k, const Reader *reader, IrValue key)
{
    MatchGen *m = (MatchGen *)k;
    Gen *g = m->g;
    Ir *ir = g->ir;
    IR_CALL(ir, "engine_prefetch", keyed_found(g, RT_PREFETCH_DISTANCE));
    pass_time(m, reader);

    IrValue seen = m->counts_rows ? ir_load(ir, ir->i64, KEY_FIELD(g, key, seen)) : ir_i64(ir, 0);
    IrValue number = ir_binary(ir, LLVMAdd, seen, ir_i64(ir, 1));
    if (m->counts_rows)
        ir_store(ir, number, KEY_FIELD(g, key, seen));
    if (can_end_with_match(m))
        ir_store(ir, keyed_arrival(g), KEY_FIELD(g, key, arrival));
    read_inputs(m, reader, key, seen);

    IrIf primed =
        ir_if(ir, ir_compare(ir, LLVMIntUGE, seen, ir_i64(ir, m->automaton->lookahead)), "primed");
    match_row(m, key, number);
    ir_end_if(ir, &primed);
}

static void begin_rows(Keyed *k)
{
    Gen *g = k->g;
    IrValue cursor = ((MatchGen *)k)->cursor = ir_stack(g->ir, sizeof(char *), "cursor");
    ir_store(g->ir, ir_load(g->ir, g->ir->pointer, GEN_STAGE_FIELD(g, RtKeyed, workspace)), cursor);
}

static IrValue end_rows(Keyed *k)
{
    return IR_CALL(k->g->ir, "engine_end_rows", k->g->stage, ((MatchGen *)k)->cursor);
}

/* ---- The node ---- */

static int64_t ticks_per_result_tick(const MatchGen *m)
{
    FOR_EACH (column, m->node->head->columns)
        if (column->time == TIME_EVENT && m->match->time_column >= 0)
            return rt_ticks_per_second(
                       m->node->input->columns.items[m->match->time_column].type.precision) /
                   rt_ticks_per_second(column->type.precision);
    return 1;
}

/* A state is the RtMatchKey, the history and the engine's part. */
static void lay_out_state(MatchGen *m)
{
    Arena *arena = m->g->arena;
    Keyed *k = &m->keyed;
    k->state = lay_out_history(m);
    m->engine_at = keyed_finish_layout(
        k, m->counts_rows ? sizeof(RtMatchKey) : offsetof(RtMatchKey, seen), m->engine_size);
    FOR_EACH (offset, m->engine_texts)
        PUSH(arena, k->more_texts, (int)m->engine_at + *offset);
    if (m->item_size)
        PUSH(arena, k->lists, {NULL, offsetof(RtMatchKey, items), m->item_size, m->item_texts});
}

static void choose_engine(Gen *g, const Node *node, MatchGen *m)
{
    static const Engine *const fastest_first[] = {&dfa_engine, &lanes_engine, &nfa_engine};
    const Automaton *automaton = node->automaton;
    const Engine *const *engine = fastest_first;
    do
        *m = (MatchGen){keyed_begin(g, node, false),
                        g,
                        node,
                        automaton->match,
                        automaton,
                        *engine++,
                        .uses_timers = automaton->match->within && !automaton->lookahead,
                        .counts_rows = automaton->lookahead};
    while (!m->engine->lay_out(m));
}

IrValue gen_match(Gen *g, const Node *node)
{
    Ir *ir = g->ir;
    const Automaton *automaton = node->automaton;
    const Match *match = automaton->match;
    MatchGen m;
    choose_engine(g, node, &m);
    Blob blob;
    RtMatcherSpec *spec = blob_begin(&blob, ir, sizeof *spec);
    lay_out_state(&m);
    m.keyed.before_rows = begin_rows;
    m.keyed.take_row = take_row;
    m.keyed.after_rows = end_rows;
    m.keyed.any_column_can_be_null = automaton->lookahead; /* in the rows that end the input */
    spec->time_column = match->time_column;
    spec->lookahead = (uint32_t)automaton->lookahead;
    spec->keeps_history = automaton->keeps_history;
    spec->reads_time = reads_time(&m);
    spec->follows_clock = match->time_column >= 0 &&
                          node->input->columns.items[match->time_column].time == TIME_PROCESSING;
    spec->ends_by_timers = m.uses_timers || !can_end_with_match(&m);
    spec->ticks_per_result_tick = ticks_per_result_tick(&m);

    ir_link_bitcode(ir, m.engine->bitcode);
    gen_emit(&m);
    m.engine->define(&m);
    keyed_describe(&m.keyed, &blob, &spec->keyed);
    blob_point(&blob, (void *)&spec->expire, ir_runtime_function(ir, "engine_expire"));
    blob_point(&blob, (void *)&spec->has_attempts, ir_runtime_function(ir, "engine_has_attempts"));
    ir_retire_functions(ir, "engine_");
    ir_retire_functions(ir, "pattern_");
    return blob_end(&blob, "match.spec");
}
