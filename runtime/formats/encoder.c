#include "runtime/formats/encoder.h"

#include "runtime/values/encodings.h"
#include "runtime/values/nested.h"

RtEncoder *rt_encoder_open(RtMemory *memory, const RtEncoderKind *kind, const weir_table *table,
                           bool changelog)
{
    RtEncoder *encoder = rt_allocate_zeroed(memory, kind->size);
    if (!encoder)
        return NULL;
    *encoder =
        (RtEncoder){.kind = kind, .table = table, .changelog = changelog, .out.memory = memory};
    if (kind->start)
        kind->start(encoder);
    if (!encoder->out.failed)
        return encoder;
    rt_encoder_close(encoder);
    return NULL;
}

void rt_encoder_close(RtEncoder *encoder)
{
    if (!encoder)
        return;
    if (encoder->kind->close)
        encoder->kind->close(encoder);
    rt_buffer_free(&encoder->out);
    rt_free(encoder->out.memory, encoder, encoder->kind->size);
}

static weir_status status_of(const RtEncoder *encoder)
{
    if (encoder->out.failed)
        return WEIR_NO_MEMORY;
    return encoder->refusal[0] ? WEIR_BAD_DATA : WEIR_OK;
}

weir_status rt_encode_row(RtEncoder *encoder, const weir_batch *batch, size_t row)
{
    encoder->kind->row(encoder, batch, row);
    return status_of(encoder);
}

weir_status rt_encode_flush(RtEncoder *encoder, bool last)
{
    if (encoder->kind->flush && status_of(encoder) == WEIR_OK)
        encoder->kind->flush(encoder, last);
    return status_of(encoder);
}

size_t rt_spell_datum(const weir_type *type, const void *value, char text[RT_SPELLING_MAX])
{
    if (type->kind != WEIR_BOOLEAN)
        return rt_spell_value(type, value, text);
    return (size_t)(stpcpy(text, *(const bool *)value ? "true" : "false") - text);
}

size_t rt_spell_instant(const weir_type *type, const void *value, char text[RT_SPELLING_MAX])
{
    size_t size = rt_spell_value(&(weir_type){WEIR_TIMESTAMP, type->precision}, value, text);
    text[size] = 'Z';
    return size + 1;
}

void rt_add_base64(RtBuffer *buffer, RtSpan bytes)
{
    char *end = rt_buffer_room(buffer, (rt_span_size(bytes) + 2) / 3 * 4);
    if (end)
        buffer->size += (size_t)(rt_put_base64(end, bytes) - end);
}

static bool is_plain_ascii(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if ((unsigned char)text[i] < ' ' || (unsigned char)text[i] > '~')
            return false;
    return true;
}

void rt_add_shown_text(RtBuffer *buffer, const char *text, size_t size)
{
    enum { LONGEST_ESCAPE = sizeof "\\u0000" };
    if (is_plain_ascii(text, size)) {
        rt_buffer_add(buffer, text, size);
        return;
    }
    size_t capacity = (size + 1) * LONGEST_ESCAPE;
    char *end = rt_buffer_room(buffer, capacity);
    if (end)
        buffer->size += strlen(rt_spell_excerpt(text, size, end, capacity));
}

static void add_shown_piece(void *buffer, RtSpan piece)
{
    rt_add_shown_text(buffer, piece.begin, rt_span_size(piece));
}

void rt_add_shown_value(RtBuffer *buffer, const weir_type *type, const void *value)
{
    if (rt_type_is_view(*type)) {
        rt_spell_view(&(RtSpeller){add_shown_piece, buffer, .lower_case = true}, type, value);
        return;
    }

    char *end = rt_buffer_room(buffer, RT_SPELLING_MAX);
    if (end)
        buffer->size += rt_spell_datum(type, value, end);
}
