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

  const Key key{instruction.source.file, rest};
  auto& [recent_key, recent_id] = recent_[(rest * 0x9E3779B97F4A7C15) >> (64 - recent_bits)];
  if (recent_key == key) return recent_id;
  recent_key = key;
  const auto [named, is_new] = by_name_.try_emplace({instruction.source.file, rest}, sites_.size());
  if (is_new) {
    sites_.push_back({Location::of(instruction.source), PipeName{step.core.kind, step.pipe}, isa::name_of(operation),
                      mnemonic_of(operation), detail_of(operation)});
  }
  return recent_id = named->second;
}

}  // namespace npusim
