/* The weir command: text to plans, plans to an object, and the object to the job runner. */
#include <errno.h>
#include <stdio.h>

#include "compiler/backend/cache.h"
#include "compiler/backend/jit.h"
#include "compiler/cli/arguments.h"
#include "compiler/codegen/bitcode.h"
#include "compiler/codegen/program.h"
#include "compiler/plan/explain.h"
#include "compiler/support/files.h"
#include "runtime/connectors/connector.h"

enum { LARGEST_SCRIPT = 16 << 20 };

static const char script_symbol[] = "weir_script";

typedef struct {
    Arena arena;
    Arguments arguments;
    Source source;
    StatementList statements;
} Invocation;

static bool read_source(Invocation *s)
{
    const char *path = s->arguments.path;
    if (!path) {
        s->source = (Source){"<-e>", s->arguments.text, strlen(s->arguments.text)};
        return true;
    }
    Buffer text = {.arena = &s->arena};
    if (read_file(path, LARGEST_SCRIPT, &text)) {
        s->source = (Source){strcmp(path, "-") ? path : "<stdin>", buffer_text(&text), text.size};
        return true;
    }
    if (errno == EFBIG)
        fprintf(stderr, "weir: %s is over %d MB, the limit for a script\n", path,
                LARGEST_SCRIPT >> 20);
    else
        fprintf(stderr, "weir: cannot read %s: %s\n", path, strerror(errno));
    return false;
}

static bool check(Invocation *s)
{
    Diagnostics diagnostics = {&s->arena, &s->source, .report.arena = &s->arena};
    s->statements = bind_script(&diagnostics, s->arguments.settings);
    fputs(buffer_text(&diagnostics.report), stderr);
    return !diagnostics.errors;
}

static int explain(Invocation *s)
{
    Buffer out = {.arena = &s->arena};
    FOR_EACH (statement, s->statements) {
        Graph graph = graph_build(&s->arena, statement);
        if (out.size && !s->arguments.dot)
            buffer_printf(&out, "\n");
        (s->arguments.dot ? explain_as_dot : explain_graph)(&out, &graph);
    }
    if (s->arguments.dot && !out.size)
        fputs("weir: the script has no pattern to draw\n", stderr);
    if (fputs(buffer_text(&out), stdout) != EOF && !fflush(stdout))
        return RT_EXIT_OK;
    fprintf(stderr, "weir: cannot write the plan: %s\n", strerror(errno));
    return RT_EXIT_RUN_FAILED;
}

static Script plan_script(Invocation *s)
{
    Script script = {0};
    FOR_EACH (statement, s->statements) {
        ScriptStep step = {.graph = graph_build(&s->arena, statement)};
        if (statement->explain) {
            Buffer text = {.arena = &s->arena};
            explain_graph(&text, &step.graph);
            step.text = buffer_text(&text);
        }
        PUSH(&s->arena, script, step);
    }
    return script;
}

static Bytes compile(Invocation *s, Cpu cpu)
{
    Ir ir;
    ir_open(&ir, &s->arena);
    gen_script(&ir, &s->source, plan_script(s), script_symbol);
    Bytes object = machine_compile(&ir, cpu);
    ir_close(&ir);
    return object;
}

/* All that the object depends on, each part ending in a zero byte. */
static Bytes compiler_inputs(Invocation *s, Cpu cpu)
{
    Buffer all = {.arena = &s->arena};
    buffer_printf(&all, "%s %s %d %s", cpu.name, cpu.features, s->arguments.settings.count,
                  s->source.name);
    buffer_append(&all, "", 1);
    FOR_EACH (setting, s->arguments.settings) {
        buffer_printf(&all, "%s=%s", setting->key, setting->value);
        buffer_append(&all, "", 1);
    }
    buffer_append(&all, s->source.text, s->source.size);
    return (Bytes){all.bytes, all.size};
}

static Bytes object_to_run(Invocation *s)
{
    Cpu cpu = host_cpu(&s->arena);
    CacheEntry entry =
        s->arguments.no_cache ? (CacheEntry){0} : cache_entry(&s->arena, compiler_inputs(s, cpu));
    Bytes object = cache_read(&entry);
    if (!object.bytes) {
        object = compile(s, cpu);
        cache_write(&entry, object);
    }
    return object;
}

static bool reads_standard_input(const RtScript *script)
{
    for (uint32_t i = 0; i < script->statement_count; i++) {
        const weir_program *program = script->statements[i].program;
        for (uint32_t j = 0; program && j < program->input_count; j++)
            if (program->inputs[j].option_count &&
                rt_table_reads_standard_input(&program->inputs[j]))
                return true;
    }
    return false;
}

static int run(Invocation *s)
{
    Jit jit = {0};
    const RtScript *script = jit_load(&jit, &s->arena, object_to_run(s), script_symbol);
    int code = script ? RT_EXIT_REFUSED : RT_EXIT_RUN_FAILED;
    if (!script)
        fprintf(stderr, "weir: cannot load the compiled script: %s\n", jit.problem);
    else if (s->arguments.path && !strcmp(s->arguments.path, "-") && reads_standard_input(script))
        fputs("weir: the script and a table cannot both be read from standard input\n", stderr);
    else
        code = rt_job_run(script, &s->arguments.job);
    jit_close(&jit);
    return code;
}

static int dispatch(Invocation *s, int argc, char **argv)
{
    if (!arguments_parse(&s->arena, argc, argv, &s->arguments))
        return RT_EXIT_REFUSED;
    if (s->arguments.command == COMMAND_HELP) {
        print_help();
        return RT_EXIT_OK;
    }
    if (s->arguments.command == COMMAND_VERSION) {
        puts("weir " WEIR_VERSION);
        return RT_EXIT_OK;
    }
    if (!read_source(s) || !check(s))
        return RT_EXIT_REFUSED;
    switch (s->arguments.command) {
    case COMMAND_RUN: return run(s);
    case COMMAND_EXPLAIN: return explain(s);
    default: return RT_EXIT_OK;
    }
}

int main(int argc, char **argv)
{
    Invocation invocation = {0};
    int code = dispatch(&invocation, argc, argv);
    arena_free(&invocation.arena);
    return code;
}
