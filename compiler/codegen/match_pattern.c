/* The RtPattern: what the runtime needs to speak of a pattern and its keys. */
#include "compiler/codegen/match.h"

_Static_assert(MAX_PATTERN_VARIABLES == WEIR_MAX_PATTERN_VARIABLES, "the statistics hold them all");

static IrValue gen_names(Ir *ir, const Match *match)
{
    Blob blob;
    const char **name =
        (const char **)blob_begin(&blob, ir, (size_t)match->variables.count * sizeof *name);
    FOR_EACH (variable, match->variables)
        blob_point_at_string(&blob, (const void *)name++, variable->name);
    return blob_end(&blob, "match.names");
}

static IrValue gen_key_columns(Ir *ir, const Key *key)
{
    RtKeyColumn *columns = NEW_ARRAY(ir->arena, RtKeyColumn, key->columns.count);
    for (int i = 0; i < key->columns.count; i++) {
        Cell cell = key->cells[i];
        columns[i] = (RtKeyColumn){(uint32_t)key->columns.items[i], cell.payload->offset,
                                   cell.present ? cell.present->offset : 0};
    }
    return ir_bytes(ir, columns, (size_t)key->columns.count * sizeof *columns);
}

void match_describe_pattern(const MatchGen *m, Blob *blob, RtPattern *pattern)
{
    Ir *ir = m->g->ir;
    const Match *match = m->match;
    pattern->site = gen_fault_code(m->g, RT_OK, match->pattern->span);
    blob_point(blob, (void *)&pattern->names, gen_names(ir, match));
    pattern->variable_count = (uint32_t)match->variables.count;
    pattern->first_variable = match->has_start_anchor;
    FOR_EACH_EDGE (edge, &m->automaton->nfa, RT_STATE_START)
        pattern->starters |= rt_variable_bit(edge->move.variable);
    pattern->is_flat = !match->is_standard;
    pattern->has_within = match->within;
    pattern->expires_late = match->within && m->engine == &dfa_engine;
    pattern->within = m->uses_timers ? match->within : 0;
    blob_point(blob, (void *)&pattern->state_takers, m->state_takers);
    blob_point(blob, (void *)&pattern->watched, m->watched_nfa);
    blob_point(blob, (void *)&pattern->key_columns, gen_key_columns(ir, &m->keyed.key));
    pattern->key_count = (uint32_t)m->keyed.key.columns.count;
}
