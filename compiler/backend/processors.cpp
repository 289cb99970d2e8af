#include "compiler/backend/processors.h"

#include <memory>

#include <llvm-c/Core.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>

namespace
{

std::string take_message(char *message)
{
    std::string text = message;
    LLVMDisposeMessage(message);
    return text;
}

std::unique_ptr<llvm::MCSubtargetInfo> subtarget(LLVMTargetMachineRef machine, llvm::StringRef cpu,
                                                 llvm::StringRef features)
{
    const auto *target =
        reinterpret_cast<const llvm::Target *>(LLVMGetTargetMachineTarget(machine));
    return std::unique_ptr<llvm::MCSubtargetInfo>(target->createMCSubtargetInfo(
        take_message(LLVMGetTargetMachineTriple(machine)), cpu, features));
}

} // namespace

void visit_cpu_names(LLVMTargetMachineRef machine, NameVisitor *visit, void *user)
{
    auto any = subtarget(machine, "", "");
    for (const auto &cpu : any->getAllProcessorDescriptions())
        if (!any->getTargetTriple().isX86() ||
            subtarget(machine, cpu.Key, "")->checkFeatures("+64bit"))
            visit(user, cpu.Key);
}

void visit_cpu_features(LLVMTargetMachineRef machine, NameVisitor *visit, void *user)
{
    auto own = subtarget(machine, take_message(LLVMGetTargetMachineCPU(machine)),
                         take_message(LLVMGetTargetMachineFeatureString(machine)));
    for (const auto &feature : own->getEnabledProcessorFeatures())
        visit(user, feature.Key);
}
