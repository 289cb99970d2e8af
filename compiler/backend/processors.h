/* What LLVM knows of CPUs, which its C API does not tell. Names live as long as the process. */
#pragma once

#include <llvm-c/TargetMachine.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void NameVisitor(void *user, const char *name);

/* Every CPU of the machine's architecture. */
void visit_cpu_names(LLVMTargetMachineRef machine, NameVisitor *visit, void *user);

/* Every feature of the machine's own CPU, including those that others imply. */
void visit_cpu_features(LLVMTargetMachineRef machine, NameVisitor *visit, void *user);

#ifdef __cplusplus
}
#endif
