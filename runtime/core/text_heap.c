#include "runtime/core/text_heap.h"

#include "runtime/values/text.h"

/* Stands before a text's bytes. Views of different lengths may share them, and only the longest may
 * grow in place. */
typedef struct {
    uint32_t used, capacity;
} Header;

static char *copy_with_room(RtArena *heap, const weir_text *text, uint32_t capacity)
{
    Header *header = rt_arena_allocate(heap, sizeof *header + capacity);
    if (!header)
        return NULL;
    *header = (Header){text->size, capacity};
    return memcpy(header + 1, weir_text_bytes(text), text->size);
}

RtOutcome rt_heap_keep(RtArena *heap, weir_text *text)
{
    if (text->size <= WEIR_TEXT_INLINE)
        return RT_OK;
    const char *copy = copy_with_room(heap, text, text->size);
    if (!copy)
        return RT_NO_MEMORY;
    text->bytes = copy;
    return RT_OK;
}

RtOutcome rt_heap_keep_fields(RtArena *heap, char *record, RtTextFields fields)
{
    for (uint32_t i = 0; i < fields.count; i++)
        if (rt_heap_keep(heap, (weir_text *)(record + fields.offsets[i])))
            return RT_NO_MEMORY;
    return RT_OK;
}

static Header *header_of(const char *bytes)
{
    return (Header *)bytes - 1;
}

static bool can_grow_in_place(const weir_text *text, uint32_t size)
{
    return text->size > WEIR_TEXT_INLINE && header_of(text->bytes)->used == text->size &&
           header_of(text->bytes)->capacity >= size;
}

RtOutcome rt_heap_append(RtArena *heap, weir_text *text, const weir_text *more)
{
    if ((uint64_t)text->size + more->size > RT_TEXT_MAX)
        return RT_TEXT_TOO_LONG;
    uint32_t size = text->size + more->size;
    char few[WEIR_TEXT_INLINE];
    char *bytes = few;
    if (size <= WEIR_TEXT_INLINE) {
        memcpy(few, weir_text_bytes(text), text->size);
    } else {
        bytes = can_grow_in_place(text, size) ? (char *)text->bytes
                                              : copy_with_room(heap, text, size + size / 2);
        if (!bytes)
            return RT_NO_MEMORY;
        header_of(bytes)->used = size;
    }
    memcpy(bytes + text->size, weir_text_bytes(more), more->size);
    *text = weir_text_of(bytes, size);
    return RT_OK;
}
