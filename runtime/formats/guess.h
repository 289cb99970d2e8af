/* The type that holds some texts and loses nothing of them. `007`, `+49` and `2E9` are text, since
 * as numbers they would be written otherwise, and so are values of several kinds together. */
#pragma once

#include "runtime/values/span.h"

enum {
    RT_SHAPE_BOOLEAN = 1 << 0,
    RT_SHAPE_INTEGER = 1 << 1,
    RT_SHAPE_FRACTION = 1 << 2,
    RT_SHAPE_FLOATING = 1 << 3, /* with an exponent, or not finite */
    RT_SHAPE_DATE = 1 << 4,
    RT_SHAPE_TIME = 1 << 5,
    RT_SHAPE_WALL_CLOCK = 1 << 6,
    RT_SHAPE_INSTANT = 1 << 7,
    RT_SHAPE_TEXT = 1 << 8,
    RT_SHAPES_OF_NUMBERS = RT_SHAPE_INTEGER | RT_SHAPE_FRACTION | RT_SHAPE_FLOATING,
};

/* All zeros is the guess from no values. */
typedef struct {
    unsigned shapes;
    int whole_digits, places; /* the most before and after a point, of a number or a second */
    bool ends_in_zero;        /* as a price does: 1.10 */
    bool beyond_double, beyond_nanoseconds;
} RtGuess;

RtGuess rt_guess_of(RtSpan text);
void rt_guess_merge(RtGuess *guess, RtGuess more);

/* It is nullable. */
weir_type rt_guessed_type(RtGuess guess);

/* Whether a text that reads as a value of the type loses nothing by it. */
bool rt_type_keeps(const weir_type *type, RtSpan text);
