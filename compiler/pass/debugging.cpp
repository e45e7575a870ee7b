#include "compiler/pass/debugging.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "compiler/pass/counting.h"

namespace npusim::pass {
using namespace llvm;

void prepare_for_debugger(Module& module, const Lines& lines) {
  IRBuilder<> build(module.getContext());
  const FunctionCallee settle = module.getOrInsertFunction("npusim_settle", build.getVoidTy());
  for (Function& function : module) {
    if (function.isDeclaration() || !lines.is_kernels(function)) continue;
    function.removeFnAttr(Attribute::AlwaysInline);
    function.addFnAttr(Attribute::NoInline);
    function.addFnAttr(Attribute::OptimizeNone);
    std::vector<CallInst*> calls;
    for (Instruction& instruction : instructions(function)) {
      auto* call = dyn_cast<CallInst>(&instruction);
      if (call != nullptr && !llvm::isa<IntrinsicInst>(call) && call->getCalledOperand()->getName() != note_function)
        calls.push_back(call);
    }
    for (CallInst* call : calls) {
      build.SetInsertPoint(call->getNextNode());
      build.SetCurrentDebugLocation(call->getDebugLoc());
      build.CreateCall(settle);
    }
    // Without a line it belongs to the prologue, and so comes before a breakpoint on the function.
    build.SetInsertPointPastAllocas(&function);
    build.SetCurrentDebugLocation({});
    build.CreateCall(settle);
  }
}

}  // namespace npusim::pass
