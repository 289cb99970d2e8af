/* Plans, CSV and JSON for a terminal. In a file they hold text as it is; here control characters,
 * other than the ends of lines, are shown as escapes. */
#pragma once

#include "runtime/connectors/io.h"
#include "runtime/formats/encoder.h"

/* To standard output, with escapes only if that is a terminal. */
bool rt_print_text(RtIo *io, RtBytes text);

/* Takes over the encoder. Either may be NULL if memory ran out. */
RtEncoder *rt_escaped_open(RtEncoder *inner);
