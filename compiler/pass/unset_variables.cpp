#include "compiler/pass/unset_variables.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace npusim::pass {
using namespace llvm;
namespace {

// Clang marks the stores of -ftrivial-auto-var-init. Returns the variable that this one clears.
AllocaInst* cleared_by(Instruction& instruction) {
  if (!instruction.hasMetadata(LLVMContext::MD_annotation)) return nullptr;
  if (auto* fill = dyn_cast<MemSetInst>(&instruction)) return dyn_cast<AllocaInst>(fill->getDest());
  return dyn_cast_or_null<AllocaInst>(getLoadStorePointerOperand(&instruction));
}

bool is_number(const Type* type) { return type->isIntegerTy() || type->isIEEELikeFPTy(); }

// As the API's types do.
bool sets_itself(const Type* type) {
  const auto* record = dyn_cast<StructType>(type);
  const StringRef name = record != nullptr && record->hasName() ? record->getName() : "";
  return name.contains(".AscendC::") || name.contains(".npusim::");
}

void unset_numbers(IRBuilder<>& build, Type* type, Value* pointer) {
  Module& module = *build.GetInsertBlock()->getModule();
  if (is_number(type)) {
    const std::string name = (unset_value + Twine(type->getTypeID()) + "." + Twine(type->getScalarSizeInBits())).str();
    FunctionCallee callee = module.getOrInsertFunction(name, type);
    auto& function = *cast<Function>(callee.getCallee());
    function.setDoesNotAccessMemory();
    function.setWillReturn();
    function.setDoesNotThrow();
    function.setSpeculatable();
    build.CreateAlignedStore(build.CreateCall(callee), pointer, Align(1));
  }
  auto* record = dyn_cast<StructType>(type);
  if (record == nullptr || record->isLiteral()) return;
  // A union's other members may be shorter.
  if (record->getName().starts_with("union.") || sets_itself(record)) return;
  for (unsigned i = 0; i < record->getNumElements(); ++i) {
    unset_numbers(build, record->getElementType(i), build.CreateStructGEP(record, pointer, i));
  }
}

// Shifts and masks are left out: they pack set members with unset ones.
bool passes_on(const Instruction& instruction) {
  using enum Instruction::BinaryOps;
  if (!is_number(instruction.getType())) return llvm::isa<PHINode, SelectInst, IntToPtrInst>(instruction);
  if (llvm::isa<PHINode, SelectInst, CastInst, CmpInst, UnaryOperator, MinMaxIntrinsic>(instruction)) return true;
  const auto* operation = dyn_cast<BinaryOperator>(&instruction);
  if (operation == nullptr) return false;
  return operation->getType()->isIntegerTy(1) || operation->isIntDivRem() ||
         is_contained({Add, Sub, Mul, FAdd, FSub, FMul, FDiv}, operation->getOpcode());
}

bool is_unset_value(const Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  return call != nullptr && call->getCalledOperand()->getName().starts_with(unset_value);
}

class Follower {
 public:
  Follower(Function& function, Lines& lines) : function_(function), lines_(lines), build_(function.getContext()) {}

  void follow(ArrayRef<Instruction*> origins) {
    SetVector<Instruction*> reached(origins.begin(), origins.end());
    for (std::size_t i = 0; i < reached.size(); ++i) {
      for (User* user : reached[i]->users()) {
        if (passes_on(*cast<Instruction>(user))) reached.insert(cast<Instruction>(user));
      }
    }
    for (Instruction* origin : origins) unset_[origin] = build_.getTrue();
    SmallVector<Instruction*> in_order;
    for (BasicBlock* block : ReversePostOrderTraversal(&function_)) {
      for (Instruction& instruction : *block) in_order.push_back(&instruction);
    }
    for (Instruction* each : in_order) {
      if (reached.contains(each) && !unset_.contains(each)) unset_[each] = shadow(*each);
    }
    for (Instruction* each : reached) {
      auto* phi = dyn_cast<PHINode>(each);
      for (unsigned i = 0; phi != nullptr && unset_.contains(phi) && i < phi->getNumIncomingValues(); ++i) {
        cast<PHINode>(unset_[phi])->addIncoming(is_unset(phi->getIncomingValue(i)), phi->getIncomingBlock(i));
      }
    }
    for (Instruction* each : in_order) check(*each);
  }

 private:
  Value* is_unset(Value* value) { return unset_.lookup_or(value, build_.getFalse()); }

  Value* shadow(Instruction& instruction) {
    build_.SetInsertPoint(&instruction);
    if (llvm::isa<PHINode>(instruction)) return build_.CreatePHI(build_.getInt1Ty(), instruction.getNumOperands());
    Value* first = instruction.getOperand(0);
    if (auto* choice = dyn_cast<SelectInst>(&instruction)) {
      return build_.CreateOr(is_unset(first), build_.CreateSelect(first, is_unset(choice->getTrueValue()),
                                                                  is_unset(choice->getFalseValue())));
    }
    Value* any = build_.getFalse();
    for (Value* operand : instruction.operands()) any = build_.CreateOr(any, is_unset(operand));
    const bool is_and = instruction.getOpcode() == Instruction::And;
    if (!is_and && instruction.getOpcode() != Instruction::Or) return any;
    // An operand that is set may decide alone.
    for (Value* operand : instruction.operands()) {
      any = build_.CreateAnd(any, build_.CreateOr(is_unset(operand), is_and ? operand : build_.CreateNot(operand)));
    }
    return any;
  }

  void check(Instruction& instruction) {
    build_.SetInsertPoint(&instruction);
    auto* store = dyn_cast<StoreInst>(&instruction);
    const auto* local =
        store != nullptr ? dyn_cast<AllocaInst>(getUnderlyingObject(store->getPointerOperand())) : nullptr;
    const bool fills_api_struct = local != nullptr && sets_itself(local->getAllocatedType());
    const auto* call = dyn_cast<CallBase>(&instruction);
    const bool is_api_call = call != nullptr && call->getCalledOperand()->getName().starts_with("_ZN6npusim3api");
    if (!is_api_call && !fills_api_struct && !llvm::isa<BranchInst, SwitchInst>(instruction)) return;
    Value* any = nullptr;
    for (Value* operand : instruction.operands()) {
      if (unset_.contains(operand)) any = any != nullptr ? build_.CreateOr(any, unset_[operand]) : unset_[operand];
    }
    if (any == nullptr) return;
    const Line line = lines_.near(instruction);
    build_.SetInsertPoint(SplitBlockAndInsertIfThen(any, instruction.getIterator(), false));
    const FunctionCallee hook = function_.getParent()->getOrInsertFunction("npusim_unset", build_.getVoidTy(),
                                                                           build_.getPtrTy(), build_.getInt32Ty());
    build_.CreateCall(hook, {lines_.text(line.file), build_.getInt32(line.number)});
  }

  Function& function_;
  Lines& lines_;
  IRBuilder<> build_;
  DenseMap<Value*, Value*> unset_;  // whether each is, in this run
};

}  // namespace

void mark_unset_variables(Module& module, const Lines& lines) {
  for (Function& function : module) {
    for (Instruction& instruction : instructions(function)) {
      AllocaInst* variable = cleared_by(instruction);
      if (variable == nullptr || !lines.is_kernels(function)) continue;
      IRBuilder<> build(instruction.getNextNode());
      unset_numbers(build, variable->getAllocatedType(), variable);
    }
  }
}

void check_unset_variables(Module& module, Lines& lines) {
  for (Function& function : module) {
    SmallVector<Instruction*> origins;
    for (Instruction& instruction : instructions(function)) {
      if (is_unset_value(instruction)) origins.push_back(&instruction);
    }
    if (!origins.empty()) Follower(function, lines).follow(origins);
    for (Instruction* origin : origins) {
      origin->replaceAllUsesWith(Constant::getNullValue(origin->getType()));
      origin->eraseFromParent();
    }
  }
}

}  // namespace npusim::pass
