#include "runtime/formats/messages.h"

int rt_message_metadata(const RtMessageKind *kind, const char *key)
{
    for (int i = 0; kind->metadata && kind->metadata[i].name; i++)
        if (strcmp(kind->metadata[i].name, key) == 0)
            return i;
    return -1;
}

RtMessageDecoder *rt_message_decoder_open(const RtMessageKind *kind, RtMessageHost *host)
{
    RtMessageDecoder *decoder = rt_allocate_zeroed(host->memory, kind->size);
    if (!decoder)
        return NULL;
    decoder->kind = kind;
    decoder->host = host;
    if (kind->start(decoder))
        return decoder;
    rt_message_decoder_close(decoder);
    return NULL;
}

void rt_message_decoder_close(RtMessageDecoder *decoder)
{
    if (!decoder)
        return;
    decoder->kind->close(decoder);
    rt_free(decoder->host->memory, decoder, decoder->kind->size);
}

void rt_decode_messages(RtMessageDecoder *decoder, RtMessages messages)
{
    decoder->batch = (weir_batch){0};
    decoder->taken = 0;
    decoder->failure.status = WEIR_OK;
    decoder->kind->decode(decoder, messages);
}

size_t rt_limit_messages(RtMessages *messages, size_t budget)
{
    size_t size = 0, count = 0;
    for (; count < messages->count; count++) {
        size_t more = rt_message(*messages, count).size + 1;
        if (size + more > budget && count)
            break;
        size += more;
    }
    messages->count = count;
    return size;
}

void rt_copy_messages(RtMessages messages, char *out, uint32_t *bounds)
{
    size_t size = bounds[0] = 0;
    for (size_t i = 0; i < messages.count; i++) {
        RtBytes message = rt_message(messages, i);
        if (message.size)
            memcpy(out + size, message.bytes, message.size);
        size += message.size;
        out[size++] = '\0';
        bounds[i + 1] = (uint32_t)size;
    }
}
