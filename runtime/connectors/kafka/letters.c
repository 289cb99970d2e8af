#include "runtime/connectors/kafka/letters.h"

#include <stdio.h>

#include "runtime/formats/encoder.h"
#include "runtime/formats/json/write.h"

static void add_bytes(RtBuffer *out, const char *before, RtBytes bytes)
{
    rt_buffer_add_string(out, before);
    if (!bytes.bytes) {
        rt_buffer_add_string(out, "null");
        return;
    }
    rt_buffer_add_byte(out, '"');
    rt_add_base64(out, (RtSpan){bytes.bytes, bytes.bytes + bytes.size});
    rt_buffer_add_byte(out, '"');
}

static void add_headers(RtBuffer *out, const RtEnvelope *envelope)
{
    rt_buffer_add_string(out, ",\"headers\":[");
    for (uint32_t i = 0; i < envelope->header_count; i++) {
        rt_json_separate(out);
        rt_buffer_add_string(out, "{\"name\":");
        rt_json_write_string(out, envelope->headers[i].key.bytes, envelope->headers[i].key.size);
        add_bytes(out, ",\"value\":", envelope->headers[i].value);
        rt_buffer_add_byte(out, '}');
    }
    rt_buffer_add_byte(out, ']');
}

bool rt_add_letter(RtLateFile *file, const RtInbox *inbox, const RtMail *mail, size_t index,
                   const char *problem)
{
    const RtEnvelope *envelope = &mail->envelopes[index];
    RtBuffer out = {&file->io->memory};
    char numbers[128];
    snprintf(numbers, sizeof numbers,
             ",\"partition\":%" PRId32 ",\"offset\":%" PRId64 ",\"timestamp\":%" PRId64,
             inbox->partition, envelope->offset, envelope->timestamp);
    rt_buffer_add_string(&out, "{\"topic\":");
    rt_json_write_string(&out, inbox->topic, strlen(inbox->topic));
    rt_buffer_add_string(&out, numbers);
    if (problem) {
        rt_buffer_add_string(&out, ",\"error\":");
        rt_json_write_string(&out, problem, strlen(problem));
    }
    add_bytes(&out, ",\"key\":", mail->records[index].key);
    add_bytes(&out, ",\"value\":", mail->records[index].value);
    add_headers(&out, envelope);
    rt_buffer_add_byte(&out, '}');
    bool added = out.failed ? rt_io_no_memory(file->io)
                            : rt_late_file_add(file, (RtBytes){0}, (RtBytes){out.bytes, out.size});
    rt_buffer_free(&out);
    return added;
}
