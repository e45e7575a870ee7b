#include "compiler/pass/counting.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>

#include "compiler/pass/marks.h"
#include "compiler/pass/unset_variables.h"
#include "sim/isa/scalar_work.h"

namespace npusim::pass {
using namespace llvm;
namespace {

using isa::ScalarCounts;

// The device's compiler inlines everything. Short of that, large kernels compile many times faster.
constexpr int inline_threshold = 1000;
// Above the usual 150, as the API's bookkeeping makes a loop look longer than it is on a chip.
constexpr const char* unroll_threshold = "400";
// Keeps the price of a stretch within 32 bits.
constexpr int longest_stretch = 1024;

struct Work {
  ScalarClass kind = ScalarClass::Alu;
  int count = 0;
};

bool is_on_stack(const Value* pointer) { return isa_and_nonnull<AllocaInst, Argument>(variable_behind(pointer)); }

// Compilers divide by a constant with shifts, or with a multiply.
Work divide_work(const Instruction& divide) {
  const auto* divisor = dyn_cast<ConstantInt>(divide.getOperand(1));
  if (divisor == nullptr) return {ScalarClass::Divide, 1};
  return divisor->getValue().isPowerOf2() ? Work{ScalarClass::Alu, 3} : Work{ScalarClass::Multiply, 2};
}

Work call_work(const CallBase& call) {
  if (const auto* copy = dyn_cast<MemIntrinsic>(&call)) {
    const auto* transfer = dyn_cast<MemTransferInst>(copy);
    const bool is_local = is_on_stack(copy->getDest()) && (transfer == nullptr || is_on_stack(transfer->getSource()));
    return {ScalarClass::Memory, is_local ? 0 : 1};
  }
  if (const auto* intrinsic = dyn_cast<IntrinsicInst>(&call)) {
    if (intrinsic->getType()->isVoidTy() || intrinsic->isAssumeLikeIntrinsic()) return {};
    if (intrinsic->getIntrinsicID() == Intrinsic::sqrt) return {ScalarClass::FloatDivide, 1};
    return {intrinsic->getType()->isFloatingPointTy() ? ScalarClass::Float : ScalarClass::Alu, 1};
  }
  // The API's calls are priced as the instructions that they issue.
  const Function* callee = call.getCalledFunction();
  if (callee != nullptr && callee->getName().starts_with("sqrt")) return {ScalarClass::FloatDivide, 1};
  if (callee != nullptr && callee->getName().starts_with(unset_value)) return {};
  const bool is_api = callee != nullptr && callee->isDeclaration() && !callee->hasFnAttribute(device_mark) &&
                      (callee->getName().starts_with("_ZN7AscendC") || callee->getName().starts_with("_ZN6npusim3api"));
  return {ScalarClass::Call, is_api ? 0 : 1};
}

Work work_of(const Instruction& instruction) {
  if (const Value* pointer = getLoadStorePointerOperand(&instruction)) {
    return {ScalarClass::Memory, is_on_stack(pointer) ? 0 : 1};
  }
  if (const auto* call = dyn_cast<CallBase>(&instruction)) return call_work(*call);
  if (instruction.isIntDivRem()) return divide_work(instruction);
  switch (instruction.getOpcode()) {
    case Instruction::Mul:
      return {ScalarClass::Multiply, 1};
    case Instruction::FDiv:
    case Instruction::FRem:
      return {ScalarClass::FloatDivide, 1};
    case Instruction::GetElementPtr:
      return {ScalarClass::Alu, cast<GetElementPtrInst>(instruction).hasAllConstantIndices() ? 0 : 1};
    case Instruction::Br:
      return {ScalarClass::Branch, cast<BranchInst>(instruction).isConditional() ? 1 : 0};
    case Instruction::Switch:
      return {ScalarClass::Branch, 2};
    case Instruction::Select:
      return {ScalarClass::Alu, 1};
    case Instruction::BitCast:
      return {};
    default:
      break;
  }
  if (!llvm::isa<BinaryOperator, UnaryOperator, CmpInst, CastInst>(instruction)) return {};
  if (instruction.getType()->isFloatingPointTy() || instruction.getOperand(0)->getType()->isFloatingPointTy()) {
    return {ScalarClass::Float, 1};
  }
  return {ScalarClass::Alu, llvm::isa<CastInst>(instruction) ? 0 : 1};
}

bool is_read(const Instruction& instruction) {
  if (const auto* load = dyn_cast<LoadInst>(&instruction)) return !is_on_stack(load->getPointerOperand());
  const auto* call = dyn_cast<CallBase>(&instruction);
  return call != nullptr && !call->getType()->isVoidTy() && !call->doesNotAccessMemory();
}

// The device has a multiply-add.
bool is_fused(const Instruction& instruction) {
  if (instruction.getOpcode() != Instruction::FMul || !instruction.hasOneUse()) return false;
  const unsigned user = instruction.user_back()->getOpcode();
  return user == Instruction::FAdd || user == Instruction::FSub;
}

// The unit issues in order, so it waits for each result along the block's longest chain of floating-point operations.
struct FloatChain {
  const Instruction* end = nullptr;
  int waits = 0;
};

FloatChain float_chain_of(const BasicBlock& block) {
  // Reads are priced as if each waited for its value, though a second one overlaps about this many of those waits.
  constexpr int waits_per_read = 3;
  DenseMap<const Value*, int> depths;
  FloatChain chain;
  int reads = 0;
  for (const Instruction& instruction : make_range(block.getFirstNonPHIIt(), block.end())) {
    int depth = 0;
    for (const Value* operand : instruction.operands()) depth = std::max(depth, depths.lookup(operand));
    if (depth > chain.waits) chain = {&instruction, depth};
    depths[&instruction] = depth + (work_of(instruction).kind == ScalarClass::Float && !is_fused(instruction) ? 1 : 0);
    reads += is_read(instruction) ? 1 : 0;
  }
  chain.waits = std::clamp(chain.waits - waits_per_read * std::max(reads - 1, 0), 0, longest_stretch);
  return chain;
}

class Counter {
 public:
  Counter(Module& module, Lines& lines) : module_(module), lines_(lines), build_(module.getContext()) {}

  void count(Function& function) {
    SmallVector<std::pair<const BasicBlock*, const BasicBlock*>> back_edges;
    FindFunctionBackedges(function, back_edges);
    SmallPtrSet<const BasicBlock*, 16> latches;
    for (const auto& [latch, header] : back_edges) latches.insert(latch);
    for (BasicBlock& block : function) {
      const FloatChain chain = float_chain_of(block);
      for (Instruction& instruction : block) {
        if (&instruction == chain.end && chain.waits > 0) {
          if (const std::optional<Line> line = line_of(instruction)) add({ScalarClass::FloatWait, chain.waits}, *line);
        }
        if (instruction.isTerminator() && latches.contains(&block)) {
          add({ScalarClass::Loop, 1}, lines_.near(instruction));
        } else if (const Work work = work_of(instruction); work.count > 0) {
          if (const std::optional<Line> line = line_of(instruction)) add(work, *line);
        }
        if (ends_stretch(instruction)) note_before(instruction);
      }
    }
  }

 private:
  // What the optimiser has hoisted has lost its line, and takes that of a user.
  std::optional<Line> line_of(const Instruction& instruction, int depth = 3) const {
    if (instruction.getDebugLoc() || depth == 0) return lines_.of_own(instruction);
    for (const User* user : instruction.users()) {
      if (const std::optional<Line> line = line_of(*cast<Instruction>(user), depth - 1)) return line;
    }
    return instruction.isIntDivRem() ? std::optional(lines_.near(instruction)) : std::nullopt;
  }

  // Any call but one that only computes a value may issue an instruction.
  bool ends_stretch(const Instruction& instruction) const {
    const auto* call = dyn_cast<CallBase>(&instruction);
    return instruction.isTerminator() || (length_ >= longest_stretch) ||
           (call != nullptr && !llvm::isa<IntrinsicInst>(call) && !call->doesNotAccessMemory());
  }

  void add(Work work, Line line) {
    auto known = find_if(pending_, [&](const auto& each) { return each.first == line; });
    if (known == pending_.end()) known = pending_.insert(known, {line, {}});
    known->second[index_of(work.kind)] += work.count;
    ++length_;
  }

  Constant* counts(const ScalarCounts& values) {
    return ConstantDataArray::get(module_.getContext(), ArrayRef<std::int16_t>(values));
  }

  void note_before(Instruction& instruction) {
    if (pending_.empty()) return;
    ScalarCounts total{};
    std::vector<Constant*> parts;
    for (const auto& [line, part] : pending_) {
      std::ranges::transform(total, part, total.begin(), std::plus());
      parts.push_back(ConstantStruct::getAnon(
          {counts(part), lines_.text(line.file), build_.getInt32(line.number), build_.getInt32(0)}));
    }
    Constant* list =
        constant(module_, ConstantArray::get(ArrayType::get(parts.front()->getType(), parts.size()), parts));
    Constant* stretch =
        constant(module_, ConstantStruct::getAnon({counts(total), list, build_.getInt64(parts.size())}));
    build_.SetInsertPoint(&instruction);
    build_.CreateCall(note(), {stretch});
    pending_.clear();
    length_ = 0;
  }

  // trail.stretches[trail.size++] = stretch; if (trail.size == capacity) npusim_trail_full();
  Function* note() {
    if (note_ != nullptr) return note_;
    LLVMContext& context = module_.getContext();
    note_ = Function::Create(FunctionType::get(build_.getVoidTy(), {build_.getPtrTy()}, false),
                             GlobalValue::InternalLinkage, note_function, module_);
    note_->addFnAttr(Attribute::AlwaysInline);
    note_->setDoesNotThrow();
    IRBuilder<> build(BasicBlock::Create(context, "", note_));
    Value* trail =
        module_.getOrInsertGlobal("npusim_trail", ArrayType::get(build.getInt64Ty(), isa::Trail::capacity + 1));
    Value* size = build.CreateAdd(build.CreateLoad(build.getInt64Ty(), trail), build.getInt64(1));
    static_assert(offsetof(isa::Trail, stretches) == sizeof(void*));
    build.CreateStore(note_->getArg(0), build.CreateGEP(build.getPtrTy(), trail, size));
    build.CreateStore(size, trail);
    BasicBlock* full = BasicBlock::Create(context, "", note_);
    BasicBlock* done = BasicBlock::Create(context, "", note_);
    build.CreateCondBr(build.CreateICmpEQ(size, build.getInt64(isa::Trail::capacity)), full, done);
    build.SetInsertPoint(full);
    build.CreateCall(module_.getOrInsertFunction("npusim_trail_full", build.getVoidTy()))->addFnAttr(Attribute::Cold);
    build.CreateBr(done);
    build.SetInsertPoint(done);
    build.CreateRetVoid();
    return note_;
  }

  Module& module_;
  Lines& lines_;
  IRBuilder<> build_;
  Function* note_ = nullptr;
  std::vector<std::pair<Line, ScalarCounts>> pending_;
  int length_ = 0;
};

// What the optimiser has proved of a function no longer holds once it writes the trail.
void forget_effects(Function& function) {
  for (const Attribute::AttrKind kind : {Attribute::Memory, Attribute::WillReturn, Attribute::Speculatable}) {
    function.removeFnAttr(kind);
    for (User* user : function.users()) {
      if (auto* call = dyn_cast<CallBase>(user)) call->removeFnAttr(kind);
    }
  }
}

}  // namespace

const Value* variable_behind(const Value* pointer) {
  SmallVector<const Value*, 2> objects;
  getUnderlyingObjects(pointer, objects, nullptr, 0);
  if (objects.size() != 1) return nullptr;
  const auto* argument = dyn_cast<Argument>(objects.front());
  const bool is_own = argument != nullptr ? argument->hasByValAttr() || argument->hasStructRetAttr()
                                          : llvm::isa<AllocaInst, GlobalVariable>(objects.front());
  return is_own ? objects.front() : nullptr;
}

void optimise(Module& module) {
  for (Function& function : module) {
    // Each call keeps a line of its own.
    if (!function.isIntrinsic() && !function.doesNotAccessMemory()) function.addFnAttr(Attribute::NoMerge);
    if (function.isDeclaration()) continue;
    for (const char* name : {"no-builtin-memset", "no-builtin-memcpy", "no-builtin-memmove", "no-builtin-strlen"}) {
      function.addFnAttr(name);
    }
  }
  PipelineTuningOptions tuning;
  tuning.LoopInterleaving = tuning.LoopVectorization = tuning.SLPVectorization = false;
  // With no target, this only writes out short loops of a fixed length, as the device's compiler does.
  tuning.LoopUnrolling = true;
  cl::getRegisteredOptions().lookup("unroll-threshold")->addOccurrence(0, "", unroll_threshold);
  tuning.InlinerThreshold = inline_threshold;
  tuning.CallGraphProfile = false;
  PassBuilder builder(nullptr, tuning);
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager calls;
  ModuleAnalysisManager modules;
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(calls);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, calls, modules);
  builder.buildPerModuleDefaultPipeline(OptimizationLevel::O2).run(module, modules);
}

void count_scalar_work(Module& module, Lines& lines) {
  std::vector<Function*> functions;
  for (Function& function : module) {
    if (!function.isDeclaration()) functions.push_back(&function);
  }
  for (Function* function : functions) forget_effects(*function);
  Counter counter(module, lines);
  for (Function* function : functions) counter.count(*function);
}

}  // namespace npusim::pass
