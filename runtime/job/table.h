/* Shows results in aligned columns. Rows are held back a page at a time to measure them; a column
 * widens for a later page, and never cuts a value. */
#pragma once

#include "runtime/formats/encoder.h"

extern const RtEncoderKind rt_table_encoder;
