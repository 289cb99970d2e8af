/* Reading the elements of a ROW, an ARRAY, a MAP or a MULTISET in generated code. */
#pragma once

#include "compiler/codegen/value.h"

/* An i64: an array's elements or a map's entries; one for a row, and none for a NULL. */
IrValue nested_count(Gen *g, Value nested);

/* The element at `index`, an i64 that counts from 0. It is NULL where there is none. */
Value nested_element(Gen *g, Value nested, IrValue index, SqlType type);
