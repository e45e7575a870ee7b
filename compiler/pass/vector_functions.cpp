#include "compiler/pass/vector_functions.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>

#include "compiler/pass/marks.h"
#include "sim/isa/vector_program.h"

namespace npusim::pass {

using namespace llvm;

namespace {

using isa::LoopEdge;
using Functions = SetVector<Function*>;

constexpr StringLiteral register_prefix = "_ZN6npusim3api3reg";
constexpr StringLiteral begin_prefix = "_ZN6npusim3api3reg14begin_function";
constexpr StringLiteral end_prefix = "_ZN6npusim3api3reg12end_function";
constexpr unsigned deepest_hardware_loop = 4;
constexpr std::int64_t longest_unrolled_loop = 8;
constexpr unsigned most_arguments = 64;

Functions with_callers(Functions functions) {
  for (std::size_t i = 0; i < functions.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    for (User* user : functions[i]->users()) {
      if (auto* call = dyn_cast<CallBase>(user)) functions.insert(call->getFunction());
    }
  }
  return functions;
}

bool calls_any(const Loop& loop, const Functions& functions) {
  return any_of(loop.blocks(), [&](BasicBlock* block) {
    return any_of(*block, [&](Instruction& instruction) {
      const auto* call = dyn_cast<CallBase>(&instruction);
      return call != nullptr && functions.contains(call->getCalledFunction());
    });
  });
}

bool varies_in(const Loop& loop, const Value* value, int depth = 8) {
  const auto* instruction = dyn_cast<Instruction>(value);
  if (instruction == nullptr || !loop.contains(instruction)) return false;
  if (llvm::isa<PHINode>(instruction) || depth == 0) return true;
  return any_of(instruction->operands(), [&](const Value* operand) { return varies_in(loop, operand, depth - 1); });
}

enum class CounterKind : std::uint8_t { Other, Hardware, Short };

// The hardware counts a uint16_t from 0 in steps of 1. The compiler can make any counter between constants into one,
// and writes a short loop out.
CounterKind counter_of(const Loop& loop) {
  using namespace PatternMatch;
  const auto* exit = dyn_cast<BranchInst>(loop.getHeader()->getTerminator());
  const auto* test = exit != nullptr && exit->isConditional() ? dyn_cast<ICmpInst>(exit->getCondition()) : nullptr;
  if (test == nullptr || !loop.isLoopSimplifyForm() || varies_in(loop, test->getOperand(1))) return CounterKind::Other;
  for (const PHINode& counter : loop.getHeader()->phis()) {
    if (!match(test->getOperand(0), m_ZExtOrSExtOrSelf(m_Specific(&counter)))) continue;
    const auto* first = dyn_cast<ConstantInt>(counter.getIncomingValueForBlock(loop.getLoopPreheader()));
    if (first == nullptr) break;
    if (const auto* end = dyn_cast<ConstantInt>(test->getOperand(1))) {
      return std::abs(end->getSExtValue() - first->getSExtValue()) <= longest_unrolled_loop ? CounterKind::Short
                                                                                            : CounterKind::Hardware;
    }
    const Value* next = counter.getIncomingValueForBlock(loop.getLoopLatch());
    if (counter.getType()->isIntegerTy(16) && first->isZero() &&
        match(next, m_TruncOrSelf(m_Add(m_ZExtOrSelf(m_Specific(&counter)), m_One()))))
      return CounterKind::Hardware;
  }
  return CounterKind::Other;
}

// A branch that goes the same way in every pass can be taken out of the loop.
bool has_branch(const Loop& loop, const LoopInfo& loops) {
  return any_of(loop.blocks(), [&](const BasicBlock* block) {
    const Instruction* branch = block->getTerminator();
    const Loop* own = loops.getLoopFor(block);
    return !loops.isLoopHeader(block) && (own == &loop || counter_of(*own) != CounterKind::Short) &&
           branch->getNumSuccessors() > 1 && !llvm::isa<InvokeInst>(branch) && varies_in(loop, branch->getOperand(0));
  });
}

void note_edge(BasicBlock& block, LoopEdge edge) {
  IRBuilder<> build(block.getTerminator());
  Value* noted = block.getModule()->getOrInsertGlobal("npusim_loop_edge", build.getInt8Ty());
  build.CreateStore(build.CreateBinaryIntrinsic(Intrinsic::umax, build.CreateLoad(build.getInt8Ty(), noted),
                                                build.getInt8(index_of(edge))),
                    noted);
}

void mark_loops(Function& function, const Functions& recorders, const Functions& beginners,
                FunctionAnalysisManager& analyses) {
  const auto is_inside = [&](const Loop* loop) { return calls_any(*loop, recorders) && !calls_any(*loop, beginners); };
  if (none_of(analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder(), is_inside)) return;
  FunctionPassManager tidy;
  tidy.addPass(SROAPass(SROAOptions::PreserveCFG));
  tidy.addPass(SimplifyCFGPass());
  tidy.addPass(LoopSimplifyPass());
  tidy.run(function, analyses);
  const LoopInfo& loops = analyses.getResult<LoopAnalysis>(function);
  for (Loop* loop : loops.getLoopsInPreorder()) {
    if (!is_inside(loop) || !loop->isLoopSimplifyForm() || counter_of(*loop) == CounterKind::Short) continue;
    unsigned depth = 0;
    for (const Loop* inner : loop->getLoopsInPreorder())
      depth = std::max(depth, inner->getLoopDepth() - loop->getLoopDepth() + 1);
    const bool is_hardware =
        depth <= deepest_hardware_loop && counter_of(*loop) == CounterKind::Hardware && !has_branch(*loop, loops);
    note_edge(*loop->getLoopPreheader(), LoopEdge::NewLoop);
    note_edge(*loop->getLoopLatch(), is_hardware ? LoopEdge::NextPass : LoopEdge::NextSoftwarePass);
  }
}

// What it reads through a pointer is for the simulator to judge, which sees the arguments.
bool follows_from_arguments(Function& root) {
  const auto is_number = [](const Argument& each) {
    return each.getType()->isPointerTy() ||
           (each.getType()->isSingleValueType() && each.getType()->getPrimitiveSizeInBits() <= 64);
  };
  if (root.arg_size() > most_arguments || !all_of(root.args(), is_number) || !root.getReturnType()->isVoidTy())
    return false;
  return all_of(reached_from(root), [](Function* function) {
    const StringRef name = function->getName();
    if (function->isDeclaration())
      return function->isIntrinsic() || name.starts_with(register_prefix) || name.starts_with("npusim.") ||
             name.starts_with("__");
    return none_of(instructions(*function), [](const Instruction& instruction) {
      return any_of(instruction.operands(), [](const Value* operand) {
        const auto* global = dyn_cast<GlobalVariable>(operand->stripInBoundsConstantOffsets());
        return global != nullptr && !global->isConstant();
      });
    });
  });
}

void bracket(Function& function, bool is_repeatable, Lines& lines) {
  Module& module = *function.getParent();
  IRBuilder<> build(module.getContext());
  const DISubprogram* place = function.getSubprogram();
  const DebugLoc location =
      place != nullptr ? DILocation::get(module.getContext(), place->getLine(), 0, function.getSubprogram()) : nullptr;
  for (BasicBlock& block : function) {
    if (!llvm::isa<ReturnInst>(block.getTerminator())) continue;
    build.SetInsertPoint(block.getTerminator());
    build.SetCurrentDebugLocation(location);
    build.CreateCall(module.getOrInsertFunction("npusim_leave_function", build.getVoidTy()));
  }

  BasicBlock& entry = function.getEntryBlock();
  build.SetInsertPoint(&entry, entry.begin());
  const unsigned count = is_repeatable ? function.arg_size() : 0;
  Value* words = build.CreateAlloca(ArrayType::get(build.getInt64Ty(), count + 1));
  // Variables must stay in the entry block.
  for (Instruction& instruction : make_early_inc_range(entry)) {
    if (auto* variable = dyn_cast<AllocaInst>(&instruction);
        variable != nullptr && variable != words && variable->isStaticAlloca())
      variable->moveBefore(entry.begin());
  }
  build.SetInsertPoint(&entry, entry.getFirstNonPHIOrDbgOrAlloca());
  build.SetCurrentDebugLocation(location);
  std::uint64_t pointers = 0;
  for (unsigned i = 0; i < count; ++i) {
    Value* argument = function.getArg(i);
    const bool is_pointer = argument->getType()->isPointerTy();
    pointers |= std::uint64_t{is_pointer} << i;
    Value* bits = build.CreateBitOrPointerCast(
        argument, build.getIntNTy(module.getDataLayout().getTypeSizeInBits(argument->getType())));
    build.CreateStore(build.CreateZExt(bits, build.getInt64Ty()),
                      build.CreateConstGEP1_32(build.getInt64Ty(), words, i));
  }
  Constant* identity = is_repeatable ? constant(module, build.getInt8(0)) : Constant::getNullValue(build.getPtrTy());
  CallInst* runs = build.CreateCall(
      module.getOrInsertFunction("npusim_enter_function", build.getInt1Ty(), build.getPtrTy(), build.getPtrTy(),
                                 build.getInt32Ty(), build.getInt64Ty(), build.getPtrTy(), build.getInt32Ty()),
      {identity, words, build.getInt32(count), build.getInt64(pointers),
       lines.text(place != nullptr ? place->getFilename() : ""),
       build.getInt32(place != nullptr ? place->getLine() : 0)});
  if (!is_repeatable) return;
  BasicBlock* body = entry.splitBasicBlock(std::next(runs->getIterator()));
  BasicBlock* known = BasicBlock::Create(module.getContext(), "", &function);
  ReturnInst::Create(module.getContext(), known);
  ReplaceInstWithInst(entry.getTerminator(), BranchInst::Create(body, known, runs));
}

}  // namespace

void mark_vector_functions(Module& module, Lines& lines) {
  const std::vector<Function*> bracketed = defined_with(module, vector_function_mark);
  Functions recorders;
  Functions beginners(bracketed.begin(), bracketed.end());
  for (Function& function : module) {
    const StringRef name = function.getName();
    if (!function.isDeclaration() || !name.starts_with(register_prefix) || name.starts_with(end_prefix)) continue;
    (name.starts_with(begin_prefix) ? beginners : recorders).insert(&function);
  }
  if (beginners.empty() && recorders.empty()) return;
  std::vector<bool> repeatable;
  for (Function* function : bracketed) repeatable.push_back(follows_from_arguments(*function));

  recorders = with_callers(std::move(recorders));
  beginners = with_callers(std::move(beginners));
  PassBuilder builder;
  FunctionAnalysisManager analyses;
  ModuleAnalysisManager modules;
  builder.registerFunctionAnalyses(analyses);
  builder.registerModuleAnalyses(modules);
  analyses.registerPass([&] { return ModuleAnalysisManagerFunctionProxy(modules); });
  for (Function* function : recorders) {
    if (!function->isDeclaration()) mark_loops(*function, recorders, beginners, analyses);
  }
  analyses.clear();
  for (std::size_t i = 0; i < bracketed.size(); ++i) bracket(*bracketed[i], repeatable[i], lines);
}

}  // namespace npusim::pass
