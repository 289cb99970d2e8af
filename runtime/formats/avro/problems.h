/* Wording the failures of Avro's readers and writers. */
#pragma once

#include "runtime/formats/avro/wire.h"
#include "runtime/formats/decoder.h"
#include "runtime/values/spelling.h"

enum { RT_AVRO_EXCERPT = 80 };

/* A name from a file, made safe for a message. It lasts until the end of the enclosing block. */
#define RT_AVRO_SHOWN(name) \
    rt_spell_excerpt(name, strlen(name), (char[RT_AVRO_EXCERPT]){0}, RT_AVRO_EXCERPT)

/* These return false, and leave the line alone. */
__attribute__((format(printf, 3, 4))) bool rt_avro_fail(RtRemark *failure, weir_status status,
                                                        const char *format, ...);
bool rt_avro_no_memory(RtRemark *failure);
bool rt_avro_explain(RtRemark *failure, const char *place, RtAvroFault fault);

/* All zeros; or NULL, and then a failure. */
void *rt_avro_allocate(RtArena *arena, size_t size, RtRemark *failure);
