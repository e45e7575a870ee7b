#include "compiler/pass/polling.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/pass/counting.h"

namespace npusim::pass {
using namespace llvm;
namespace {

using Slice = SmallSetVector<const Instruction*, 16>;

// Longer ones do work of their own.
constexpr unsigned longest_polling_loop = 32;

bool calls_api(const Instruction& instruction, StringRef name = "") {
  const auto* call = dyn_cast<CallBase>(&instruction);
  const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  return callee != nullptr && callee->isDeclaration() && callee->getName().starts_with("_ZN6npusim3api") &&
         callee->getName().contains(name);
}

bool reads_shared_memory(const Instruction* instruction) {
  const auto* load = dyn_cast<LoadInst>(instruction);
  if (load == nullptr) {
    return calls_api(*instruction, "read_scalar") || calls_api(*instruction, "PendingRead4bits") ||
           calls_api(*instruction, "update_element");
  }
  // Any other load can only see another core's store through a flush.
  return load->isVolatile() ||
         (variable_behind(load->getPointerOperand()) == nullptr &&
          any_of(*load->getParent(), [](const Instruction& each) { return calls_api(each, "flush_cache"); }));
}

// What the loop computes `value` from, as far back as its calls and loads.
Slice slice_of(const Value* value, const Loop& loop) {
  Slice slice;
  const auto meet = [&](const Value* each) {
    const auto* instruction = dyn_cast<Instruction>(each);
    if (instruction != nullptr && loop.contains(instruction)) slice.insert(instruction);
  };
  meet(value);
  for (std::size_t i = 0; i < slice.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    if (llvm::isa<LoadInst, CallBase>(slice[i]) && !llvm::isa<IntrinsicInst>(slice[i])) continue;
    for (const Value* operand : slice[i]->operands()) meet(operand);
  }
  return slice;
}

// As a temporary is, such as the tensor `flags[i]`.
bool is_new_in_each_round(const Value* pointer, const Loop& loop) {
  return any_of(getUnderlyingObject(pointer)->users(), [&](const User* user) {
    return llvm::isa<LifetimeIntrinsic>(user) && loop.contains(cast<Instruction>(user));
  });
}

// Whether a round can differ from the one before. A count of the tries that only ends the loop does not make it so.
bool has_progress(const Loop& loop) {
  SmallVector<const Value*> carried;
  for (const PHINode& phi : loop.getHeader()->phis()) {
    for (const Value* incoming : phi.incoming_values()) {
      const Slice slice = slice_of(incoming, loop);
      if (slice.contains(&phi) || any_of(slice, reads_shared_memory)) carried.push_back(&phi);
    }
  }
  for (const BasicBlock* block : loop.blocks()) {
    for (const Instruction& instruction : *block) {
      if (!llvm::isa<StoreInst, LoadInst, CallBase>(instruction) || instruction.isLifetimeStartOrEnd()) continue;
      if (llvm::isa<IntrinsicInst>(instruction) && !instruction.mayReadOrWriteMemory()) continue;
      const auto* call = dyn_cast<CallInst>(&instruction);
      if (call != nullptr && !llvm::isa<IntrinsicInst>(call) && !call->doesNotAccessMemory() && !calls_api(*call))
        return true;
      const auto* store = dyn_cast<StoreInst>(&instruction);
      const bool lasts = store != nullptr && !is_new_in_each_round(store->getPointerOperand(), loop);
      const auto is_carried = [&](const Instruction* each) {
        return is_contained(carried, each) || (lasts && getLoadStorePointerOperand(each) == store->getPointerOperand());
      };
      for (const Value* operand : instruction.operands()) {
        if (any_of(slice_of(operand, loop), is_carried)) return true;
      }
    }
  }
  return false;
}

bool is_polling(const Loop& loop) {
  if (loop.getNumBlocks() > longest_polling_loop) return false;
  SmallVector<BasicBlock*> exiting;
  loop.getExitingBlocks(exiting);
  const auto ends_by_a_read = [&](const BasicBlock* block) {
    return any_of(slice_of(block->getTerminator(), loop), reads_shared_memory);
  };
  // As in `if (flags.GetValue(i) == 0) is_done = false`.
  const auto ends_by_a_choice = [&](const BasicBlock* block) {
    return none_of(slice_of(block->getTerminator(), loop), [&](const Instruction* each) {
      return llvm::isa<PHINode>(each) && each->getParent() == loop.getHeader();
    });
  };
  const bool waits =
      any_of(exiting, ends_by_a_read) || (any_of(exiting, ends_by_a_choice) && any_of(loop.blocks(), ends_by_a_read));
  return waits && !has_progress(loop);
}

// As in `if (AtomicAdd(arrived, 1) == cores - 1)`, by which the last core to finish knows that it is.
bool is_compared(const Value& value) {
  return any_of(value.users(), [](const User* user) {
    return llvm::isa<ICmpInst>(user) || (llvm::isa<CastInst, BinaryOperator>(user) && is_compared(*user));
  });
}

}  // namespace

Polls find_polls(Module& module) {
  Polls polls;
  for (Function& function : module) {
    if (function.isDeclaration()) continue;
    const DominatorTree dominators(function);
    const LoopInfo loops(dominators);
    SmallPtrSet<const DILocation*, 8> places;
    for (const Loop* loop : loops.getLoopsInPreorder()) {
      if (!is_polling(*loop)) continue;
      for (const BasicBlock* block : loop->blocks()) {
        for (const Instruction& instruction : *block) {
          if (!llvm::isa<LoadInst, CallBase>(instruction)) continue;
          polls.insert(&instruction);
          if (const DILocation* place = instruction.getDebugLoc(); place != nullptr && place->getLine() != 0)
            places.insert(place->getWithoutAtom());
        }
      }
    }
    // The optimiser copies the first look of a `while` to before its loop.
    for (const Instruction& instruction : instructions(function)) {
      const DILocation* place = llvm::isa<LoadInst, CallBase>(instruction) ? instruction.getDebugLoc().get() : nullptr;
      if ((place != nullptr && places.contains(place->getWithoutAtom())) ||
          (calls_api(instruction, "update_element") && is_compared(instruction))) {
        polls.insert(&instruction);
      }
    }
  }
  return polls;
}

}  // namespace npusim::pass
