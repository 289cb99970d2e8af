#include "compiler/backend/machine.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdlib.h>

/* The first passes inline the engine and fold its tables, which leaves little for the slower ones.
 */
static const char passes[] =
    "globaldce,function(early-cse,instsimplify,simplifycfg),always-inline,globaldce,"
    "function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop(loop-rotate,indvars,loop-deletion,loop-unroll-full),sroa,early-cse<memssa>,"
    "instcombine<no-verify-fixpoint>,jump-threading,simplifycfg,loop-mssa(licm),gvn,dse,adce,"
    "instcombine<no-verify-fixpoint>,simplifycfg),globaldce,constmerge";

static const char *take_message(Arena *arena, char *message)
{
    const char *copy = arena_string(arena, message, strlen(message));
    LLVMDisposeMessage(message);
    return copy;
}

Cpu host_cpu(Arena *arena)
{
    return (Cpu){take_message(arena, LLVMGetHostCPUName()),
                 take_message(arena, LLVMGetHostCPUFeatures())};
}

static LLVMTargetMachineRef open_machine(Ir *ir, Cpu cpu)
{
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    const char *triple = LLVMGetTarget(ir->module);
    LLVMTargetRef target = NULL;
    char *problem = NULL;
    if (LLVMGetTargetFromTriple(triple, &target, &problem))
        ir_bug("no code generator for this machine", problem);
    return LLVMCreateTargetMachine(target, triple, cpu.name, cpu.features, LLVMCodeGenLevelDefault,
                                   LLVMRelocPIC, LLVMCodeModelSmall);
}

static void optimise(Ir *ir, LLVMTargetMachineRef machine)
{
    char *problem = NULL;
    if (LLVMVerifyModule(ir->module, LLVMReturnStatusAction, &problem))
        ir_bug("the generated code is not valid", problem);
    LLVMDisposeMessage(problem);

    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(
        ir->module, getenv("WEIR_PASSES") ? getenv("WEIR_PASSES") : passes, machine, options);
    LLVMDisposePassBuilderOptions(options);
    if (error)
        ir_bug("cannot optimise", LLVMGetErrorMessage(error));
    if (getenv("WEIR_DUMP"))
        LLVMPrintModuleToFile(ir->module, getenv("WEIR_DUMP"), &problem);
}

Bytes machine_compile(Ir *ir, Cpu cpu)
{
    LLVMTargetMachineRef machine = open_machine(ir, cpu);
    optimise(ir, machine);
    LLVMMemoryBufferRef buffer = NULL;
    char *problem = NULL;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, ir->module, LLVMObjectFile, &problem, &buffer))
        ir_bug("cannot generate machine code", problem);
    size_t size = LLVMGetBufferSize(buffer);
    Bytes object = {arena_copy(ir->arena, LLVMGetBufferStart(buffer), size), size};
    LLVMDisposeMemoryBuffer(buffer);
    LLVMDisposeTargetMachine(machine);
    return object;
}
