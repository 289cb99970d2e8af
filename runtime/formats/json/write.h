/* Writes compact JSON. Whatever the values hold, it is valid. */
#pragma once

#include "runtime/formats/buffer.h"
#include "runtime/formats/json/options.h"
#include "runtime/formats/json/parser.h"

void rt_json_write_string(RtBuffer *out, const char *text, size_t size);
void rt_json_write_parsed(RtBuffer *out, const RtJson *json);

/* `value` is as a column holds it, or is NULL for a NULL. With a table's options, an instant is in
 * UTC and says so; without, it is as CAST has it. False if the options refuse a map's NULL key. */
bool rt_json_write_value(RtBuffer *out, const RtJsonOptions *options, const weir_type *type,
                         const void *value);

/* Adds the comma that is due before an element or a member, unless it is the first. */
static inline void rt_json_separate(RtBuffer *out)
{
    const char *last = out->size ? out->bytes + out->size - 1 : "[";
    if (*last != '[' && *last != '{')
        rt_buffer_add_byte(out, ',');
}
