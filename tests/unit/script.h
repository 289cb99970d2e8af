/* For tests of the front end. In a script, « and » stand around what a report must point at. */
#pragma once

#include "compiler/bind/bind.h"
#include "tests/unit/unit.h"

typedef struct {
    Arena arena;
    Source source;
    Diagnostics d;
    Span marked;
} Script;

static inline Script *script_open(const char *marked_text)
{
    Script *script = calloc(1, sizeof *script);
    assert_non_null(script);
    Buffer text = {.arena = &script->arena};
    for (const char *at = marked_text; *at;) {
        bool opens = strncmp(at, "«", strlen("«")) == 0;
        if (opens || strncmp(at, "»", strlen("»")) == 0) {
            *(opens ? &script->marked.start : &script->marked.end) = (uint32_t)text.size;
            at += strlen("«");
        } else {
            buffer_append(&text, at++, 1);
        }
    }
    script->source = (Source){"t.sql", buffer_text(&text), text.size};
    script->d = (Diagnostics){.arena = &script->arena, .source = &script->source};
    return script;
}

static inline void script_close(Script *script)
{
    arena_free(&script->arena);
    free(script);
}

static inline void assert_no_report(const Script *script)
{
    if (script->d.report.size)
        fail_msg("%s", script->d.report.bytes);
}

/* There is just one report. It is at the marks, if there are any, and holds the words. */
static inline void assert_one_report(const Script *script, ReportedList reports, const char *words)
{
    const char *report = buffer_text(&script->d.report);
    bool fits = reports.count == 1 && strstr(report, words);
    if (fits && span_is_place(script->marked))
        fits = reports.items[0].span.start == script->marked.start &&
               reports.items[0].span.end == script->marked.end;
    if (!fits)
        fail_msg("%.300s\nwanted \"%s\" at %u-%u, but got:\n%s", script->source.text, words,
                 script->marked.start, script->marked.end, report);
}

typedef struct {
    const char *text, *words;
} Refusal;

static inline void assert_refused(const char *prelude, const Refusal *refusals, int count)
{
    for (int i = 0; i < count; i++) {
        Arena arena = {0};
        Script *script = script_open(arena_printf(&arena, "%s%s", prelude, refusals[i].text));
        bind_script(&script->d, (OuterSettings){0});
        assert_one_report(script, script->d.errors_shown, refusals[i].words);
        script_close(script);
        arena_free(&arena);
    }
}

/* `before`, `count` times `open`, `middle`, `count` times `close`. */
static inline const char *repeated(Arena *arena, const char *before, const char *open, int count,
                                   const char *middle, const char *close)
{
    Buffer text = {.arena = arena};
    buffer_printf(&text, "%s", before);
    for (int i = 0; i < count; i++)
        buffer_append(&text, open, strlen(open));
    buffer_printf(&text, "%s", middle);
    for (int i = 0; i < count; i++)
        buffer_append(&text, close, strlen(close));
    return buffer_text(&text);
}
