#include "compiler/pass/parameters.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>

#include "compiler/pass/marks.h"

namespace npusim::pass {
using namespace llvm;
namespace {

NpusimKind kind_of(const Argument& argument, bool is_coerced) {
  if (is_coerced || argument.hasByValAttr()) return NpusimKind::Struct;
  if (argument.getType()->isPointerTy()) return NpusimKind::Pointer;
  return argument.getType()->isFloatingPointTy() ? NpusimKind::Real : NpusimKind::Integer;
}

}  // namespace

ArgumentBlock::ArgumentBlock(const Function& kernel) {
  constexpr std::uint64_t least_alignment = 8;
  const DataLayout& layout = kernel.getDataLayout();
  for (const Argument& argument : kernel.args()) {
    Type* type = argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
    const auto size = static_cast<std::uint32_t>(layout.getTypeStoreSize(type));
    const auto offset = static_cast<std::uint32_t>(
        alignTo(bytes, std::max(least_alignment, argument.getParamAlign().valueOrOne().value())));
    offsets.push_back(offset);
    bytes = offset + size;
    // Clang names the halves "t.coerce0" and "t.coerce1".
    const auto [name, part] = argument.getName().split('.');
    if (part == "coerce1") {
      parameters.back().place.bytes = bytes - parameters.back().place.offset;
      continue;
    }
    parameters.push_back({name.str(),
                          {offset, size, kind_of(argument, part.starts_with("coerce"))},
                          kernel.getAttributes().hasParamAttr(argument.getArgNo(), workspace_mark)});
  }
}

std::string source_name(const Function& function) {
  return (function.getSubprogram() != nullptr ? function.getSubprogram()->getName() : function.getName()).str();
}

}  // namespace npusim::pass
