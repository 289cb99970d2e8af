#include "compiler/backend/jit.h"

#include <llvm-c/Target.h>

static bool succeeded(Jit *jit, Arena *arena, LLVMErrorRef error)
{
    if (!error)
        return true;
    char *message = LLVMGetErrorMessage(error);
    jit->problem = arena_string(arena, message, strlen(message));
    LLVMDisposeErrorMessage(message);
    return false;
}

const void *jit_load(Jit *jit, Arena *arena, Bytes object, const char *symbol)
{
    LLVMInitializeNativeTarget();
    if (!succeeded(jit, arena, LLVMOrcCreateLLJIT(&jit->orc, NULL)))
        return NULL;
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRange(object.bytes, object.size, "script", false);
    LLVMOrcExecutorAddress address = 0;
    if (succeeded(
            jit, arena,
            LLVMOrcLLJITAddObjectFile(jit->orc, LLVMOrcLLJITGetMainJITDylib(jit->orc), buffer)))
        succeeded(jit, arena, LLVMOrcLLJITLookup(jit->orc, &address, symbol));
    // NOLINTNEXTLINE(performance-no-int-to-ptr): ORC gives addresses as integers
    return (const void *)(uintptr_t)address;
}

void jit_close(Jit *jit)
{
    if (jit->orc)
        LLVMConsumeError(LLVMOrcDisposeLLJIT(jit->orc));
}
