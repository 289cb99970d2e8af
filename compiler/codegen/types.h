/* Types and fields as constants for the runtime to read. Each function gives an address. */
#pragma once

#include "compiler/codegen/blob.h"

/* Fills in one that lies in `blob`. */
void describe_type(Blob *blob, weir_type *copy, weir_type type);

IrValue gen_type(Ir *ir, weir_type type);
IrValue gen_fields(Ir *ir, const weir_field *fields, size_t count);

/* The address of the rules of a zone that the binder has found. */
IrValue gen_zone_named(Ir *ir, const char *name);
