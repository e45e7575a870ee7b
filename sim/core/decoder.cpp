#include "sim/core/decoder.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "sim/config/timing.h"
#include "sim/isa/vector_program.h"

namespace npusim {
namespace {

using Kind = Decoded::Kind;

Kind kind_of(const isa::Operation& operation, const isa::Footprint& footprint) {
  if (std::holds_alternative<isa::SetFlag>(operation)) return Kind::Set;
  if (std::holds_alternative<isa::WaitFlag>(operation)) return Kind::Wait;
  if (std::holds_alternative<isa::Barrier>(operation)) return Kind::Barrier;
  if (std::holds_alternative<isa::CrossCoreSet>(operation)) return Kind::CrossCoreSet;
  if (std::holds_alternative<isa::CrossCoreWait>(operation)) return Kind::CrossCoreWait;
  if (const auto* mutex = std::get_if<isa::Mutex>(&operation)) return mutex->locks ? Kind::Lock : Kind::Unlock;
  if (footprint.empty()) return Kind::Nothing;
  if (std::holds_alternative<isa::VectorOp>(operation) || std::holds_alternative<isa::TransposeBlocks>(operation) ||
      std::holds_alternative<isa::MergeSort>(operation) || std::holds_alternative<isa::Mmad>(operation) ||
      std::holds_alternative<isa::VectorFunction>(operation)) {
    return Kind::Compute;
  }
  const auto is_global = [](const isa::Access& access) { return access.pattern.base.space == Space::Gm; };
  return std::ranges::any_of(footprint, is_global) ? Kind::GmTransfer : Kind::LocalTransfer;
}

Cycles issue_cycles_of(const isa::Operation& operation, Kind kind, const ScalarTiming& timing) {
  if (kind < Kind::Nothing) return timing.sync_issue_cycles;
  if (kind == Kind::GmTransfer) return timing.transfer_issue_cycles;
  if (const auto* op = std::get_if<isa::VectorOp>(&operation)) {
    const std::int64_t mask_registers = op->mask.is_counter ? timing.counter_mask_registers : 1;
    return timing.vector_issue_cycles + (op->sets_mask ? mask_registers * timing.register_cycles : 0);
  }
  const bool is_vector =
      std::holds_alternative<isa::TransposeBlocks>(operation) || std::holds_alternative<isa::MergeSort>(operation);
  return is_vector ? timing.vector_issue_cycles : timing.cube_issue_cycles;
}

Cost compute_cost(const isa::Operation& operation, const Machine& machine) {
  if (const auto* op = std::get_if<isa::VectorOp>(&operation)) return cost_of(*op, machine);
  if (const auto* op = std::get_if<isa::Mmad>(&operation)) return cost_of(*op, machine);
  if (const auto* op = std::get_if<isa::MergeSort>(&operation)) return cost_of(*op, machine);
  return cost_of(std::get<isa::TransposeBlocks>(operation), machine);
}

void fill(Decoded& decoded, const isa::Instruction& instruction, const isa::Footprint& footprint,
          const Machine& machine, FunctionCosts& function_costs) {
  const isa::Operation& operation = instruction.operation;
  decoded.instruction = instruction;
  decoded.pipe = isa::pipe_of(operation);
  decoded.kind = kind_of(operation, footprint);
  decoded.unit_flag = isa::unit_flag_of(operation);
  decoded.issue_cycles = issue_cycles_of(operation, decoded.kind, machine.timing->scalar);
  const auto* function = std::get_if<isa::VectorFunction>(&operation);
  decoded.program = function != nullptr ? function->program->shared_from_this() : nullptr;
  decoded.spills = false;
  if (const FunctionSchedule* run = decoded.kind == Kind::Compute ? function_costs.of(operation) : nullptr) {
    decoded.cost = {.occupancy = run->cycles, .bank_conflicts = run->bank_conflicts};
    decoded.spills = run->most_live_registers > vector_registers;
    decoded.issue_cycles = machine.timing->function.call_cycles;
  } else if (decoded.kind == Kind::Compute) {
    decoded.cost = compute_cost(operation, machine);
  } else if (decoded.kind == Kind::LocalTransfer ||
             (decoded.kind == Kind::GmTransfer && decoded.unit_flag != isa::UnitFlag::Off)) {
    decoded.cost = transfer_cost(operation, footprint, machine);
  }
  if (decoded.pipe == Pipe::Vector) decoded.operands = VectorAutoSync::operands_of(operation, footprint);
}

constexpr int place_bits = 13;

template <class... Fields>
std::uint64_t mixed(Fields... fields) {
  std::uint64_t hash = 0;
  ((hash = std::rotl(hash, 11) ^ static_cast<std::uint64_t>(fields)), ...);
  return hash;
}

// A hash of the fields that tend to differ between the instructions of one source line. None for those that are not
// worth remembering: addresses in GM seldom come again, and the scalar unit's own instructions are never decoded.
template <class Op>
std::optional<std::uint64_t> hash_of(const Op& op) {
  using namespace isa;
  if constexpr (std::is_same_v<Op, SetFlag> || std::is_same_v<Op, WaitFlag>) {
    return mixed(std::is_same_v<Op, SetFlag>, op.from, op.to, op.id);
  } else if constexpr (std::is_same_v<Op, Barrier>) {
    return mixed(op.pipe);
  } else if constexpr (std::is_same_v<Op, CrossCoreSet>) {
    return mixed(op.id);
  } else if constexpr (std::is_same_v<Op, VectorFunction>) {
    return reinterpret_cast<std::uintptr_t>(op.program);
  } else if constexpr (std::is_same_v<Op, VectorOp>) {
    return mixed(op.dst.offset, op.src0.offset, op.src1.offset, op.repeats, op.mask.low, op.scalar);
  } else if constexpr (std::is_same_v<Op, TransposeBlocks>) {
    return mixed(op.dst[0], op.src[0], op.repeats);
  } else if constexpr (std::is_same_v<Op, Mmad>) {
    return mixed(op.c, op.a, op.b, op.m, op.n, op.k, op.start, op.unit_flag);
  } else if constexpr (std::is_same_v<Op, Load3d>) {
    return mixed(op.dst.offset, op.src.offset, op.m_start, op.k_start, op.m, op.k);
  } else if constexpr (std::is_same_v<Op, Load2d> || std::is_same_v<Op, LoadTransposed>) {
    if (op.src.space != Space::Gm) return mixed(op.dst.offset, op.src.offset, op.start, op.repeats);
  } else if constexpr (std::is_same_v<Op, LoadMatrix>) {
    if (op.src.space != Space::Gm) return mixed(op.dst.offset, op.src.offset, op.fractals, op.strips);
  } else if constexpr (std::is_same_v<Op, BlockCopy>) {
    if (op.src.space != Space::Gm && op.dst.space != Space::Gm)
      return mixed(op.dst.offset, op.src.offset, op.burst_blocks);
  }
  return std::nullopt;
}

std::size_t place_of(std::uint64_t hash, SourceLine source) {
  constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
  return mixed(hash, source.line, source.calls) * golden_ratio >> (64 - place_bits);
}

}  // namespace

Decoder::Decoder(const Machine& machine)
    : machine_(machine), function_costs_(machine), known_(std::size_t{1} << place_bits) {}

[[gnu::flatten]] Decoded* Decoder::find(const isa::Instruction& instruction) const {
  const auto look_up = [&]<class Op>(const Op& op) -> Decoded* {
    const std::optional<std::uint64_t> hash = hash_of(op);
    if (!hash) return nullptr;
    Decoded* known = known_[place_of(*hash, instruction.source)];
    if (known == nullptr || known->instruction.source != instruction.source) return nullptr;
    const Op* candidate = std::get_if<Op>(&known->instruction.operation);
    return candidate != nullptr && *candidate == op ? known : nullptr;
  };
  return std::visit(look_up, instruction.operation);
}

Decoded& Decoder::decode(const isa::Instruction& instruction, const isa::Footprint& footprint) {
  if (unheld_.empty()) unheld_.push_back(&pool_.emplace_back());
  Decoded& decoded = *unheld_.back();
  unheld_.pop_back();
  fill(decoded, instruction, footprint, machine_, function_costs_);
  if (const auto hash = std::visit([](const auto& op) { return hash_of(op); }, instruction.operation)) {
    hold(decoded);
    release(std::exchange(known_[place_of(*hash, instruction.source)], &decoded));
  }
  return decoded;
}

}  // namespace npusim
