#include "compiler/pass/lines.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Module.h>

namespace npusim::pass {
using namespace llvm;
namespace {

// Code that the optimiser has merged keeps only its scope.
Line line_of(const DILocation& place) {
  const unsigned number = place.getLine() != 0 ? place.getLine() : place.getScope()->getSubprogram()->getLine();
  return {place.getFilename(), number};
}

std::string base_name(const Function& function) {
  const std::string whole = demangle(function.getName());
  return StringRef(whole).take_until([](char each) { return each == '(' || each == '<'; }).rsplit(':').second.str();
}

}  // namespace

Lines::Owner Lines::owner_of(StringRef file) const {
  if (file.contains("/include/c++/") || file.contains("/lib/clang/")) return Owner::Helper;
  if (file.consume_front(root_)) {
    if (file == "ascendc/api/scalar.h" || file == "ascendc/source/builtins.h") return Owner::Helper;
    if (file.starts_with("ascendc/lib/")) return Owner::Library;
    if (file.starts_with("ascendc/") || file.starts_with("toolkit/")) return Owner::Api;
    if (file.starts_with("base/") || file.starts_with("sim/")) return Owner::Helper;
  }
  return file.starts_with("/usr/include/") ? Owner::Helper : Owner::Kernel;
}

std::optional<Line> Lines::of_own(const Instruction& instruction) const {
  bool in_library = false;
  for (const DILocation* place = instruction.getDebugLoc(); place != nullptr; place = place->getInlinedAt()) {
    const Owner owner = owner_of(place->getFilename());
    in_library = in_library || owner == Owner::Library;
    if (owner == Owner::Api && !in_library) break;
    if (owner == Owner::Kernel) return line_of(*place);
    if (place->getInlinedAt() == nullptr) return Line{};
  }
  return std::nullopt;
}

bool Lines::is_librarys(const Instruction& instruction) const {
  for (const DILocation* place = instruction.getDebugLoc(); place != nullptr; place = place->getInlinedAt()) {
    const Owner owner = owner_of(place->getFilename());
    if (owner == Owner::Library || owner == Owner::Kernel) return owner == Owner::Library;
  }
  return false;
}

bool Lines::is_kernels(const Function& function) const {
  return function.getSubprogram() != nullptr && owner_of(function.getSubprogram()->getFilename()) == Owner::Kernel;
}

std::vector<Call> Lines::calls_to(const CallBase& call) const {
  std::string api_call;
  const auto enter = [&](const DISubprogram& function) {
    const Owner owner = owner_of(function.getFilename());
    if (owner != Owner::Helper) api_call = owner == Owner::Kernel ? "" : function.getName().split('<').first;
  };
  if (const Function* callee = call.getCalledFunction()) {
    if (callee->getSubprogram() != nullptr) enter(*callee->getSubprogram());
    if (callee->isDeclaration() && callee->getName().starts_with("_ZN7AscendC")) api_call = base_name(*callee);
  }
  std::vector<Call> calls;
  for (const DILocation* place = call.getDebugLoc(); place != nullptr; place = place->getInlinedAt()) {
    if (owner_of(place->getFilename()) == Owner::Kernel) calls.push_back({line_of(*place), api_call, place});
    enter(*place->getScope()->getSubprogram());
  }
  return calls;
}

Line Lines::near(const Instruction& instruction) const {
  for (const Instruction* each = &instruction; each != nullptr; each = each->getPrevNode()) {
    for (const DILocation* place = each->getDebugLoc(); place != nullptr; place = place->getInlinedAt()) {
      if (owner_of(place->getFilename()) == Owner::Kernel) return line_of(*place);
    }
  }
  const DISubprogram* function = instruction.getFunction()->getSubprogram();
  return function != nullptr ? Line{function->getFilename(), function->getLine()} : Line{};
}

Constant* Lines::text(StringRef words) {
  Constant*& global = texts_[words.str()];
  if (global == nullptr) global = IRBuilder<>(module_.getContext()).CreateGlobalString(words, "", 0, &module_);
  return global;
}

}  // namespace npusim::pass
