#pragma once

// Where the values of a running vector function are kept.

#include <array>
#include <deque>
#include <vector>

#include "sim/isa/register_codes.h"
#include "sim/isa/vector_program.h"
#include "sim/units/numbers/elements.h"

namespace npusim::effects {

struct alignas(block_bytes) Register : std::array<Byte, repeat_bytes> {};

// What a mask's byte holds for a bit that is set.
inline constexpr Byte mask_on = 0xFF;

// Results never share a place with sources. A source that is left out is all zeros, and a mask all ones.
struct Operands {
  Byte* result;
  Byte* second_result;
  const Byte* a;
  const Byte* b;
  const Byte* c;
  const Byte* mask;

  bool is_on(Bytes byte) const { return mask[byte] != 0; }
};

// A place is used again once its value has had its last reader, so the few that are live stay in the host's cache.
class RegisterFile {
 public:
  RegisterFile() { all_on_.fill(mask_on); }

  void begin(const isa::VectorProgram& program);

  // For each instruction in turn. They last until the next call.
  Operands take(const isa::RegisterOp& op) {
    const auto source = [&](int index) { return values_[op.sources[index]].place->data(); };
    const Operands operands{allocate(op.results[0]),
                            allocate(op.results[1]),
                            source(0),
                            source(1),
                            source(2),
                            op.sources[isa::mask_source] == 0 ? all_on_.data() : source(isa::mask_source)};
    for (const isa::Value value : op.sources) release(value);
    for (const isa::Value value : op.results) release(value);
    return operands;
  }

 private:
  struct Kept {
    Register* place = nullptr;
    std::uint32_t uses = 0;  // that are still to come, its making among them
  };

  Byte* allocate(isa::Value value) {
    if (value == 0) return discarded_.data();
    if (free_.empty()) free_.push_back(&places_.emplace_back());
    values_[value].place = free_.back();
    free_.pop_back();
    return values_[value].place->data();
  }

  void release(isa::Value value) {
    if (value != 0 && --values_[value].uses == 0) free_.push_back(values_[value].place);
  }

  Register zeros_{};
  Register all_on_{};
  Register discarded_{};
  std::deque<Register> places_;
  std::vector<Register*> free_;
  std::vector<Kept> values_;
};

}  // namespace npusim::effects
