#include "compiler/pass/lines.h"

#include <llvm/IR/Module.h>

namespace npusim::pass {
using namespace llvm;
namespace {

// Code that the optimiser has merged keeps only its scope.
Line line_of(const DILocation& place) {
  const unsigned number = place.getLine() != 0 ? place.getLine() : place.getScope()->getSubprogram()->getLine();
  return {place.getFilename(), number};
}

}  // namespace

Lines::Owner Lines::owner_of(StringRef file) const {
  if (file.contains("/include/c++/") || file.contains("/lib/clang/")) return Owner::Helper;
  if (file.consume_front(root_)) {
    if (file == "ascendc/api/scalar.h" || file == "ascendc/source/builtins.h") return Owner::Helper;
    if (file.starts_with("ascendc/")) return Owner::Api;
    if (file.starts_with("base/") || file.starts_with("sim/")) return Owner::Helper;
  }
  return file.starts_with("/usr/include/") ? Owner::Helper : Owner::Kernel;
}

std::optional<Line> Lines::of_own(const Instruction& instruction) const {
  for (const DILocation* place = instruction.getDebugLoc(); place != nullptr; place = place->getInlinedAt()) {
    const Owner owner = owner_of(place->getFilename());
    if (owner == Owner::Api) break;
    if (owner == Owner::Kernel || place->getInlinedAt() == nullptr) return line_of(*place);
  }
  return std::nullopt;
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
