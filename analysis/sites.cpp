#include "analysis/sites.h"

#include "analysis/vendor_names.h"

namespace npusim {

namespace {

// What tells apart the instructions of one type that have different names.
std::size_t flavour_of(const isa::Operation& operation) {
  const auto flavour = []<class Op>(const Op& op) -> std::size_t {
    if constexpr (std::is_same_v<Op, isa::VectorOp>) return index_of(op.code);
    if constexpr (std::is_same_v<Op, isa::ScalarAccess>) return (op.is_raw ? 2 : 0) + (op.is_write ? 1 : 0);
    if constexpr (std::is_same_v<Op, isa::ScalarWork>) return index_of(isa::named_like(op.costliest));
    if constexpr (requires { op.src.space; }) return index_of(op.src.space) * space_count + index_of(op.dst.space);
    return 0;
  };
  return std::visit(flavour, operation);
}

}  // namespace

void SiteTable::note_waste(SiteId id, const isa::Operation& operation, Cycles waste) {
  if (waste <= sites_[id].most_waste) return;
  sites_[id].most_waste = waste;
  sites_[id].wasteful_detail = detail_of(operation);
}

SiteId SiteTable::find(const StepId& step, const isa::Instruction& instruction) {
  const isa::Operation& operation = instruction.operation;
  std::uint64_t rest = instruction.source.line;
  for (const std::size_t field :
       {index_of(step.core.kind), index_of(step.pipe), operation.index(), flavour_of(operation)})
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
