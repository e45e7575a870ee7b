#pragma once

// Raw instructions, and a chip to run them on, for tests of the model itself.

#include <functional>
#include <string>
#include <vector>

#include "sim/core/device.h"

namespace npusim::testing {

constexpr Address in(Space space, Bytes offset = 0) { return {.offset = offset, .space = space}; }
constexpr Address gm(TensorId tensor, Bytes offset = 0) { return {.offset = offset, .tensor = tensor}; }

constexpr isa::BlockCopy copy(Address dst, Address src, Bytes bytes) {
  return {.dst = dst, .src = src, .burst_blocks = static_cast<std::uint32_t>(bytes / block_bytes)};
}

// In fp32. The defaults meet no bank conflict.
struct AddOperands {
  std::uint32_t dst = 0x20000;
  std::uint32_t src0 = 0;
  std::uint32_t src1 = 0x10100;
  std::uint32_t repeats = 64;
};

constexpr isa::VectorOp add(const AddOperands& at = {}) {
  return {.dst_type = DType::Fp32,
          .src_type = DType::Fp32,
          .repeats = at.repeats,
          .dst = {at.dst},
          .src0 = {at.src0},
          .src1 = {at.src1}};
}

inline void issue(const isa::Operation& operation, SourceLine source = SourceLine::here()) {
  isa::running_core->issue({operation, source});
}

inline void order(Pipe from, Pipe to, SourceLine source = SourceLine::here()) {
  issue(isa::SetFlag{from, to}, source);
  issue(isa::WaitFlag{from, to}, source);
}

// What one instruction did on its pipe, or on the scalar unit. Times count from the start of the launch's first block.
struct Step {
  std::string name;
  CoreId core;
  Pipe pipe = Pipe::Scalar;
  Cause cause = Cause::Launch;
  Cycles start = 0;
  Cycles end = 0;
  Cycles done = 0;
  Traffic traffic;
  Losses losses;
};

struct Timeline {
  LaunchOutcome outcome;
  std::vector<Step> steps;
  std::vector<Cycles> block_starts;

  // In program order, over all cores.
  std::vector<Step> on(Pipe pipe, std::string_view name) const;
  Cycles last_done() const;
  std::string messages() const;
};

class TestChip {
 public:
  using Code = std::function<void()>;

  explicit TestChip(const std::vector<std::string>& overrides = {}, const std::string& config = "ascend.yaml");

  TensorId tensor(Bytes bytes, Storage storage = Storage::None);
  TensorId cached_tensor(Bytes bytes);

  Timeline run_vector(const Code& code, std::int64_t blocks = 1) { return run_mixed(nullptr, code, blocks); }
  Timeline run_cube(const Code& code, std::int64_t blocks = 1) { return run_mixed(code, nullptr, blocks); }
  Timeline run_mixed(const Code& cube, const Code& vector, std::int64_t blocks = 1);

  Device device;
  LaunchOptions options;

 private:
  std::vector<TensorId> tensors_;
};

}  // namespace npusim::testing
