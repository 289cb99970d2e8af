#include "compiler/plan/lookup.h"

#include "compiler/plan/traits.h"

static IntList asked_columns(const weir_table *table)
{
    return (IntList){(int *)table->lookup_key, (int)table->lookup_key_count};
}

static void references(Plan *plan, References *r)
{
    FOR_EACH (column, plan->lookup.key)
        r->column(r, column);
}

static void drop_fields(Arena *arena, Plan *plan, bool *wanted)
{
    weir_table *table = &plan->lookup.scan->table;
    weir_field *fields = arena_copy(arena, table->fields, table->field_count * sizeof *fields);
    *wanted++ = true;
    for (int i = 0; i < (int)table->field_count; i++) {
        wanted[i] |= int_list_has(asked_columns(table), i);
        fields[i].unused = !wanted[i];
    }
    table->fields = fields;
}

static bool same(const Plan *a, const Plan *b)
{
    const Plan *x = a->lookup.scan;
    const Plan *y = b->lookup.scan;
    return a->lookup.padding == b->lookup.padding &&
           int_lists_equal(a->lookup.key, b->lookup.key) && operator_of(x)->same(x, y) &&
           int_lists_equal(asked_columns(&x->table), asked_columns(&y->table));
}

static void derive(Arena *arena, const Plan *plan, Traits *traits)
{
    Plan *scan = plan->lookup.scan;
    Traits *table = NEW(arena, Traits, CHANGES_INSERT, .rows = traits->rows);
    if (scan->primary_key.count)
        PUSH(arena, table->keys, scan->primary_key);
    scan->traits = table;
    traits->changes = plan->input->traits->changes;
    traits->holds = "the table's rows for one batch, and those that its cache keeps";
    if (has_key_among(table, asked_columns(&scan->table)))
        keep_input_keys(arena, plan, traits);
}

static void explain(Buffer *out, const Plan *plan, const struct Node *node)
{
    (void)node;
    const weir_table *table = &plan->lookup.scan->table;
    buffer_printf(out, "%s lookup join: asks %s for ",
                  plan->lookup.padding == RT_PAD_NEVER ? "Inner" : "Left", table->name);
    for (int i = 0; i < plan->lookup.key.count; i++)
        buffer_printf(out, "%s%s = %s", i ? ", " : "", table->fields[table->lookup_key[i]].name,
                      plan->columns.items[plan->lookup.key.items[i]].name);
    buffer_printf(out, "\n");
}

const Operator lookup_operator = {"Lookup",
                                  .passes_input = true,
                                  .keeps_order = true,
                                  .references = references,
                                  .drop = drop_fields,
                                  .same = same,
                                  .ignores_arrival = always,
                                  .derive = derive,
                                  .explain = explain};

/* ---- Sift ---- */

static void sift_references(Plan *plan, References *r)
{
    r->column(r, &plan->sift.found_column);
    r->column(r, &plan->sift.passes_column);
}

static void explain_sift(Buffer *out, const Plan *plan, const struct Node *node)
{
    (void)plan, (void)node;
    buffer_printf(out, "Keep the pairs that pass, and pad a row that has none\n");
}

const Operator sift_operator = {"Sift",
                                .passes_input = true,
                                .keeps_order = true,
                                .references = sift_references,
                                .ignores_arrival = always,
                                .derive = derive_unchanged,
                                .explain = explain_sift};
