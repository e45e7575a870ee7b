#include "analysis/sites.h"

#include "analysis/vendor_names.h"

namespace npusim {

SiteId SiteTable::find(const StepId& step, const isa::Instruction& instruction) {
  const isa::Operation& operation = instruction.operation;
  const auto* vector = std::get_if<isa::VectorOp>(&operation);
  std::uint64_t rest = instruction.source.line;
  for (const std::size_t field :
       {index_of(step.core.kind), index_of(step.pipe), operation.index(), vector ? index_of(vector->code) : 0})
    rest = rest << 8 | field;

  const auto [known, is_new_address] = by_address_.try_emplace({instruction.source.file, rest});
  if (!is_new_address) return known->second;
  const auto [named, is_new] = by_name_.try_emplace({instruction.source.file, rest}, sites_.size());
  if (is_new) {
    sites_.push_back({Location::of(instruction.source), PipeName{step.core.kind, step.pipe}, isa::name_of(operation),
                      mnemonic_of(operation), detail_of(operation)});
  }
  return known->second = named->second;
}

}  // namespace npusim
