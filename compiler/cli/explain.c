/* weir explain: a script's plans as text, or its automata for Graphviz. */
#include "compiler/plan/explain.h"

#include <errno.h>
#include <stdio.h>

#include "compiler/cli/invocation.h"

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
    if (fputs(buffer_text(&out), stdout) != EOF && !fflush(stdout))
        return RT_EXIT_OK;
    fprintf(stderr, "weir: cannot write the plan: %s\n", strerror(errno));
    return RT_EXIT_RUN_FAILED;
}
