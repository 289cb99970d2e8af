/* Values to and from text, for CAST, literals, file formats and messages. */
#pragma once

#include "runtime/values/outcome.h"
#include "weir.h"

/* CAST is the more forgiving: it reads '12.7' as the INT 12 and 'yes' as TRUE. A file does not. */
typedef enum { RT_READ_AS_FIELD, RT_READ_AS_CAST } RtReading;

/* Reads any type but text, BYTES and nested ones into *value, which has rt_type_size(*type) bytes.
 * Spaces around the text are passed over. Gives RT_OK, RT_BAD_TEXT, RT_OVERFLOW or
 * RT_AMBIGUOUS_DATE. */
RtOutcome rt_parse_value(const weir_type *type, RtReading reading, const char *text, size_t size,
                         void *value);

enum { RT_SPELLING_MAX = 64, RT_TYPE_SPELLING_MAX = 256 };

/* Writes any type but text, BYTES and nested ones as CAST does. Returns the length, and adds no
 * terminator. */
size_t rt_spell_value(const weir_type *type, const void *value, char text[RT_SPELLING_MAX]);

/* Writes a type as SQL names it, without NOT NULL, and returns `text`. A nested one may be cut
 * short. The capacity is at most RT_TYPE_SPELLING_MAX. */
const char *rt_spell_type(const weir_type *type, char text[RT_SPELLING_MAX]);
const char *rt_spell_long_type(const weir_type *type, char *text, size_t capacity);

/* Writes users' text for a message of at most `capacity` bytes with its terminator: control
 * characters and bad UTF-8 as escapes, and "..." where it is cut short. Returns `out`. */
const char *rt_spell_excerpt(const char *text, size_t size, char *out, size_t capacity);
