#pragma once

// The steps that the library's bodies are written in. Each ends with a barrier, so that a call is ordered within
// itself whether or not the compiler adds any.

#include <algorithm>

#include "ascendc/kernel_operator.h"
#include "ascendc/lib/declare.h"

namespace npusim::api::library {

using AscendC::LocalTensor;
using AscendC::RoundMode;
using Floats = LocalTensor<float>;
using Halves = LocalTensor<half>;

template <class T>
inline constexpr int64_t lanes_of = elements_in<T>(repeat_bytes);
template <class T>
inline constexpr int64_t per_block = elements_in<T>(block_bytes);
inline constexpr int64_t most_repeats = AscendC::MAX_REPEAT_TIMES;

inline void drain() { AscendC::PipeBarrier<PIPE_V>(); }
inline void vector_to_scalar() { hand_over({Pipe::Vector, Pipe::Scalar}, Line::here()); }
inline void scalar_to_vector() { hand_over({Pipe::Scalar, Pipe::Vector}, Line::here()); }

// A call takes the mask register in any state, and leaves it in the usual one.
struct MaskScope {
  MaskScope() { AscendC::SetMaskNorm(); }
  MaskScope(const MaskScope&) = delete;
  MaskScope& operator=(const MaskScope&) = delete;
  ~MaskScope() { AscendC::ResetMask(); }
};

// Hands out a call's scratch, in whole blocks.
class Scratch {
 public:
  explicit Scratch(const LocalTensor<uint8_t>& space) : rest_(space) {}

  int64_t bytes() const { return rest_.GetSize(); }

  template <class T>
  LocalTensor<T> take(int64_t elements) {
    const auto taken = rest_.ReinterpretCast<T>();
    rest_ = rest_[round_up(size_of<T>(elements), block_bytes)];
    return taken;
  }

 private:
  LocalTensor<uint8_t> rest_;
};

template <class To, class From>
constexpr RoundMode nearest() {
  return std::is_same_v<To, bfloat16_t> || std::is_integral_v<To> ? RoundMode::CAST_RINT : RoundMode::CAST_NONE;
}

// Instructions on the first `n` elements of their operands.
struct Run {
  template <class T>
  using Operand = LocalTensor<T>;

  Run(int64_t elements) : n(static_cast<int32_t>(elements)) {}

#define NPUSIM_STEP(name, Name, ...)                                                   \
  template <class T>                                                                   \
  void name(const LocalTensor<T>& dst, const LocalTensor<T>& a, __VA_ARGS__ b) const { \
    AscendC::Name(dst, a, b, n);                                                       \
    drain();                                                                           \
  }
  NPUSIM_STEP(add, Add, const LocalTensor<T>&)
  NPUSIM_STEP(sub, Sub, const LocalTensor<T>&)
  NPUSIM_STEP(mul, Mul, const LocalTensor<T>&)
  NPUSIM_STEP(div, Div, const LocalTensor<T>&)
  NPUSIM_STEP(max, Max, const LocalTensor<T>&)
  NPUSIM_STEP(min, Min, const LocalTensor<T>&)
  NPUSIM_STEP(bit_and, And, const LocalTensor<T>&)
  NPUSIM_STEP(bit_or, Or, const LocalTensor<T>&)
  NPUSIM_STEP(adds, Adds, Scalar<T>)
  NPUSIM_STEP(muls, Muls, Scalar<T>)
  NPUSIM_STEP(maxs, Maxs, Scalar<T>)
  NPUSIM_STEP(mins, Mins, Scalar<T>)
  NPUSIM_STEP(axpy, Axpy, Scalar<T>)
  NPUSIM_STEP(shift_left, ShiftLeft, Scalar<T>)
  NPUSIM_STEP(shift_right, ShiftRight, Scalar<T>)
#undef NPUSIM_STEP

#define NPUSIM_STEP(name, Name)                                           \
  template <class T>                                                      \
  void name(const LocalTensor<T>& dst, const LocalTensor<T>& src) const { \
    AscendC::Name(dst, src, n);                                           \
    drain();                                                              \
  }
  NPUSIM_STEP(abs, Abs)
  NPUSIM_STEP(exp, Exp)
  NPUSIM_STEP(ln, Ln)
  NPUSIM_STEP(sqrt, Sqrt)
  NPUSIM_STEP(relu, Relu)
  NPUSIM_STEP(bit_not, Not)
#undef NPUSIM_STEP

  template <class T>
  void fill(const LocalTensor<T>& dst, Scalar<T> value) const {
    AscendC::Duplicate(dst, value, n);
    drain();
  }
  template <class To, class From>
  void cast(const LocalTensor<To>& dst, const LocalTensor<From>& src, RoundMode mode = nearest<To, From>()) const {
    AscendC::Cast(dst, src, mode, n);
    drain();
  }

  // No instruction does it. `spare` is not one of the others.
  template <class T>
  void bit_xor(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b,
               const LocalTensor<T>& spare) const {
    bit_and(spare, a, b);
    bit_not(spare, spare);
    bit_or(dst, a, b);
    bit_and(dst, dst, spare);
  }

  int32_t n;
};

// Calls `work(row, column, tile)` for tiles of at most `capacity` elements: several whole rows, or a part of one.
template <class Work>
void for_tiles(Extent extent, int64_t capacity, Work work) {
  if (extent.elements() == 0) return;
  const int64_t rows = std::max<int64_t>(capacity / extent.columns, 1);
  for (int64_t row = 0; row < extent.rows; row += rows) {
    for (int64_t column = 0; column < extent.columns; column += capacity) {
      work(row, column, Extent{std::min(rows, extent.rows - row), std::min(capacity, extent.columns - column)});
    }
  }
}

// Calls `work(first, count)` for each batch of `total` rows.
template <class Work>
void for_batches(int64_t total, int64_t batch, Work work) {
  for (int64_t first = 0; first < total; first += batch) work(first, std::min(batch, total - first));
}

// Calls `work(T{})` with half or float, or for data that is only moved, with an unsigned type of the tensor's width.
template <class Work>
void with_real_type(const Tensor& tensor, Work work) {
  tensor.is_float() ? work(float{}) : work(half{});
}
template <class Work>
void with_bits_type(const Tensor& tensor, Work work) {
  tensor.width() == 4 ? work(uint32_t{}) : work(uint16_t{});
}

}  // namespace npusim::api::library
