#include "compiler/pass/call_sites.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "compiler/pass/counting.h"
#include "compiler/pass/marks.h"
#include "sim/isa/calls.h"

namespace npusim::pass {
using namespace llvm;
namespace {

bool may_issue(const CallBase& call) {
  return !llvm::isa<IntrinsicInst>(call) && !call.onlyAccessesInaccessibleMemory() && !call.isInlineAsm() &&
         call.getCalledOperand()->getName() != note_function;
}

class Tracker {
 public:
  Tracker(Module& module, Lines& lines, const Polls& polls, const Variables& variables)
      : module_(module), lines_(lines), polls_(polls), variables_(variables), build_(module.getContext()) {}

  void track(Function& function) {
    std::vector<CallBase*> calls;
    for (Instruction& instruction : instructions(function)) {
      if (auto* call = dyn_cast<CallBase>(&instruction); call != nullptr && may_issue(*call)) calls.push_back(call);
    }
    if (calls.empty()) return;
    static_assert(offsetof(isa::Activation, site) == 0 && offsetof(isa::Activation, caller) == sizeof(void*));
    Type* pointer = build_.getPtrTy();
    Value* innermost = module_.getOrInsertGlobal("npusim_activation", pointer);
    build_.SetInsertPointPastAllocas(&function);
    Value* activation = build_.CreateAlloca(ArrayType::get(pointer, 2));
    Value* caller = build_.CreateLoad(pointer, innermost);
    build_.CreateStore(Constant::getNullValue(pointer), activation);
    build_.CreateStore(caller, build_.CreateConstGEP1_32(pointer, activation, 1));
    build_.CreateStore(activation, innermost);
    for (CallBase* call : calls) {
      build_.SetInsertPoint(call);
      build_.CreateStore(site_of(*call), activation);
      if (auto* plain = dyn_cast<CallInst>(call)) plain->setTailCall(false);
    }
    for (BasicBlock& block : function) {
      if (!llvm::isa<ReturnInst>(block.getTerminator())) continue;
      build_.SetInsertPoint(block.getTerminator());
      build_.CreateStore(caller, innermost);
    }
  }

 private:
  Constant* site_of(const CallBase& call) {
    Constant* const none = Constant::getNullValue(build_.getPtrTy());
    Constant* site = none;
    // A case file's entry is no line of the user's.
    const std::size_t hidden = call.getFunction()->hasFnAttribute(case_mark) ? 1 : 0;
    const std::vector<Call> calls = lines_.calls_to(call);
    for (const Call& each : drop_begin(reverse(calls), std::min(hidden, calls.size()))) {
      site = make_site(lines_.text(each.line.file), each.line.number, false, false, each.api_call, site,
                       variables_.at(*each.place));
    }
    // The hook of a raw load stands for that load.
    const bool polls = polls_.contains(&call) || (call.hasOneUser() && llvm::isa<LoadInst>(call.user_back()) &&
                                                  polls_.contains(call.user_back()));
    const bool is_in_library = lines_.is_librarys(call);
    return polls || is_in_library ? make_site(none, 0, polls, is_in_library, "", site, "") : site;
  }

  Constant* make_site(Constant* file, unsigned line, bool polls, bool is_in_library, StringRef api_call,
                      Constant* caller, StringRef variable) {
    Constant* fields = ConstantStruct::getAnon({file, build_.getInt32(line), build_.getInt8(polls ? 1 : 0),
                                                build_.getInt8(is_in_library ? 1 : 0), lines_.text(api_call), caller,
                                                lines_.text(variable)});
    Constant*& site = sites_[fields];
    if (site == nullptr) site = constant(module_, fields);
    return site;
  }

  Module& module_;
  Lines& lines_;
  const Polls& polls_;
  const Variables& variables_;
  IRBuilder<> build_;
  DenseMap<Constant*, Constant*> sites_;
};

}  // namespace

void track_calls(Module& module, Lines& lines, const Polls& polls, const Variables& variables) {
  Tracker tracker(module, lines, polls, variables);
  for (Function& function : module) {
    if (function.getName() != note_function) tracker.track(function);
  }
}

}  // namespace npusim::pass
