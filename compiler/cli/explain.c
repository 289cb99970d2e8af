/* weir explain: a script's plans as text, or its automata for Graphviz. */
#include "compiler/plan/explain.h"

#include <stdio.h>

#include "compiler/cli/invocation.h"
#include "runtime/job/escaped.h"
#include "runtime/job/report.h"

int command_explain(Invocation *s)
{
    Buffer out = {.arena = &s->arena};
    FOR_EACH (statement, s->statements) {
        if (statement->text)
            continue;
        statement->details.changelog_mode |= s->arguments.details.changelog_mode;
        statement->details.estimated_cost |= s->arguments.details.estimated_cost;
        Graph graph = graph_build(&s->arena, statement);
        if (s->arguments.dot)
            explain_as_dot(&out, &graph);
        else
            buffer_printf(&out, "%s%s", out.size ? "\n" : "",
                          explanation(&s->arena, &graph, statement->details, &(IntList){0}));
    }
    if (s->arguments.dot && !out.size)
        fputs("weir: the script has no pattern to draw\n", stderr);
    RtIo io = {0};
    if (rt_print_text(&io, (RtBytes){buffer_text(&out), out.size}))
        return RT_EXIT_OK;
    rt_report("%s", io.failure);
    return RT_EXIT_RUN_FAILED;
}
