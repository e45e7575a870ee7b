#include "analysis/sites.h"

#include "analysis/steps.h"
#include "analysis/vendor_names.h"
#include "sim/isa/calls.h"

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

// A flag or a barrier goes by the call that the line makes, such as DeQue.
Site site_of(const StepId& step, const isa::Instruction& instruction) {
  const isa::Operation& operation = instruction.operation;
  const std::string_view api_call = isa::calls_of(instruction.source).api_call;
  const bool is_sync = is_set(operation) || is_wait(operation);
  const auto* work = std::get_if<isa::ScalarWork>(&operation);
  return {.location = Location::of(instruction.source),
          .pipe = {step.core.kind, step.pipe},
          .call = is_sync && !api_call.empty() ? api_call : isa::name_of(operation),
          .mnemonic = mnemonic_of(operation),
          .detail = detail_of(operation),
          .is_wait = is_wait(operation),
          .is_setup = work != nullptr && work->costliest >= ScalarClass::Arguments &&
                      work->costliest != ScalarClass::QueueCall};
}

}  // namespace

void SiteTable::note_waste(SiteId id, const isa::Operation& operation, Cycles waste) {
  if (waste <= sites_[id].most_waste) return;
  sites_[id].most_waste = waste;
  sites_[id].wasteful_detail = detail_of(operation);
}

SiteId SiteTable::find(const StepId& step, const isa::Instruction& instruction) {
  const isa::Operation& operation = instruction.operation;
  const SourceLine source = instruction.source;
  std::uint32_t rest = 0;
  for (const std::size_t field :
       {index_of(step.core.kind), index_of(step.pipe), operation.index(), flavour_of(operation)})
    rest = rest << 8 | field;

  const Key key{source, rest};
  const std::uint64_t hash = (std::uint64_t{source.line << 16 ^ source.calls} << 32 | rest) * 0x9E3779B97F4A7C15;
  auto& [recent_key, recent_id] = recent_[hash >> (64 - recent_bits)];
  if (recent_key == key) return recent_id;
  recent_key = key;
  const auto [named, is_new] = by_name_.try_emplace({source.file, source.line, source.calls, rest}, sites_.size());
  if (is_new) sites_.push_back(site_of(step, instruction));
  return recent_id = named->second;
}

}  // namespace npusim
