#include "runtime/core/trace.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

#include "runtime/core/fault.h"
#include "runtime/core/query.h"
#include "runtime/values/nested.h"

void rt_line_add(RtLine *line, const char *format, ...)
{
    if (line->size >= line->capacity)
        return;
    va_list arguments;
    va_start(arguments, format);
    line->size +=
        (size_t)vsnprintf(line->text + line->size, line->capacity - line->size, format, arguments);
    va_end(arguments);
}

void rt_line_add_variables(RtLine *line, const RtPattern *pattern, uint64_t variables,
                           const char *before_last)
{
    for (uint64_t left = variables; left; left &= left - 1) {
        const char *separator = left & (left - 1) ? ", " : before_last;
        rt_line_add(line, "%s%s", left == variables ? "" : separator,
                    pattern->names[__builtin_ctzll(left)]);
    }
}

static void send(const RtTrace *trace, const char *text)
{
    const RtNode *node = &trace->matcher->keyed.stage.node;
    node->query->trace.write(node->query->trace.user, node, text);
}

/* ---- Finding the key ---- */

/* Takes the piece off the front of the text at `user`, or else makes that NULL. */
static void expect(void *user, RtSpan piece)
{
    const char **rest = user;
    size_t size = rt_span_size(piece);
    bool is_there = *rest && strnlen(*rest, size) == size && !memcmp(*rest, piece.begin, size);
    *rest = is_there ? *rest + size : NULL;
}

static void expect_word(const char **rest, const char *word, size_t size)
{
    *rest = *rest && !strncasecmp(*rest, word, size) ? *rest + size : NULL;
}

static void expect_value(const char **rest, const weir_type *type, const void *value)
{
    char text[RT_SPELLING_MAX];
    if (!value)
        expect_word(rest, "NULL", strlen("NULL"));
    else if (rt_type_is_view(*type))
        rt_spell_view(&(RtSpeller){expect, (void *)rest}, type, value);
    else
        expect_word(rest, text, rt_spell_value(type, value, text));
}

static bool is_wanted(const RtMatcher *matcher, const RtMatchKey *key)
{
    const char *rest = matcher->keyed.stage.node.query->trace.key;
    for (uint32_t i = 0; rest && i < rt_matcher_spec(matcher)->pattern.key_count; i++) {
        RtKeyValue value = rt_matcher_key_value(matcher, key, i);
        expect_word(&rest, ",", i > 0);
        expect_value(&rest, &value.field->type, value.is_null ? NULL : value.bytes);
    }
    return rest && !*rest;
}

/* ---- Rows ---- */

void rt_trace_arrival(RtTrace *trace, RtMatchKey *key, size_t index)
{
    if (trace->matcher->has_ended) /* the row is a filler, which lets waiting rows through */
        return;
    key->is_traced = is_wanted(trace->matcher, key);
    if (!key->is_traced)
        return;
    trace->forgotten = ++trace->rows - key->seen;
    char text[RT_MESSAGE_MAX], row[RT_MESSAGE_MAX / 2];
    snprintf(text, sizeof text, "row %" PRIu64 ": %s", trace->rows,
             rt_spell_row(&trace->matcher->keyed.stage, index, row, sizeof row));
    send(trace, text);
}

static uint64_t shown_number(const RtTrace *trace, uint64_t number)
{
    return number + trace->forgotten - rt_matcher_spec(trace->matcher)->lookahead;
}

void rt_trace_row_end(RtTrace *trace, uint64_t number, uint64_t offered, uint64_t accepted,
                      uint64_t merged)
{
    const RtMatcherSpec *spec = rt_matcher_spec(trace->matcher);
    char text[RT_MESSAGE_MAX];
    RtLine line = {text, sizeof text};
    rt_trace_flush(trace);
    rt_line_add(&line, "  row %" PRIu64 " was offered to %s", shown_number(trace, number),
                offered ? "" : "no variable");
    rt_line_add_variables(&line, &spec->pattern, offered, " and ");
    rt_line_add(&line, "; it fitted %s", accepted ? "" : "none");
    rt_line_add_variables(&line, &spec->pattern, accepted, " and ");
    if (merged)
        rt_line_add(&line, "; %" PRIu64 " of the attempts merged into earlier ones", merged);
    send(trace, text);
}

/* ---- Attempts ---- */

static void add_event(RtLine *line, const RtTrace *trace)
{
    static const char *const verbs[] = {[RT_BEGAN] = "began",
                                        [RT_MOVED] = "moved",
                                        [RT_DIED] = "died",
                                        [RT_EXPIRED] = "expired",
                                        [RT_MATCHED] = "matched",
                                        [RT_SKIPPED] = "skipped by that match",
                                        [RT_LEFT_OPEN] = "open at the end of input,",
                                        [RT_LEFT_WAITING] = "waiting at the end of input"};
    const RtPattern *pattern = &rt_matcher_spec(trace->matcher)->pattern;
    const RtEvent *event = &trace->event;
    if (event->kind <= RT_MOVED && !event->takers)
        rt_line_add(line, "finished without this row");
    else
        rt_line_add(line, "%s", verbs[event->kind]);
    if (event->takers)
        rt_line_add(line, event->kind == RT_BEGAN ? " in " : " to ");
    rt_line_add_variables(line, pattern, event->takers, " or ");
    if (event->note.taker)
        rt_line_add(line, " after %s", pattern->names[event->note.taker - 1]);
    if (event->note.keeper)
        rt_line_add(line, "; greedy %s had kept a row from %s",
                    pattern->names[event->note.keeper - 1], pattern->names[event->note.denied - 1]);
    if (event->may_grow)
        rt_line_add(line, "; a match, which waits for a better one");
    if (event->waits_for)
        rt_line_add(line, "; a match, which waits for attempt %" PRIu64,
                    shown_number(trace, event->waits_for));
}

void rt_trace_flush(RtTrace *trace)
{
    if (!trace->first)
        return;
    char text[RT_MESSAGE_MAX];
    RtLine line = {text, sizeof text};
    uint64_t first = shown_number(trace, trace->first), last = shown_number(trace, trace->last);
    if (first == last)
        rt_line_add(&line, "  attempt %" PRIu64 ": ", first);
    else
        rt_line_add(&line, "  attempts %" PRIu64 "-%" PRIu64 ": ", first, last);
    add_event(&line, trace);
    trace->first = 0;
    send(trace, text);
}

static bool are_alike(const RtEvent *a, const RtEvent *b)
{
    return a->kind == b->kind && a->takers == b->takers && a->may_grow == b->may_grow &&
           a->waits_for == b->waits_for && !memcmp(&a->note, &b->note, sizeof a->note);
}

void rt_trace_event(RtTrace *trace, uint64_t start, RtEvent event)
{
    if (start != trace->last + 1 || !are_alike(&event, &trace->event))
        rt_trace_flush(trace);
    trace->first = trace->first ? trace->first : start;
    trace->last = start;
    trace->event = event;
}
