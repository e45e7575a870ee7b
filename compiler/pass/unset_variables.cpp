#include "compiler/pass/unset_variables.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/pass/counting.h"

namespace npusim::pass {
using namespace llvm;
namespace {

// The optimiser packs a small struct's members into one number, a whole number of bytes apart, and some may be set.
bool may_pack_members(const BinaryOperator& operation) {
  const auto* constant = dyn_cast<ConstantInt>(operation.getOperand(1));
  if (operation.isShift()) return constant != nullptr && constant->getValue().urem(8) == 0;
  if (operation.getOpcode() != Instruction::And) return operation.isBitwiseLogicOp();
  return constant == nullptr || !(constant->getValue().isIntN(8) || constant->getValue().isSignedIntN(8));
}

bool passes_on(const Instruction& instruction) {
  if (!is_number(instruction.getType())) return llvm::isa<PHINode, SelectInst, IntToPtrInst>(instruction);
  if (llvm::isa<PHINode, SelectInst, CastInst, CmpInst, UnaryOperator, MinMaxIntrinsic>(instruction)) return true;
  const auto* operation = dyn_cast<BinaryOperator>(&instruction);
  return operation != nullptr && (operation->getType()->isIntegerTy(1) || !may_pack_members(*operation));
}

bool is_unset_value(const Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  return call != nullptr && call->getCalledOperand()->getName().starts_with(unset_value);
}

// One whose callers are all in sight, so that a flag can go along with each argument and with the result.
bool is_own(const Function* function) {
  return function != nullptr && function->hasLocalLinkage() && function->getName() != note_function &&
         !function->hasAddressTaken();
}

const Function* callee_of(const Value& value) {
  return llvm::isa<CallBase>(value) ? cast<CallBase>(value).getCalledFunction() : nullptr;
}

bool is_in_api_struct(const Value* pointer) {
  const auto* local = dyn_cast<AllocaInst>(getUnderlyingObject(pointer));
  return local != nullptr && sets_itself(local->getAllocatedType());
}

bool may_be_marked(const Value* pointer) {
  return !is_in_api_struct(pointer) && !llvm::isa<Constant>(getUnderlyingObject(pointer));
}

// The load of 8 B whose value it stores, if nothing has been written in between.
LoadInst* copied_by(StoreInst& store) {
  for (Instruction* each = store.getPrevNode(); each != nullptr && !each->mayWriteToMemory();
       each = each->getPrevNode()) {
    if (each == store.getValueOperand() && each->getType()->isIntegerTy(64)) return dyn_cast<LoadInst>(each);
  }
  return nullptr;
}

SetVector<Value*> reached_by(ArrayRef<Value*> origins) {
  SetVector<Value*> reached(origins.begin(), origins.end());
  for (std::size_t i = 0; i < reached.size(); ++i) {
    for (User* user : reached[i]->users()) {
      if (passes_on(*cast<Instruction>(user))) reached.insert(user);
    }
  }
  return reached;
}

SmallVector<Value*> unset_values_in(Function& function) {
  SmallVector<Value*> values;
  for (Instruction& instruction : instructions(function)) {
    if (is_unset_value(instruction)) values.push_back(&instruction);
  }
  return values;
}

bool lets_one_out_of_its_registers(Function& function) {
  return any_of(reached_by(unset_values_in(function)), [](const Value* value) {
    return any_of(value->users(), [](const User* user) {
      return llvm::isa<StoreInst, MemSetInst, ReturnInst>(user) || is_own(callee_of(*user));
    });
  });
}

// Whether its paths meet again without having called anything, so that it only chooses what variables hold.
bool only_chooses_values(BasicBlock& branching, const PostDominatorTree& joins) {
  const DomTreeNode* join = joins.getNode(&branching)->getIDom();
  if (join == nullptr || join->getBlock() == nullptr) return false;
  const auto acts = [](const Instruction& each) {
    const auto* call = dyn_cast<CallBase>(&each);
    return call != nullptr && !llvm::isa<IntrinsicInst>(call) && !call->doesNotAccessMemory() &&
           call->getCalledOperand()->getName() != note_function;
  };
  SetVector<BasicBlock*> between(succ_begin(&branching), succ_end(&branching));
  for (std::size_t i = 0; i < between.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    BasicBlock* block = between[i];
    if (block == join->getBlock()) continue;
    if (any_of(*block, acts)) return false;
    between.insert(succ_begin(block), succ_end(block));
  }
  return true;
}

class Follower {
 public:
  // Unless some function `spreads` them, no load, argument or result is unset.
  Follower(Function& function, Lines& lines, bool spreads)
      : function_(function),
        module_(*function.getParent()),
        lines_(lines),
        spreads_(spreads),
        build_(function.getContext()) {}

  void follow() {
    SmallVector<Instruction*> in_order;
    for (BasicBlock* block : ReversePostOrderTraversal(&function_)) {
      for (Instruction& instruction : *block) in_order.push_back(&instruction);
    }
    if (spreads_) find_mild_branches(in_order);
    for (Value* origin : unset_values_in(function_)) unset_[origin] = build_.getTrue();
    if (spreads_) take_arguments();
    for (Instruction* each : spreads_ ? in_order : ArrayRef<Instruction*>()) take_in(*each);
    const SetVector<Value*> reached = reached_by(to_vector(make_first_range(unset_)));
    for (Instruction* each : in_order) {
      if (reached.contains(each) && !unset_.contains(each)) unset_[each] = shadow(*each);
    }
    for (Instruction* each : in_order) {
      auto* phi = dyn_cast<PHINode>(each);
      for (unsigned i = 0; phi != nullptr && unset_.contains(phi) && i < phi->getNumIncomingValues(); ++i) {
        cast<PHINode>(unset_[phi])->addIncoming(is_unset(phi->getIncomingValue(i)), phi->getIncomingBlock(i));
      }
    }
    for (Instruction* each : in_order) {
      if (spreads_) hand_on(*each);
      check(*each);
    }
  }

 private:
  static constexpr unsigned flagged_arguments = 64;

  Value* is_unset(Value* value) { return unset_.lookup_or(value, build_.getFalse()); }
  // A widened number may be a struct whose other members are 0.
  Value* is_wholly_unset(Value* value) { return llvm::isa<ZExtInst>(value) ? build_.getFalse() : is_unset(value); }
  Value* bytes_of(Type* type) { return build_.getInt64(module_.getDataLayout().getTypeStoreSize(type)); }
  Value* length_of(MemIntrinsic& call) { return build_.CreateZExtOrTrunc(call.getLength(), build_.getInt64Ty()); }

  // One of ascendc/hooks.h, which touch none of the kernel's memory.
  Value* call_hook(StringRef name, Type* result, ArrayRef<Value*> arguments, ModRefInfo effect = ModRefInfo::ModRef) {
    const auto types = map_to_vector(arguments, [](const Value* each) { return each->getType(); });
    auto* hook = cast<Function>(module_.getOrInsertFunction(name, FunctionType::get(result, types, false)).getCallee());
    hook->setMemoryEffects(MemoryEffects::inaccessibleMemOnly(effect));
    hook->setWillReturn();
    hook->setDoesNotThrow();
    if (types.back()->isIntegerTy(1)) hook->addParamAttr(types.size() - 1, Attribute::ZExt);
    return build_.CreateCall(hook, arguments);
  }

  Value* mark(Value* pointer, Value* bytes, Value* flag) {
    return call_hook("npusim_mark_unset", build_.getInt1Ty(), {pointer, bytes, flag});
  }

  void copy_marks(Value* to, Value* from, Value* bytes) {
    call_hook("npusim_copy_unset", build_.getVoidTy(), {to, from, bytes});
  }

  // A bit for each argument, or one for the result. No other core runs between its store and its load.
  Value* passed_flags() {
    return module_.getOrInsertGlobal("npusim.passed_flags", build_.getInt64Ty(), [&] {
      return new GlobalVariable(module_, build_.getInt64Ty(), false, GlobalValue::InternalLinkage, build_.getInt64(0),
                                "npusim.passed_flags");
    });
  }

  Value* passed_flag(unsigned bit) {
    return build_.CreateTrunc(build_.CreateLShr(build_.CreateLoad(build_.getInt64Ty(), passed_flags()), bit),
                              build_.getInt1Ty());
  }

  void pass_flags(User::op_range values) {
    Value* flags = build_.getInt64(0);
    for (const Use& value : values) {
      if (value.getOperandNo() >= flagged_arguments || !unset_.contains(value)) continue;
      Value* flag = build_.CreateZExt(is_wholly_unset(value), build_.getInt64Ty());
      flags = build_.CreateOr(flags, build_.CreateShl(flag, value.getOperandNo()));
    }
    build_.CreateStore(flags, passed_flags());
  }

  // Both kinds of core fill in one struct, also from members that only the other kind has set and will use.
  void find_mild_branches(ArrayRef<Instruction*> all) {
    const PostDominatorTree joins(function_);
    const SetVector<Value*> from_registers = reached_by(unset_values_in(function_));
    for (Instruction* each : all) {
      if (each->isTerminator() && each->getNumSuccessors() > 1 && !from_registers.contains(each->getOperand(0)) &&
          only_chooses_values(*each->getParent(), joins)) {
        mild_branches_.insert(each);
      }
    }
  }

  void take_arguments() {
    build_.SetInsertPointPastAllocas(&function_);
    for (Argument& argument : function_.args()) {
      if (is_own(&function_) && is_number(argument.getType()) && argument.getArgNo() < flagged_arguments)
        unset_[&argument] = passed_flag(argument.getArgNo());
    }
  }

  void take_in(Instruction& instruction) {
    if (!is_number(instruction.getType()) || instruction.isTerminator()) return;
    build_.SetInsertPoint(instruction.getNextNode());
    if (is_own(callee_of(instruction))) unset_[&instruction] = passed_flag(0);
    auto* load = dyn_cast<LoadInst>(&instruction);
    if (load == nullptr || !may_be_marked(load->getPointerOperand())) return;
    unset_[load] = call_hook("npusim_is_unset", build_.getInt1Ty(),
                             {load->getPointerOperand(), bytes_of(load->getType())}, ModRefInfo::Ref);
  }

  // Its place on the stack may next be written by code that is not followed.
  void forget(Value* variable, Type* type) {
    if (!sets_itself(type)) mark(variable, bytes_of(type), build_.getFalse());
  }

  void leave(ReturnInst& exit) {
    for (Instruction& each : function_.getEntryBlock()) {
      auto* local = dyn_cast<AllocaInst>(&each);
      if (local != nullptr && none_of(local->users(), IsaPred<LifetimeIntrinsic>))
        forget(local, local->getAllocatedType());
    }
    for (Argument& argument : function_.args()) {
      if (argument.hasByValAttr()) forget(&argument, argument.getParamByValType());
    }
    if (is_own(&function_) && is_number(function_.getReturnType())) pass_flags(exit.operands());
  }

  void lend_arguments(CallBase& call) {
    for (const Use& argument : call.args()) {
      if (!argument->getType()->isPointerTy() || !may_be_marked(argument)) continue;
      const unsigned number = argument.getOperandNo();
      if (call.paramHasAttr(number, Attribute::StructRet)) {
        mark(argument, bytes_of(call.getParamStructRetType(number)), build_.getFalse());
      } else if (!call.isByValArgument(number)) {
        // Only a reference says how far it reaches.
        const std::uint64_t bytes = std::max<std::uint64_t>(
            {call.getParamDereferenceableBytes(number), call.getParamDereferenceableOrNullBytes(number), 1});
        call_hook("npusim_lend_unset", build_.getVoidTy(), {argument, build_.getInt64(bytes)});
      }
    }
  }

  void hand_on(Instruction& instruction) {
    build_.SetInsertPoint(&instruction);
    const Function* callee = callee_of(instruction);
    if (auto* store = dyn_cast<StoreInst>(&instruction)) {
      if (!may_be_marked(store->getPointerOperand())) return;
      Value* value = store->getValueOperand();
      // A small struct is copied as one number.
      if (LoadInst* load = copied_by(*store))
        return copy_marks(store->getPointerOperand(), load->getPointerOperand(), bytes_of(value->getType()));
      Value* escapes = mark(store->getPointerOperand(), bytes_of(value->getType()), is_wholly_unset(value));
      if (unset_.contains(value) && variable_behind(store->getPointerOperand()) == nullptr) report_if(escapes, *store);
    } else if (auto* fill = dyn_cast<MemSetInst>(&instruction)) {
      if (may_be_marked(fill->getDest())) mark(fill->getRawDest(), length_of(*fill), is_unset(fill->getValue()));
    } else if (auto* copy = dyn_cast<MemTransferInst>(&instruction)) {
      if (may_be_marked(copy->getDest())) copy_marks(copy->getRawDest(), copy->getRawSource(), length_of(*copy));
    } else if (auto* exit = dyn_cast<ReturnInst>(&instruction)) {
      leave(*exit);
    } else if (callee != nullptr && callee->getIntrinsicID() == Intrinsic::lifetime_end) {
      if (auto* local = dyn_cast<AllocaInst>(instruction.getOperand(0))) forget(local, local->getAllocatedType());
    } else if (is_own(callee)) {
      pass_flags(cast<CallBase>(instruction).args());
    } else if (callee != nullptr && callee->isDeclaration() && !callee->isIntrinsic() && !callee->onlyReadsMemory()) {
      lend_arguments(cast<CallBase>(instruction));
    }
  }

  Value* shadow(Instruction& instruction) {
    build_.SetInsertPoint(&instruction);
    if (llvm::isa<PHINode>(instruction)) return build_.CreatePHI(build_.getInt1Ty(), instruction.getNumOperands());
    Value* first = instruction.getOperand(0);
    if (auto* choice = dyn_cast<SelectInst>(&instruction)) {
      return build_.CreateOr(is_unset(first), build_.CreateSelect(first, is_unset(choice->getTrueValue()),
                                                                  is_unset(choice->getFalseValue())));
    }
    Value* any = build_.getFalse();
    for (Value* operand : instruction.operands()) any = build_.CreateOr(is_unset(operand), any);
    const bool is_or = instruction.getOpcode() == Instruction::Or;
    if (!is_or && instruction.getOpcode() != Instruction::And && instruction.getOpcode() != Instruction::Mul)
      return any;
    // An operand that is set may decide alone.
    for (Value* operand : instruction.operands()) {
      Value* leaves_open = is_or ? build_.CreateNot(operand) : build_.CreateIsNotNull(operand);
      any = build_.CreateAnd(any, build_.CreateOr(leaves_open, is_unset(operand)));
    }
    return any;
  }

  void check(Instruction& instruction) {
    const auto* store = dyn_cast<StoreInst>(&instruction);
    const Function* callee = callee_of(instruction);
    const bool is_api_call =
        callee != nullptr && callee->isDeclaration() &&
        (callee->getName().starts_with("_ZN6npusim3api") || callee->getName().starts_with("_ZN7AscendC"));
    const bool fills_api_struct = store != nullptr && is_in_api_struct(store->getPointerOperand());
    if (!is_api_call && !fills_api_struct && !llvm::isa<BranchInst, SwitchInst>(instruction)) return;
    build_.SetInsertPoint(&instruction);
    Value* any = build_.getFalse();
    for (Value* operand : instruction.operands()) any = build_.CreateOr(any, is_unset(operand));
    if (any != build_.getFalse()) report_if(any, instruction);
  }

  void report_if(Value* condition, Instruction& instruction) {
    const Line line = lines_.near(instruction);
    build_.SetInsertPoint(SplitBlockAndInsertIfThen(condition, instruction.getIterator(), false));
    build_.SetCurrentDebugLocation(instruction.getDebugLoc());
    const StringRef name = mild_branches_.contains(&instruction) ? "npusim_unset_choice" : "npusim_unset";
    const FunctionCallee hook =
        module_.getOrInsertFunction(name, build_.getVoidTy(), build_.getPtrTy(), build_.getInt32Ty());
    build_.CreateCall(hook, {lines_.text(line.file), build_.getInt32(line.number)})->addFnAttr(Attribute::Cold);
  }

  Function& function_;
  Module& module_;
  Lines& lines_;
  const bool spreads_;
  IRBuilder<> build_;
  SmallPtrSet<const Instruction*, 16> mild_branches_;
  DenseMap<Value*, Value*> unset_;  // whether each is, in this run
};

}  // namespace

void check_unset_variables(Module& module, Lines& lines) {
  const bool spreads = any_of(module, lets_one_out_of_its_registers);
  for (Function& function : module) {
    if (function.isDeclaration() || function.getName() == note_function) continue;
    const SmallVector<Value*> origins = unset_values_in(function);
    if (spreads || !origins.empty()) Follower(function, lines, spreads).follow();
    for (Value* origin : origins) {
      origin->replaceAllUsesWith(Constant::getNullValue(origin->getType()));
      cast<Instruction>(origin)->eraseFromParent();
    }
  }
}

}  // namespace npusim::pass
