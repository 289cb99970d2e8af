/* `${NAME}` in an option's value stands for a variable of the environment, and `$${` for `${`. */
#pragma once

#include "runtime/formats/decoder.h"

typedef struct {
    enum { RT_PIECE_TEXT, RT_PIECE_VARIABLE, RT_PIECE_MALFORMED } kind;
    RtBytes text; /* a variable's is its name */
} RtPiece;

/* Takes the next piece off the front of a value. False at its end. */
bool rt_take_piece(RtBytes *rest, RtPiece *piece);

/* Whether the value is other than it is written. */
static inline bool rt_needs_expanding(const char *value)
{
    return strstr(value, "${");
}

/* Whether a `${` in it opens no variable. */
bool rt_has_malformed_variable(const char *value);

#define RT_VARIABLE_HELP "write ${NAME} for a variable of the environment, or $${ for a plain ${"

/* What is compiled in place of a value with a secret in it: its number among those withheld. No
 * script can say this, as no name starts with a digit. */
#define RT_WITHHELD_FORMAT "${%d}"
