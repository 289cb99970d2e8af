#include "compiler/codegen/blob.h"

enum { WORD = sizeof(void *) };

void *blob_begin(Blob *blob, Ir *ir, size_t size)
{
    *blob = (Blob){ir, arena_allocate(ir->arena, size), size,
                   NEW_ARRAY(ir->arena, IrValue, size / WORD + 1)};
    return blob->bytes;
}

void blob_point(Blob *blob, const void *field, IrValue target)
{
    blob->pointers[((const char *)field - blob->bytes) / WORD] = target;
}

void blob_point_at_string(Blob *blob, const void *field, const char *string)
{
    if (!string)
        return;
    IrValue copy = ir_bytes(blob->ir, string, strlen(string) + 1);
    LLVMSetAlignment(copy, 1);
    blob_point(blob, field, copy);
}

static IrValue bytes_between(const Blob *blob, size_t start, size_t end)
{
    return LLVMConstStringInContext2(blob->ir->context, blob->bytes + start, end - start, true);
}

IrValue blob_end(Blob *blob, const char *name)
{
    Ir *ir = blob->ir;
    LIST(IrValue) parts = {0};
    size_t written = 0;
    for (size_t at = 0; at < blob->size; at += WORD) {
        if (!blob->pointers[at / WORD])
            continue;
        if (at > written)
            PUSH(ir->arena, parts, bytes_between(blob, written, at));
        PUSH(ir->arena, parts, blob->pointers[at / WORD]);
        written = at + WORD;
    }
    PUSH(ir->arena, parts, bytes_between(blob, written, blob->size));
    return ir_global(
        ir, LLVMConstStructInContext(ir->context, parts.items, (unsigned)parts.count, true), name);
}
