#include "ascendc/api/saturation.h"

#include <algorithm>

#include "ascendc/api/core_state.h"

namespace npusim::api {
namespace {

// Bits 6 to 8 hold the type of atomic transfers, counted from 1, and bits 9 and 10 their operation.
constexpr uint64_t atomic_field = control_field<6, 10>();
constexpr std::array atomic_types = {DType::Fp32, DType::Fp16, DType::Int16, DType::Int32, DType::Int8, DType::Bf16};
constexpr std::array atomic_ops = {isa::AtomicOp::Add, isa::AtomicOp::Max, isa::AtomicOp::Min};

bool is_control_set(int bit) { return (state().control >> bit & 1) != 0; }

void set_atomic_bits(uint64_t bits, Line line) {
  CoreState& core = state();
  const auto type = static_cast<int64_t>(bits >> 6 & 7);
  const auto op = static_cast<int64_t>(bits >> 9 & 3);
  if (!core.fits("CTRL[8:6]", type, std::ssize(atomic_types), line) ||
      !core.fits("CTRL[10:9]", op, std::ssize(atomic_ops) - 1, line))
    return;
  core.atomic = type == 0 ? isa::Atomic{} : isa::Atomic{atomic_ops[op], atomic_types[type - 1]};
  core.atomic_line = line;
}

}  // namespace

uint64_t control() {
  const CoreState& core = state();
  const auto* op = std::ranges::find(atomic_ops, core.atomic.op);
  if (op == atomic_ops.end()) return core.control & ~control_field<6, 8>();
  const uint64_t type = std::ranges::find(atomic_types, core.atomic.type) - atomic_types.begin() + 1;
  return (core.control & ~atomic_field) | type << 6 | static_cast<uint64_t>(op - atomic_ops.begin()) << 9;
}

void set_control(uint64_t field, uint64_t bits, Line line) {
  using enum AscendC::SaturationMode;
  CoreState& core = state();
  core.control = (control() & ~field) | (bits & field);
  if ((field & atomic_field) != 0) set_atomic_bits(core.control, line);
  core.modes.saturation = {.floats = is_control_set(global_saturation_bit) && !is_control_set(control_bit(FLOAT)),
                           .integers = is_control_set(control_bit(INT)),
                           .casts = !is_control_set(control_bit(CAST)),
                           .keeps_fp8_nan = is_control_set(control_bit(FLOAT8))};
  core.issue(isa::SetRegisters{}, line);
}

isa::Saturation saturation_of_casts() {
  isa::Saturation saturation = state().modes.saturation;
  if (!is_control_set(global_saturation_bit)) saturation.floats = saturation.casts = true;
  return saturation;
}

}  // namespace npusim::api
