#include "runtime/core/overrides.h"

static bool is_named(const weir_table *table, const char *name)
{
    return table->name && strcmp(table->name, name) == 0;
}

bool rt_program_has_table(const weir_program *program, const char *name)
{
    bool found = false;
    for (uint32_t i = 0; i < program->input_count; i++)
        found |= is_named(&program->inputs[i], name);
    for (uint32_t i = 0; i < program->output_count; i++)
        found |= is_named(&program->outputs[i], name);
    return found;
}

static bool override_table(RtArena *arena, weir_table *table, const weir_override *overrides,
                           size_t count)
{
    weir_option *options =
        rt_arena_allocate(arena, (table->option_count + count) * sizeof *options);
    if (!options)
        return false;
    for (uint32_t i = 0; i < table->option_count; i++)
        options[i] = table->options[i];
    table->options = options;
    for (const weir_override *given = overrides; given < overrides + count; given++) {
        if (!is_named(table, given->table))
            continue;
        weir_option option = {rt_arena_copy(arena, given->key, strlen(given->key) + 1),
                              rt_arena_copy(arena, given->value, strlen(given->value) + 1)};
        if (!option.key || !option.value)
            return false;
        options[table->option_count++] = option;
    }
    return true;
}

static const weir_table *override_tables(RtArena *arena, const weir_table *tables,
                                         uint32_t table_count, const weir_override *overrides,
                                         size_t count)
{
    weir_table *copies = rt_arena_copy(arena, tables, table_count * sizeof *tables);
    for (uint32_t i = 0; copies && i < table_count; i++)
        if (!override_table(arena, &copies[i], overrides, count))
            return NULL;
    return copies;
}

const weir_program *rt_override_options(RtArena *arena, const weir_program *program,
                                        const weir_override *overrides, size_t count)
{
    weir_program *copy = rt_arena_copy(arena, program, sizeof *program);
    if (!copy)
        return NULL;
    copy->inputs = override_tables(arena, copy->inputs, copy->input_count, overrides, count);
    copy->outputs = override_tables(arena, copy->outputs, copy->output_count, overrides, count);
    return copy->inputs && copy->outputs ? copy : NULL;
}
