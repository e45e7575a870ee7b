#pragma once

// Tensors whose element type is known at run time. The vector kernels use these, so that each is compiled once and
// only the few functions that issue instructions dispatch on the type.

#include <cstdint>

#include "ascendc/kernel_operator.h"
#include "kernels/common/ub_layout.h"

namespace npusim::aiv {

// Holds the event's second pipe until its first has finished what was issued so far.
template <AscendC::HardEvent event>
void hand_over(std::int32_t id = 0, NPUSIM_CALLER) {
  AscendC::SetFlag<event>(id, line);
  AscendC::WaitFlag<event>(id, line);
}

struct Local {
  AscendC::LocalTensor<std::uint8_t> bytes;
  DType type = DType::Uint8;

  template <class T>
  AscendC::LocalTensor<T> as() const {
    return bytes.ReinterpretCast<T>();
  }
  Local as(DType other) const { return {bytes, other}; }
  Local at(Bytes offset, DType other) const { return {bytes[static_cast<std::uint32_t>(offset)], other}; }
  Local operator[](std::int64_t elements) const { return at(elements << size_shift(type), type); }

  // Elements in a block, and in a repeat.
  std::int64_t block() const { return elements_in(block_bytes, type); }
  std::int64_t lanes() const { return elements_in(repeat_bytes, type); }
};

struct Global {
  std::uint8_t* address = nullptr;
  DType type = DType::Uint8;
  bool bypass_l2 = false;

  template <class T>
  AscendC::GlobalTensor<T> as() const {
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<T*>(address));
    if (bypass_l2) tensor.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);
    return tensor;
  }
  Global operator[](std::int64_t elements) const { return {address + (elements << size_shift(type)), type, bypass_l2}; }
};

// The buffers of a UbLayout. A tile goes: begin_load, end_load, end_input; begin_output, begin_store, end_store.
class Buffers {
 public:
  explicit Buffers(const UbLayout& layout) {
    if (layout.input.used > 0) pipe_.InitBuffer(input_, layout.input_slots, layout.input.bytes());
    if (layout.scratch.used > 0) {
      pipe_.InitBuffer(scratch_buffer_, layout.scratch.bytes());
      scratch_ = {scratch_buffer_.Get<std::uint8_t>()};
    }
    if (layout.output.used > 0) pipe_.InitBuffer(output_, layout.output_slots, layout.output.bytes());
  }

  Local scratch(Bytes offset, DType type) const { return scratch_.at(offset, type); }

  Local begin_load(DType type) { return {input_.AllocTensor<std::uint8_t>(), type}; }
  // Later vector instructions wait for the loads.
  void end_load(const Local& slot) {
    input_.EnQue(slot.bytes);
    input_.DeQue<std::uint8_t>();
  }
  void end_input(Local slot) { input_.FreeTensor(slot.bytes); }

  Local begin_output(DType type) { return {output_.AllocTensor<std::uint8_t>(), type}; }
  // Later stores wait for the vector instructions.
  void begin_store(const Local& slot) {
    output_.EnQue(slot.bytes);
    output_.DeQue<std::uint8_t>();
  }
  void end_store(Local slot) { output_.FreeTensor(slot.bytes); }

 private:
  AscendC::TPipe pipe_;
  AscendC::TQue<AscendC::TPosition::VECIN, 1> input_;
  AscendC::TQue<AscendC::TPosition::VECOUT, 1> output_;
  AscendC::TBuf<AscendC::TPosition::VECCALC> scratch_buffer_;
  Local scratch_;
};

// Calls visit with a value of the unsigned type that is as wide as `type`, which has 16 or 32 bits.
template <class Visit>
void with_lane_bits(DType type, Visit visit) {
  if (bits_of(type) == 16) return visit(std::uint16_t{});
  visit(std::uint32_t{});
}

// The 8-bit fields of a vector instruction: its repeats, and its strides in blocks.
inline constexpr std::int64_t most_repeats = 255;
inline constexpr std::int64_t most_stride = 255;

}  // namespace npusim::aiv
