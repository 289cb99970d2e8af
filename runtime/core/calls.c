#include "runtime/core/calls.h"

#include <stdarg.h>
#include <stdio.h>

#include "runtime/values/text.h"
#include "runtime/values/utf8.h"

enum { NOTE_SLOTS = 16384 };
static const size_t notes_size = NOTE_SLOTS * sizeof(RtNote *);

__attribute__((format(printf, 2, 3))) static void fail(weir_call *call, const char *format, ...)
{
    RtCalls *calls = (RtCalls *)call;
    if (calls->outcome) /* the first failure is the cause of any other */
        return;
    char text[2 * RT_CALL_MESSAGE_MAX] = ""; /* longer, so that a cut is marked */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    rt_spell_excerpt(text, strlen(text), calls->message, sizeof calls->message);
    calls->outcome = RT_FUNCTION_FAILED;
}

static void *allocate(weir_call *call, size_t size)
{
    RtCalls *calls = (RtCalls *)call;
    void *block = size > RT_TEXT_MAX ? NULL : rt_arena_allocate(calls->scratch, size ? size : 1);
    if (!block && !calls->outcome)
        calls->outcome = size > RT_TEXT_MAX ? RT_TEXT_TOO_LONG : RT_NO_MEMORY;
    calls->allocated = block;
    return block;
}

void rt_calls_open(RtCalls *calls, RtMemory *memory, void *user)
{
    calls->call = (weir_call){.user = user, .fail = fail, .allocate = allocate};
    calls->note_memory.memory = memory;
}

void rt_calls_close(RtCalls *calls)
{
    if (calls->notes)
        rt_free(calls->note_memory.memory, (void *)calls->notes, notes_size);
    rt_arena_free(&calls->note_memory);
}

static RtOutcome keep_text(RtCalls *calls, weir_text *text)
{
    const char *bytes = weir_text_bytes(text);
    if (text->size > RT_TEXT_MAX)
        return RT_TEXT_TOO_LONG;
    if (!bytes || !rt_is_utf8((RtSpan){bytes, bytes + text->size}))
        return RT_BAD_RESULT;
    *text = weir_text_of(bytes, text->size); /* comparisons rely on its head and its padding */
    return bytes == calls->allocated || rt_arena_keep_text(calls->scratch, text) ? RT_OK
                                                                                 : RT_NO_MEMORY;
}

void rt_calls_keep_text(RtCalls *calls, weir_text *text)
{
    if (!calls->outcome && !calls->call.is_null)
        calls->outcome = (uint8_t)keep_text(calls, text);
    calls->allocated = NULL;
}

/* Where the latest message is, or else where it belongs. */
static uint32_t find_note(const RtCalls *calls, uint32_t site)
{
    enum { FNV_PRIME = 16777619 };
    uint32_t hash = site;
    for (const char *at = calls->message; *at; at++)
        hash = (hash ^ (uint8_t)*at) * FNV_PRIME;
    for (uint32_t slot = (hash ^ hash >> 16) % NOTE_SLOTS;; slot = (slot + 1) % NOTE_SLOTS) {
        const RtNote *note = calls->notes[slot];
        if (!note || (note->site == site && strcmp(note->message, calls->message) == 0))
            return slot;
    }
}

static bool add_note(RtCalls *calls, uint32_t slot, uint32_t site)
{
    size_t size = strlen(calls->message) + 1;
    RtNote *note = rt_arena_allocate(&calls->note_memory, sizeof *note + size);
    if (!note)
        return false;
    note->site = site;
    memcpy(note->message, calls->message, size);
    calls->notes[slot] = note;
    calls->note_count++;
    return true;
}

RtFault rt_calls_fault(RtCalls *calls, RtFault site, bool deferred)
{
    if (calls->outcome != RT_FUNCTION_FAILED)
        return site | calls->outcome;
    if (!calls->notes)
        calls->notes = (const RtNote **)rt_allocate_zeroed(calls->note_memory.memory, notes_size);
    if (!calls->notes)
        return RT_NO_MEMORY;

    uint32_t slot = find_note(calls, site >> RT_FAULT_SITE_SHIFT);
    if (!calls->notes[slot]) {
        if (deferred && calls->note_count >= RT_MOST_NOTES) /* any other is the query's last */
            return site | RT_FUNCTION_FAILED;
        if (!add_note(calls, slot, site >> RT_FAULT_SITE_SHIFT))
            return RT_NO_MEMORY;
    }
    return slot << RT_FAULT_SITE_SHIFT | RT_FUNCTION_NOTE;
}
