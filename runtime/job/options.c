#include "runtime/job/options.h"

#include "runtime/connectors/check.h"
#include "runtime/connectors/variables.h"
#include "runtime/core/overrides.h"
#include "runtime/job/environment.h"
#include "runtime/job/given_settings.h"
#include "runtime/job/report.h"

static bool has_table(const RtScript *script, const char *name)
{
    for (uint32_t i = 0; i < script->statement_count; i++) {
        const weir_program *program = script->statements[i].program;
        if (program && rt_program_has_table(program, name))
            return true;
    }
    return false;
}

/* Cuts up `text`. Names and keys may both hold dots, so the longest name of a table wins. */
static bool split(const RtScript *script, char *text, weir_override *override)
{
    char *equals = strchr(text, '=');
    *equals = '\0';
    for (char *dot = equals; (dot = memrchr(text, '.', (size_t)(dot - text))); *dot = '.') {
        *dot = '\0';
        *override = (weir_override){text, dot + 1, equals + 1};
        if (has_table(script, text))
            return true;
    }
    rt_report("--option %s names no table that the script reads or writes", text);
    return false;
}

/* The plan, and the code that an executable holds, depend on these. */
static bool can_change(const char *key)
{
    static const char *const fixed[] = {"connector", "format", "key.format", "value.format", NULL};
    if (!rt_is_listed(fixed, key))
        return true;
    rt_report("--option cannot set a table's '%s', which is compiled in", key);
    return false;
}

static bool is_well_formed(const weir_override *override)
{
    if (!rt_has_malformed_variable(override->value))
        return true;
    rt_report("--option %s.%s has a ${ that opens no variable; %s", override->table, override->key,
              RT_VARIABLE_HELP);
    return false;
}

/* The tables are rt_override_options' copies. EXPLAIN ANALYZE opens no sink. */
static bool expand_tables(RtArena *arena, const RtStatement *statement, const RtJobFlags *flags)
{
    const weir_program *program = statement->program;
    for (uint32_t i = 0; i < program->input_count; i++)
        if (!rt_expand_options(arena, (weir_table *)&program->inputs[i], flags))
            return false;
    for (uint32_t i = 0; !statement->node_ends && i < program->output_count; i++)
        if (!rt_expand_options(arena, (weir_table *)&program->outputs[i], flags))
            return false;
    return true;
}

/* A plan for input that ends may hold all of its results back until then. */
static bool inputs_still_end(const weir_program *compiled, const weir_program *program)
{
    for (uint32_t i = 0; i < program->input_count; i++) {
        const weir_table *input = &program->inputs[i];
        if (rt_table_is_bounded(&compiled->inputs[i]) && !rt_table_is_bounded(input) &&
            rt_table_check(input, RT_TABLE_READ, &(RtOptionProblem){0})) {
            rt_report("--option cannot make table %s endless, as the script was planned for input "
                      "that ends",
                      input->name);
            return false;
        }
    }
    return true;
}

static const RtScript *no_memory(void)
{
    rt_report("out of memory");
    return NULL;
}

const RtScript *rt_script_with_options(RtArena *arena, const RtScript *script,
                                       const RtJobFlags *flags)
{
    weir_override overrides[RT_JOB_OPTIONS_MAX];
    for (size_t i = 0; i < flags->option_count; i++) {
        char *text = rt_arena_copy(arena, flags->options[i], strlen(flags->options[i]) + 1);
        if (!text)
            return no_memory();
        if (!split(script, text, &overrides[i]) || !can_change(overrides[i].key) ||
            !is_well_formed(&overrides[i]))
            return NULL;
    }
    RtConfig config = {0};
    if (flags->config && !rt_config_read(&config, arena, flags->config))
        return NULL;
    RtScript *copy = rt_arena_copy(arena, script, sizeof *script);
    RtStatement *statements =
        rt_arena_copy(arena, script->statements, script->statement_count * sizeof *statements);
    if (!copy || !statements)
        return no_memory();
    copy->statements = statements;
    for (uint32_t i = 0; i < script->statement_count; i++) {
        if (!statements[i].program)
            continue;
        statements[i].program =
            rt_override_options(arena, statements[i].program, overrides, flags->option_count);
        if (!statements[i].program)
            return no_memory();
        if ((!flags->only_previews && !expand_tables(arena, &statements[i], flags)) ||
            (!statements[i].text && !rt_settle_settings(arena, &statements[i], &config, flags)) ||
            !inputs_still_end(script->statements[i].program, statements[i].program))
            return NULL;
    }
    return copy;
}
