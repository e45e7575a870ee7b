#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "compiler/pass/unset_variables.h"

namespace npusim::pass {
using namespace llvm;
namespace {

// Each element of an array of structs takes stores of its own.
constexpr std::uint64_t most_records = 8;
// Clang pads a struct with an array of fewer.
constexpr std::uint64_t fewest_bytes = 8;

// Clang marks the stores of -ftrivial-auto-var-init. Returns the variable that this one clears.
AllocaInst* cleared_by(Instruction& instruction) {
  if (!instruction.hasMetadata(LLVMContext::MD_annotation)) return nullptr;
  if (auto* fill = dyn_cast<MemSetInst>(&instruction)) return dyn_cast<AllocaInst>(fill->getDest());
  return dyn_cast_or_null<AllocaInst>(getLoadStorePointerOperand(&instruction));
}

Value* first_value(IRBuilder<>& build, Type* type) {
  const std::string name = (unset_value + Twine(type->getTypeID()) + "." + Twine(type->getScalarSizeInBits())).str();
  FunctionCallee callee = build.GetInsertBlock()->getModule()->getOrInsertFunction(name, type);
  auto& function = *cast<Function>(callee.getCallee());
  function.setDoesNotAccessMemory();
  function.setWillReturn();
  function.setDoesNotThrow();
  function.setSpeculatable();
  return build.CreateCall(callee);
}

void unset_numbers(IRBuilder<>& build, Type* type, Value* pointer) {
  Type* element = type;
  while (element->isArrayTy()) element = element->getArrayElementType();
  if (is_number(type)) {
    build.CreateAlignedStore(first_value(build, type), pointer, Align(1));
  } else if (is_number(element)) {
    const std::uint64_t bytes = build.GetInsertBlock()->getDataLayout().getTypeAllocSize(type);
    if (bytes >= fewest_bytes) build.CreateMemSet(pointer, first_value(build, build.getInt8Ty()), bytes, Align(1));
  } else if (type->isArrayTy() && type->getArrayNumElements() <= most_records) {
    for (unsigned i = 0; i < type->getArrayNumElements(); ++i)
      unset_numbers(build, type->getArrayElementType(), build.CreateConstInBoundsGEP2_32(type, pointer, 0, i));
  }
  auto* record = dyn_cast<StructType>(type);
  if (record == nullptr || record->isLiteral()) return;
  // A union's other members may be shorter.
  if (record->getName().starts_with("union.") || sets_itself(record)) return;
  for (unsigned i = 0; i < record->getNumElements(); ++i) {
    unset_numbers(build, record->getElementType(i), build.CreateStructGEP(record, pointer, i));
  }
}

}  // namespace

bool sets_itself(const Type* type) {
  const auto* record = dyn_cast<StructType>(type);
  const StringRef name = record != nullptr && record->hasName() ? record->getName() : "";
  return name.contains(".AscendC::") || name.contains(".npusim::");
}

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

}  // namespace npusim::pass
