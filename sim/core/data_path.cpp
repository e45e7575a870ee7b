#include "sim/core/data_path.h"

#include <algorithm>
#include <cstring>

#include "sim/isa/vector_program.h"
#include "sim/units/effect.h"

namespace npusim {
namespace {

Bytes reach_of(const CoreMemory& memory) { return memory.capacity(Space::Ub) + 2 * repeat_bytes; }

isa::Pattern pattern_of(const isa::UbRun& run) {
  return {{.offset = run.begin, .space = Space::Ub}, run.end - run.begin};
}

}  // namespace

DataPath::DataPath(LaunchState& state, CoreId core)
    : state_(state),
      memory_(state.machine, state.memory, state.cluster_of(core), core.kind == CoreKind::Vector ? core.index % 2 : 0),
      follows_ub_(core.kind == CoreKind::Vector),
      computes_all_(state.options.data == DataMode::Full),
      is_active_(state.options.data != DataMode::Control),
      known_blocks_(static_cast<std::size_t>(reach_of(memory_) / block_bytes)),
      tainted_bytes_(state.options.data == DataMode::StrictControl ? reach_of(memory_) : 0) {}

void DataPath::notice(const isa::Footprint& footprint) {
  const Address& source = footprint[1].pattern.base;
  if (footprint[0].pattern.base.space == Space::Ub && has_bytes(source)) is_active_ = true;
}

// Without data, control bytes are followed through a vector core's own UB alone, and SSBuffer, where the scalar unit
// can read them.
bool DataPath::has_bytes(const Address& address) const {
  if (address.space != Space::Gm)
    return computes_all_ || (address.space == Space::Ub && follows_ub_) || address.space == Space::Ssb;
  const Storage storage = state_.memory.storage(address.tensor);
  return computes_all_ ? storage != Storage::None : storage == Storage::Control;
}

bool DataPath::is_known(const isa::Pattern& pattern) const {
  if (!has_bytes(pattern.base)) return false;
  if (computes_all_ || pattern.base.space != Space::Ub) return true;
  const auto first = known_blocks_.begin() + pattern.begin() / block_bytes;
  const auto last = known_blocks_.begin() + ceil_div(pattern.end(), block_bytes);
  return std::find(first, last, true) != last;
}

void DataPath::mark(const isa::Pattern& pattern, bool known) {
  if (computes_all_ || pattern.base.space != Space::Ub) return;
  pattern.for_each_run([&](Bytes offset) {
    std::fill(known_blocks_.begin() + offset / block_bytes,
              known_blocks_.begin() + ceil_div(offset + pattern.run_bytes, block_bytes), known);
  });
}

bool DataPath::is_tainted(const isa::Pattern& pattern) const {
  if (tainted_bytes_.empty()) return false;
  if (pattern.base.space == Space::Ssb) return false;
  if (pattern.base.space != Space::Ub) return state_.spoiled_tensors.contains(pattern.base.tensor);
  bool found = false;
  pattern.for_each_run([&](Bytes offset) {
    const auto last = tainted_bytes_.begin() + offset + pattern.run_bytes;
    found = found || std::find(last - pattern.run_bytes, last, true) != last;
  });
  return found;
}

void DataPath::taint(const isa::Pattern& pattern, bool is_missing) {
  if (tainted_bytes_.empty()) return;
  if (pattern.base.space == Space::Gm && is_missing) state_.spoiled_tensors.insert(pattern.base.tensor);
  if (pattern.base.space != Space::Ub) return;
  pattern.for_each_run(
      [&](Bytes offset) { std::fill_n(tainted_bytes_.begin() + offset, pattern.run_bytes, is_missing); });
}

void DataPath::execute(const isa::Instruction& instruction, const isa::Footprint& footprint) {
  if (footprint.empty()) return;
  if (const auto* function = std::get_if<isa::VectorFunction>(&instruction.operation))
    return execute_function(instruction, *function->program);
  const bool known = std::ranges::all_of(footprint, [&](const isa::Access& access) {
    return access.reads ? is_known(access.pattern) : has_bytes(access.pattern.base);
  });
  const bool is_missing = !known || std::ranges::any_of(footprint, [&](const isa::Access& access) {
    return access.reads && is_tainted(access.pattern);
  });
  mark(footprint[0].pattern, known);
  taint(footprint[0].pattern, is_missing);
  if (std::holds_alternative<isa::VectorOp>(instruction.operation) ||
      std::holds_alternative<isa::MergeSort>(instruction.operation)) {
    registers_known_ = !is_missing;
  }
  if (known) compute(instruction);
}

void DataPath::execute_function(const isa::Instruction& instruction, const isa::VectorProgram& program) {
  const bool known =
      std::ranges::all_of(program.reads, [&](const isa::UbRun& run) { return is_known(pattern_of(run)); });
  const bool is_missing =
      !known || std::ranges::any_of(program.reads, [&](const isa::UbRun& run) { return is_tainted(pattern_of(run)); });
  for (const isa::UbRun& run : program.writes) {
    mark(pattern_of(run), known);
    taint(pattern_of(run), is_missing);
  }
  registers_known_ = !is_missing;
  if (known) compute(instruction);
}

void DataPath::compute(const isa::Instruction& instruction) {
  if (std::optional<Diagnostic> fault = apply_effect(instruction.operation, memory_)) {
    if (fault->locations.empty()) fault->locations = {Location::of(instruction.source)};
    state_.report(std::move(*fault));
  }
}

std::uint64_t DataPath::access(const isa::ScalarAccess& op, SourceLine source) {
  const isa::Pattern pattern{op.address, op.bytes};
  std::uint64_t bits = 0;
  if (op.is_write) {
    if (has_bytes(op.address) && !op.is_raw) std::memcpy(memory_.at(op.address), &op.bits, op.bytes);
    mark(pattern, true);
    taint(pattern, false);
  } else if (is_known(pattern) && !is_tainted(pattern)) {
    std::memcpy(&bits, memory_.at(op.address), op.bytes);
  } else {
    refuse_unknown(source);
  }
  return bits;
}

std::uint64_t DataPath::read_register(isa::ResultRegister which, SourceLine source) {
  if (registers_known_ || computes_all_) return memory_.result(which);
  refuse_unknown(source);
  return 0;
}

void DataPath::refuse_unknown(SourceLine source) {
  if (state_.options.data != DataMode::StrictControl) return;
  state_.report({FaultKind::Uninitialized,
                 "the scalar unit reads a value that this run does not compute, as it derives from no control tensor; "
                 "mark its tensor as a control tensor, or run with data",
                 {Location::of(source)}});
}

}  // namespace npusim
