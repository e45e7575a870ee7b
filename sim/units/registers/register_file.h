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
  [[gnu::always_inline]] Operands take(const isa::RegisterOp& op) {
    const auto source = [&](int index) { return values_[op.sources[index]].place; };
    const Operands operands{allocate(op.results[0]),
                            allocate(op.results[1]),
                            source(0),
                            source(1),
                            source(2),
                            op.sources[isa::mask_source] == 0 ? all_on_.data() : source(isa::mask_source)};
#pragma GCC unroll 4
    for (const isa::Value value : op.sources) release(value, op);
    release(op.results[0], op);
    release(op.results[1], op);
    return operands;
  }

 private:
  struct Kept {
    Byte* place = nullptr;
    const isa::RegisterOp* last_user = nullptr;  // null once the place is free
  };

  [[gnu::always_inline]] Byte* allocate(isa::Value value) {
    if (value == 0) return discarded_.data();
    if (free_count_ == 0) add_place();
    return values_[value].place = free_[--free_count_];
  }

  [[gnu::always_inline]] void release(isa::Value value, const isa::RegisterOp& user) {
    Kept& kept = values_[value];
    if (kept.last_user != &user) return;
    kept.last_user = nullptr;
    free_[free_count_++] = kept.place;
  }

  void add_place();

  Register zeros_{};
  Register all_on_{};
  Register discarded_{};
  std::deque<Register> places_;
  std::vector<Byte*> free_;  // with room for every place
  std::size_t free_count_ = 0;
  std::vector<Kept> values_;
};

}  // namespace npusim::effects
