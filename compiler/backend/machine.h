/* From a generated module to machine code. */
#pragma once

#include "compiler/backend/cpu.h"
#include "compiler/codegen/ir.h"

typedef struct {
    const char *bytes;
    size_t size;
} Bytes;

typedef enum { FORM_OBJECT, FORM_ASSEMBLY, FORM_IR } Form;

/* Verifies and optimises the module, and returns it as position-independent code. */
Bytes machine_compile(Ir *ir, Cpu cpu, Form form);
