/* CSV and JSON for a terminal. In a file they hold text as it is; here control characters, other
 * than the ends of lines, are shown as escapes. */
#pragma once

#include "runtime/formats/encoder.h"

/* Takes over the encoder. Either may be NULL if memory ran out. */
RtEncoder *rt_escaped_open(RtEncoder *inner);
