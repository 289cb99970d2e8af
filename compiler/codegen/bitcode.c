#include "compiler/codegen/bitcode.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>

#define EMBEDDED(name) extern const char bitcode_##name[], bitcode_##name##_end[]
#define FILE_OF(name) {#name, bitcode_##name, bitcode_##name##_end}

EMBEDDED(library);
EMBEDDED(state);
EMBEDDED(dfa);
EMBEDDED(nfa);
EMBEDDED(lanes);
EMBEDDED(top);
EMBEDDED(frame);
EMBEDDED(join);

static const struct {
    const char *name, *start, *end;
} files[] = {
    [BITCODE_LIBRARY] = FILE_OF(library), [BITCODE_STATE] = FILE_OF(state),
    [BITCODE_DFA] = FILE_OF(dfa),         [BITCODE_NFA] = FILE_OF(nfa),
    [BITCODE_LANES] = FILE_OF(lanes),     [BITCODE_TOP] = FILE_OF(top),
    [BITCODE_FRAME] = FILE_OF(frame),     [BITCODE_JOIN] = FILE_OF(join),
};

/* Without the baseline CPU that clang noted, a function is compiled for the module's own. */
static void forget_cpu(LLVMModuleRef module)
{
    static const char *const names[] = {"target-cpu", "target-features", "tune-cpu",
                                        "min-legal-vector-width"};
    for (IrValue f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f))
        for (int i = 0; i < COUNT_OF(names); i++)
            LLVMRemoveStringAttributeAtIndex(f, LLVMAttributeFunctionIndex, names[i],
                                             (unsigned)strlen(names[i]));
}

static LLVMModuleRef parse(Ir *ir, Bitcode bitcode)
{
    size_t size = (uintptr_t)files[bitcode].end - (uintptr_t)files[bitcode].start;
    LLVMMemoryBufferRef bytes =
        LLVMCreateMemoryBufferWithMemoryRange(files[bitcode].start, size, "weir", false);
    LLVMModuleRef module = NULL;
    if (LLVMParseBitcodeInContext2(ir->context, bytes, &module))
        ir_bug("cannot read the runtime's bitcode", files[bitcode].name);
    LLVMDisposeMemoryBuffer(bytes);
    forget_cpu(module);
    return module;
}

void ir_link_bitcode(Ir *ir, Bitcode bitcode)
{
    if (LLVMLinkModules2(ir->module, parse(ir, bitcode)))
        ir_bug("cannot link the runtime's bitcode", files[bitcode].name);
}

void ir_open(Ir *ir, Arena *arena)
{
    LLVMContextRef context = LLVMContextCreate();
    *ir = (Ir){.arena = arena,
               .context = context,
               .builder = LLVMCreateBuilderInContext(context),
               .i1 = LLVMInt1TypeInContext(context),
               .i8 = LLVMInt8TypeInContext(context),
               .i32 = LLVMInt32TypeInContext(context),
               .i64 = LLVMInt64TypeInContext(context),
               .i128 = LLVMInt128TypeInContext(context),
               .f32 = LLVMFloatTypeInContext(context),
               .f64 = LLVMDoubleTypeInContext(context),
               .pointer = LLVMPointerTypeInContext(context, 0)};
    ir->module = parse(ir, BITCODE_LIBRARY);
    LLVMSetSourceFileName(ir->module, "weir", strlen("weir"));
    ir_link_bitcode(ir, BITCODE_STATE);
}

void ir_close(Ir *ir)
{
    LLVMDisposeBuilder(ir->builder);
    LLVMDisposeModule(ir->module);
    LLVMContextDispose(ir->context);
}

IrValue ir_runtime_constant(Ir *ir, const char *name)
{
    IrValue known = LLVMGetNamedGlobal(ir->module, name);
    return known ? known : LLVMAddGlobal(ir->module, ir->i8, name);
}

void ir_define(Ir *ir, const char *name, IrValue definition)
{
    bool is_function = LLVMIsAFunction(definition);
    IrValue declaration =
        (is_function ? LLVMGetNamedFunction : LLVMGetNamedGlobal)(ir->module, name);
    LLVMReplaceAllUsesWith(declaration, definition);
    (is_function ? LLVMDeleteFunction : LLVMDeleteGlobal)(declaration);
}

void ir_retire_functions(Ir *ir, const char *prefix)
{
    for (IrValue f = LLVMGetFirstFunction(ir->module); f; f = LLVMGetNextFunction(f)) {
        const char *name = LLVMGetValueName2(f, &(size_t){0});
        if (strncmp(name, prefix, strlen(prefix)) != 0)
            continue;
        const char *retired = arena_printf(ir->arena, "%.*s.%s", (int)strlen(prefix) - 1, prefix,
                                           name + strlen(prefix));
        LLVMSetValueName2(f, retired, strlen(retired));
        LLVMSetLinkage(f, LLVMInternalLinkage);
    }
}
