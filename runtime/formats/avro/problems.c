#include "runtime/formats/avro/problems.h"

#include <stdarg.h>
#include <stdio.h>

bool rt_avro_fail(RtRemark *failure, weir_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure->message, sizeof failure->message, format, arguments);
    va_end(arguments);
    failure->status = status;
    return false;
}

bool rt_avro_no_memory(RtRemark *failure)
{
    return rt_avro_fail(failure, WEIR_NO_MEMORY, "out of memory");
}

bool rt_avro_explain(RtRemark *failure, const char *place, RtAvroFault fault)
{
    static const char *const reasons[] = {
        [RT_AVRO_CUT_SHORT] = "the data ends in the middle of a value",
        [RT_AVRO_LEFT_OVER] = "bytes are left after it, so it has another schema",
        [RT_AVRO_BAD_NUMBER] = "the data is damaged: a number has too many bits",
        [RT_AVRO_BAD_LENGTH] = "the data is damaged: a length is negative or above 128 MB",
        [RT_AVRO_BAD_INDEX] =
            "the data is damaged: it picks a branch or symbol that the schema lacks",
        [RT_AVRO_BAD_BOOLEAN] = "the data is damaged: a boolean is neither 0 nor 1",
        [RT_AVRO_NOT_UTF8] = "the text is not UTF-8",
        [RT_AVRO_OUT_OF_RANGE] = "the value is out of range",
        [RT_AVRO_UNWANTED_NULL] = "the value is null, but it is NOT NULL",
        [RT_AVRO_UNKNOWN_SYMBOL] = "the reader's schema has neither this symbol nor a default",
        [RT_AVRO_MISMATCH] = "the value does not fit the schema",
        [RT_AVRO_TOO_DEEP] = "the value is nested more than 1,000 deep",
        [RT_AVRO_TOO_MANY_ITEMS] = "the row's arrays and maps have more than 16,777,216 items",
        [RT_AVRO_TOO_LONG] = "the value is too long",
    };
    if (fault == RT_AVRO_NO_MEMORY)
        return rt_avro_no_memory(failure);
    return rt_avro_fail(failure, fault >= RT_AVRO_TOO_DEEP ? WEIR_LIMIT : WEIR_BAD_DATA, "%s%s%s",
                        place, *place ? ": " : "", reasons[fault]);
}

void *rt_avro_allocate(RtArena *arena, size_t size, RtRemark *failure)
{
    void *block = rt_arena_allocate(arena, size ? size : 1);
    if (block)
        return memset(block, 0, size);
    rt_avro_no_memory(failure);
    return NULL;
}
