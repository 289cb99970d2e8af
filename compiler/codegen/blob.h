/* Constant data for the runtime to read. The compiler fills in the runtime's own struct, and says
 * which of its pointers stand for which things in the module.
 *
 * Set fields one by one: assigning a whole struct may copy its padding, and the same script must
 * always give the same bytes. */
#pragma once

#include "compiler/codegen/ir.h"

typedef struct {
    Ir *ir;
    char *bytes;
    size_t size;
    IrValue *pointers; /* by word; NULL where the bytes stand */
} Blob;

/* Returns zeroed memory to fill. */
void *blob_begin(Blob *blob, Ir *ir, size_t size);

/* `field` is the address of a pointer within that memory. */
void blob_point(Blob *blob, const void *field, IrValue target);
void blob_point_at_string(Blob *blob, const void *field, const char *string);

/* The address of the finished constant. */
IrValue blob_end(Blob *blob, const char *name);
