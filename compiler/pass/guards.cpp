#include "compiler/pass/guards.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/pass/counting.h"

namespace npusim::pass {
using namespace llvm;
namespace {

constexpr StringLiteral trap_reason = "it reached a trap, or the end of a function that must return a value";

// Empty if the call does not end the kernel.
StringRef reason_to_end(const CallBase& call) {
  const Function* callee = call.getCalledFunction();
  if (callee == nullptr) return "";
  return StringSwitch<StringRef>(callee->getName())
      .Cases({"llvm.trap", "llvm.ubsantrap", "llvm.debugtrap"}, trap_reason)
      .Cases({"exit", "_exit", "_Exit", "quick_exit"}, "it calls exit, which device code cannot do")
      .Cases({"abort", "__assert_fail", "_ZSt9terminatev"}, "it aborted")
      .Case("__cxa_allocate_exception", "it throws an exception, which device code cannot do")
      .Default(callee->getName().contains("__throw_") ? "it throws an exception, which device code cannot do" : "");
}

std::optional<std::uint64_t> size_of(const Value& variable, const DataLayout& layout) {
  if (const auto* local = dyn_cast<AllocaInst>(&variable)) {
    const std::optional<TypeSize> size = local->getAllocationSize(layout);
    return size ? std::optional(size->getFixedValue()) : std::nullopt;
  }
  if (const auto* argument = dyn_cast<Argument>(&variable)) {
    return layout.getTypeAllocSize(argument->getPointeeInMemoryValueType());
  }
  const auto& global = cast<GlobalVariable>(variable);
  return global.isDeclaration() ? std::nullopt : std::optional(layout.getTypeAllocSize(global.getValueType()));
}

// The api::Home of the tensor or array that the pointer was taken from, if that is in sight.
Value* home_of(const Value* pointer) {
  SmallVector<const Value*, 2> objects;
  getUnderlyingObjects(pointer, objects, nullptr, 0);
  const auto* cast = objects.size() == 1 ? dyn_cast<IntToPtrInst>(objects.front()) : nullptr;
  const auto* call = cast != nullptr ? dyn_cast<CallInst>(cast->getOperand(0)) : nullptr;
  const StringRef name = call != nullptr ? call->getCalledOperand()->getName() : "";
  const bool has_home = name.starts_with("_ZN6npusim3api12host_address") || name.starts_with("_ZN6npusim3api8array_at");
  return has_home ? call->getArgOperand(call->arg_size() - 1) : nullptr;
}

class Guard {
 public:
  Guard(Module& module, Lines& lines) : module_(module), lines_(lines), build_(module.getContext()) {}

  // Returns whether it is an access.
  bool guard_access(Instruction& instruction) {
    line_ = lines_.near(instruction);
    build_.SetInsertPoint(&instruction);
    if (auto* load = dyn_cast<LoadInst>(&instruction)) {
      if (follow(instruction, 0, bytes_of(load->getType()), false)) load->setAlignment(Align(1));
    } else if (auto* store = dyn_cast<StoreInst>(&instruction)) {
      if (follow(instruction, 1, bytes_of(store->getValueOperand()->getType()), true)) store->setAlignment(Align(1));
    } else if (llvm::isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
      follow(instruction, 0, bytes_of(instruction.getOperand(1)->getType()), true);
    } else if (auto* fill = dyn_cast<MemIntrinsic>(&instruction)) {
      Value* bytes = build_.CreateZExtOrTrunc(fill->getLength(), build_.getInt64Ty());
      auto* copy = dyn_cast<MemTransferInst>(fill);
      if (copy != nullptr && follow(instruction, 1, bytes, false)) copy->setSourceAlignment(Align(1));
      if (follow(instruction, 0, bytes, true)) fill->setDestAlignment(Align(1));
    } else {
      return false;
    }
    return true;
  }

  void guard(Instruction& instruction) {
    if (guard_access(instruction)) return;
    if (const auto* call = dyn_cast<CallBase>(&instruction)) {
      if (const StringRef reason = reason_to_end(*call); !reason.empty()) crash(reason);
    } else if (llvm::isa<UnreachableInst>(instruction)) {
      crash(trap_reason);
    } else if (instruction.getOpcode() == Instruction::URem || instruction.getOpcode() == Instruction::SRem) {
      survive_zero(instruction);
    } else if (instruction.isIntDivRem()) {
      crash_if(build_.CreateIsNull(instruction.getOperand(1)), instruction, "it divides an integer by zero");
    }
  }

 private:
  Value* bytes_of(Type* type) { return build_.getInt64(module_.getDataLayout().getTypeStoreSize(type)); }

  // Libraries work out `i % next_count` before they know that there is a next, and run well on the chip.
  void survive_zero(Instruction& remainder) {
    Value* divisor = remainder.getOperand(1);
    Value* is_zero = build_.CreateIsNull(divisor);
    if (const auto* known = dyn_cast<Constant>(is_zero); known != nullptr && known->isNullValue()) return;
    remainder.setOperand(1, build_.CreateSelect(is_zero, ConstantInt::get(divisor->getType(), 1), divisor));
    build_.SetInsertPoint(SplitBlockAndInsertIfThen(is_zero, remainder.getIterator(), false));
    tell("npusim_warn", "the kernel takes a remainder by zero, which is 0 here and undefined on the chip");
  }

  void crash(StringRef reason) { tell("npusim_crash", reason); }

  void tell(StringRef hook_name, StringRef reason) {
    const FunctionCallee hook = module_.getOrInsertFunction(hook_name, build_.getVoidTy(), build_.getPtrTy(),
                                                            build_.getPtrTy(), build_.getInt32Ty());
    build_.CreateCall(hook, {lines_.text(reason), lines_.text(line_.file), build_.getInt32(line_.number)});
  }

  void crash_if(Value* condition, Instruction& before, StringRef reason) {
    if (const auto* known = dyn_cast<Constant>(condition); known != nullptr && known->isNullValue()) return;
    build_.SetInsertPoint(SplitBlockAndInsertIfThen(condition, before.getIterator(), true));
    crash(reason);
    build_.SetInsertPoint(&before);
  }

  void keep_within(Instruction& access, Value* pointer, Value* bytes, Value* variable, std::uint64_t size) {
    std::int64_t known = 0;
    const bool is_known = GetPointerBaseWithConstantOffset(pointer, known, module_.getDataLayout()) == variable;
    Value* offset = is_known ? build_.getInt64(known) : build_.CreatePtrDiff(build_.getInt8Ty(), pointer, variable);
    Value* limit = build_.getInt64(size);
    crash_if(build_.CreateOr(build_.CreateICmpUGT(offset, limit),
                             build_.CreateICmpUGT(bytes, build_.CreateSub(limit, offset))),
             access, "it indexes outside an array of its own");
  }

  // Returns whether the access now goes through the hook.
  bool follow(Instruction& access, unsigned operand, Value* bytes, bool is_write) {
    Value* pointer = access.getOperand(operand);
    if (const Value* variable = variable_behind(pointer)) {
      if (const std::optional<std::uint64_t> size = size_of(*variable, module_.getDataLayout())) {
        keep_within(access, pointer, bytes, const_cast<Value*>(variable), *size);
      }
      return false;
    }
    const FunctionCallee hook =
        module_.getOrInsertFunction("npusim_reach", build_.getPtrTy(), build_.getPtrTy(), build_.getInt64Ty(),
                                    build_.getInt8Ty(), build_.getInt32Ty(), build_.getPtrTy(), build_.getInt32Ty());
    Value* home = home_of(pointer);
    CallInst* reach = build_.CreateCall(
        hook, {pointer, bytes, build_.getInt8(is_write ? 1 : 0),
               home != nullptr ? build_.CreateZExtOrTrunc(home, build_.getInt32Ty()) : build_.getInt32(0),
               lines_.text(line_.file), build_.getInt32(line_.number)});
    reach->addParamAttr(2, Attribute::ZExt);
    access.setOperand(operand, reach);
    return true;
  }

  Module& module_;
  Lines& lines_;
  IRBuilder<> build_;
  Line line_;
};

// Backwards, so that each instruction still has its block's earlier ones before it to take a line from.
std::vector<Instruction*> from_last_to_first(Module& module) {
  std::vector<Instruction*> all;
  for (Function& function : module) {
    if (function.getName() == note_function) continue;
    for (Instruction& instruction : instructions(function)) all.push_back(&instruction);
  }
  std::ranges::reverse(all);
  return all;
}

}  // namespace

void guard(Module& module, Lines& lines) {
  Guard guard(module, lines);
  for (Instruction* instruction : from_last_to_first(module)) guard.guard(*instruction);
}

void follow_pointers(Module& module, Lines& lines) {
  Guard guard(module, lines);
  for (Instruction* instruction : from_last_to_first(module)) {
    const Value* pointer = getLoadStorePointerOperand(instruction);
    // Atomics are the host's, as in a shared_ptr.
    const bool is_own = instruction->isAtomic() || (pointer != nullptr && variable_behind(pointer) != nullptr);
    if (!is_own && lines.of_own(*instruction).value_or(Line()).number != 0) guard.guard_access(*instruction);
  }
}

}  // namespace npusim::pass
