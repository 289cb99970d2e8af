/* Lays results out in aligned columns. Rows are held back a page at a time to
 * measure them; a column widens for a later page, and never cuts a value. The second kind is for
 * a standard output that is a terminal, and wraps text within its column so that the table fits. */
#pragma once

#include "runtime/formats/encoder.h"

extern const RtEncoderKind rt_table_encoder, rt_terminal_table_encoder;
