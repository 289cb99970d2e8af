/* Turns straight-line code for one record into code for several at once, one in each vector lane.
 *
 * The records are interleaved: what one record has at offset n, all have side by side at offset
 * n * lanes. So emitters need not know about vectors. */
#pragma once

#include "compiler/codegen/ir.h"

/* `records` is a bit mask of the parameters that point at records; stack slots are records too.
 * Returns false, and leaves the function fit only for deletion, if it does something that has no
 * vector form. */
bool ir_widen(Ir *ir, IrValue function, unsigned records, unsigned lanes);
