/* JSON text as a flat list of values. The whole text is checked, and numbers keep all their digits.
 */
#pragma once

#include "runtime/core/memory.h"

enum { RT_JSON_MAX_BYTES = 16 << 20, RT_JSON_MAX_DEPTH = 500, RT_JSON_PADDING = 16 };

typedef enum {
    RT_JSON_NULL,
    RT_JSON_BOOLEAN,
    RT_JSON_NUMBER,
    RT_JSON_STRING,
    RT_JSON_ARRAY,  /* followed by its elements */
    RT_JSON_OBJECT, /* followed by each member's name, as a string, and its value */
} RtJsonKind;

typedef struct {
    RtJsonKind kind;
    uint32_t size;    /* bytes of text, elements or members */
    uint32_t extent;  /* places in the list, with all that it holds */
    const char *text; /* a string without its escapes; any other scalar as it is written */
} RtJson;

static inline const RtJson *rt_json_after(const RtJson *value)
{
    return value + value->extent;
}

static inline bool rt_json_is_scalar(const RtJson *value)
{
    return value->kind < RT_JSON_ARRAY;
}

/* The last member of that name; NULL if there is none, or if `object` is NULL or no object. */
static inline const RtJson *rt_json_member(const RtJson *object, const char *name, size_t size)
{
    const RtJson *found = NULL;
    if (!object || object->kind != RT_JSON_OBJECT)
        return NULL;
    for (const RtJson *key = object + 1; key < rt_json_after(object); key = rt_json_after(key + 1))
        if (key->size == size && memcmp(key->text, name, size) == 0)
            found = key + 1;
    return found;
}

typedef enum {
    RT_JSON_PARSED,
    RT_JSON_MALFORMED,
    RT_JSON_NOT_UTF8,
    RT_JSON_TOO_LONG,
    RT_JSON_TOO_DEEP,
    RT_JSON_NO_MEMORY,
} RtJsonStatus;

typedef struct RtJsonParser RtJsonParser;

RtJsonParser *rt_json_parser_open(RtMemory *memory); /* NULL if memory ran out */
void rt_json_parser_close(RtJsonParser *parser);     /* takes NULL too */

/* RT_JSON_PADDING bytes after the text must be readable, and the first of them must be a line feed.
 * The result borrows from the text, and lives until the next call. */
RtJsonStatus rt_json_parse(RtJsonParser *parser, const char *text, size_t size,
                           const RtJson **result);
