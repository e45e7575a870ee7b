#include "compiler/pass/variables.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace npusim::pass {
using namespace llvm;
namespace {

class Namer {
 public:
  // Clang names each address of a member after it, and numbers those that a function has already. So the shortest
  // name is the member's own.
  void learn_members(Function& function) {
    for (Instruction& instruction : instructions(function)) {
      const std::optional<Member> member = member_at(instruction);
      if (!member) continue;
      StringRef& name = members_[*member];
      if (name.empty() || instruction.getName().size() < name.size()) name = instruction.getName();
    }
  }

  std::string name_of(Value* pointer) const {
    if (const std::optional<Member> member = member_at(*pointer)) return members_.lookup(*member).str();
    if (auto* element = dyn_cast<GetElementPtrInst>(pointer)) {
      const std::string array = name_of(element->getPointerOperand());
      const auto* index = dyn_cast<ConstantInt>(element->getOperand(element->getNumOperands() - 1));
      if (array.empty()) return "";
      return array + "[" + (index != nullptr ? std::to_string(index->getSExtValue()) : "") + "]";
    }
    // A reference is a pointer that is kept under its name.
    if (auto* load = dyn_cast<LoadInst>(pointer)) return name_of(load->getPointerOperand());
    if (!llvm::isa<AllocaInst>(pointer)) return "";
    if (const auto declared = findDVRDeclares(pointer); !declared.empty()) {
      return declared.front()->getVariable()->getName().str();
    }
    StringRef name = pointer->getName();
    name.consume_back(".addr");
    if (!name.contains('.')) return name.str();
    // One of Clang's temporaries, which an assignment copies.
    for (User* user : pointer->users()) {
      auto* copy = dyn_cast<MemCpyInst>(user);
      if (copy != nullptr && copy->getRawSource() == pointer) return name_of(copy->getRawDest());
    }
    return "";
  }

 private:
  using Member = std::pair<const Type*, const Value*>;

  static std::optional<Member> member_at(const Value& value) {
    const auto* address = dyn_cast<GetElementPtrInst>(&value);
    if (address == nullptr || !address->hasName() || !address->getSourceElementType()->isStructTy() ||
        address->getNumIndices() != 2) {
      return std::nullopt;
    }
    return Member{address->getSourceElementType(), address->getOperand(2)};
  }

  DenseMap<Member, StringRef> members_;
};

// Null if the call sets up no buffer.
Value* buffer_set_up_by(const CallBase& call, const Lines& lines) {
  const Function* callee = call.getCalledFunction();
  if (callee == nullptr || callee->getSubprogram() == nullptr) return nullptr;
  const StringRef name = callee->getSubprogram()->getName().split('<').first;
  const auto* result = call.hasStructRetAttr() ? dyn_cast<StructType>(call.getParamStructRetType(0)) : nullptr;
  const bool makes_tensor = result != nullptr && result->hasName() && result->getName().contains("::LocalTensor");
  if (lines.is_kernels(*callee)) return makes_tensor ? call.getArgOperand(0) : nullptr;
  if (name == "InitBuffer" && call.arg_size() > 2) return call.getArgOperand(1);
  return name == "LocalTensor" || (name == "Alloc" && makes_tensor) ? call.getArgOperand(0) : nullptr;
}

}  // namespace

Variables::Variables(Module& module, const Lines& lines) {
  Namer namer;
  for (Function& function : module) {
    if (lines.is_kernels(function)) namer.learn_members(function);
  }
  for (Function& function : module) {
    if (!lines.is_kernels(function)) continue;
    for (Instruction& instruction : instructions(function)) {
      const auto* call = dyn_cast<CallBase>(&instruction);
      Value* buffer = call != nullptr && call->getDebugLoc() ? buffer_set_up_by(*call, lines) : nullptr;
      if (buffer != nullptr) names_[key_of(*call->getDebugLoc())] = namer.name_of(buffer);
    }
  }
}

Variables::Place Variables::key_of(const DILocation& place) {
  return {place.getFilename(), place.getLine(), place.getColumn()};
}

StringRef Variables::at(const DILocation& place) const {
  const auto found = names_.find(key_of(place));
  return found != names_.end() ? StringRef(found->second) : "";
}

}  // namespace npusim::pass
