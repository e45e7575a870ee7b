// Every type is multiplied as fp32, which holds the inputs exactly.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <vector>

#include "sim/isa/footprint.h"
#include "sim/units/cube/strip_product.h"
#include "sim/units/numbers/arithmetic.h"
#include "sim/units/unit_effects.h"

namespace npusim::effects {
namespace {

constexpr std::int64_t strip_width = fractal_rows;
constexpr Bytes result_row_bytes = strip_width * sizeof(float);
// This many int8 products sum to at most 2^24, which fp32 still holds exactly.
constexpr std::int64_t exact_integer_terms = 1024;

void round_to_hf32(float* values, std::int64_t count, bool ties_to_zero, int fraction_bits) {
  const int dropped_bits = 23 - fraction_bits;
  for (std::int64_t i = 0; i < count; ++i) {
    const auto bits = std::bit_cast<std::uint32_t>(values[i]);
    const std::uint32_t rounded = bits + (1U << (dropped_bits - 1)) - 1 + (ties_to_zero ? 0 : bits >> dropped_bits & 1);
    if (!std::isnan(values[i])) values[i] = std::bit_cast<float>(rounded >> dropped_bits << dropped_bits);
  }
}

class Multiplication {
 public:
  Multiplication(const isa::Mmad& op, CoreMemory& memory)
      : op_(op),
        layout_(op),
        hf32_bits_(memory.architecture().hf32_fraction_bits),
        memory_(memory),
        c0_(isa::block_elements(op.type)),
        k_fractals_(ceil_div(op.k, c0_)),
        depth_(k_fractals_ * c0_),
        strips_(ceil_div(op.n, strip_width)) {
    // Kept between instructions, which never overlap on the host, to spare an allocation for each.
    static thread_local std::vector<float> scratch;
    scratch.resize(std::max<std::size_t>(scratch.size(), op.m * depth_ + (depth_ + op.m) * strip_width));
    b_ = scratch.data();
    c_ = b_ + depth_ * strip_width;
    a_ = c_ + op.m * strip_width;
  }

  void run() {
    unpack_a();
    for (std::int64_t strip = 0; strip < strips_; ++strip) {
      Byte* result = memory_.at(Space::L0c, op_.c + strip * round_up(op_.m, fractal_rows) * result_row_bytes);
      op_.is_sparse ? unpack_sparse_b(strip) : unpack_b(strip);
      start(strip, result);
      if (op_.type == DType::Int8 || op_.type == DType::Int4) {
        add_integers(result);
      } else {
        add_floats(result);
      }
    }
  }

 private:
  bool rounds_inputs() const { return op_.hf32 && op_.type == DType::Fp32; }

  // Applies the MX scales of one row of A or column of B, whose values are `pitch` apart.
  void scale(Space space, std::int64_t line, float* values, std::int64_t pitch) {
    const bool is_a = space == Space::L0aMx;
    const Byte* scales = memory_.at(space, (is_a ? op_.a : op_.b) / isa::bytes_per_mx_byte);
    for (std::int64_t group = 0; group < op_.k / isa::mx_group; ++group) {
      float factor = 0;
      read_floats(DType::Fp8E8m0, scales + layout_.scale_offset(line, group, is_a && op_.is_gemv()), &factor, 1);
      for (std::int64_t i = 0; i < isa::mx_group; ++i, values += pitch) *values *= factor;
    }
  }

  void unpack_a() {
    const Byte* a = memory_.at(Space::L0a, op_.a);
    row_.resize(k_fractals_ * block_bytes);
    for (std::int64_t row = 0; row < op_.m; ++row) {
      const Byte* first = a + layout_.row_offset(row);
      for (std::int64_t i = 0; i < k_fractals_; ++i) {
        std::memcpy(&row_[i * block_bytes], first + i * layout_.block_pitch, block_bytes);
      }
      read_floats(op_.type, row_.data(), a_ + row * depth_, depth_);
      if (op_.is_mx) scale(Space::L0aMx, row, a_ + row * depth_, 1);
    }
    if (rounds_inputs()) round_to_hf32(a_, op_.m * depth_, op_.hf32_ties_to_zero, hf32_bits_);
  }

  void unpack_b(std::int64_t strip) {
    const Byte* b = memory_.at(Space::L0b, op_.b + strip * fractal_bytes);
    std::array<Byte, fractal_bytes> rows{};
    for (std::int64_t i = 0; i < k_fractals_; ++i) {
      transpose_elements(op_.type, b + i * strips_ * fractal_bytes, block_bytes, rows.data(),
                         bytes_of(op_.type, strip_width), strip_width, c0_);
      read_floats(op_.b_type.value_or(op_.type), rows.data(), b_ + i * c0_ * strip_width, c0_ * strip_width);
    }
    for (std::int64_t column = 0; op_.is_mx && column < strip_width; ++column) {
      scale(Space::L0bMx, strip * strip_width + column, b_ + column, strip_width);
    }
    if (rounds_inputs()) round_to_hf32(b_, depth_ * strip_width, op_.hf32_ties_to_zero, hf32_bits_);
  }

  // Of each four values along k, the first stored one lies at its index, and the second at one more than its own.
  void unpack_sparse_b(std::int64_t strip) {
    memory_.sparse_indices.resize(memory_.capacity(Space::L0b) / 4);
    const Byte* l0b = memory_.at(Space::L0b, 0);
    std::fill_n(b_, depth_ * strip_width, 0.0F);
    for (std::int64_t stored = 0; stored < isa::stored_depth(op_); ++stored) {
      for (std::int64_t column = 0; column < strip_width; ++column) {
        const Bytes at = op_.b + (stored / c0_ * strips_ + strip) * fractal_bytes + column * block_bytes + stored % c0_;
        const int index = memory_.sparse_indices[at / 4] >> at % 4 * 2 & 3;
        const std::int64_t k = stored / 2 * 4 + stored % 2 + index;
        if (k < depth_) b_[k * strip_width + column] += load<std::int8_t>(l0b, at);
      }
    }
  }

  void start(std::int64_t strip, Byte* result) {
    if (op_.start == isa::MmadStart::Zero) std::memset(result, 0, op_.m * result_row_bytes);
    if (op_.start != isa::MmadStart::Bias) return;
    const Byte* bias = memory_.at(Space::Bt, op_.bias + strip * result_row_bytes);
    for (std::int64_t row = 0; row < op_.m; ++row) std::memcpy(result + row * result_row_bytes, bias, result_row_bytes);
  }

  void add_floats(Byte* result) {
    accumulate({result, a_, b_, depth_, op_.m, op_.k, op_.type == DType::Fp16});
    if (!op_.saturates) return;
    std::memcpy(c_, result, op_.m * result_row_bytes);
    saturate_floats(DType::Fp32, c_, op_.m * strip_width);
    std::memcpy(result, c_, op_.m * result_row_bytes);
  }

  void add_integers(Byte* result) {
    const std::int64_t count = op_.m * strip_width;
    const float* sums = c_;
    for (std::int64_t k = 0; k < op_.k; k += exact_integer_terms) {
      std::fill_n(c_, count, 0.0F);
      accumulate({reinterpret_cast<Byte*>(c_), a_ + k, b_ + k * strip_width, depth_, op_.m,
                  std::min(exact_integer_terms, op_.k - k), true});
      for (std::int64_t i = 0; i < count; ++i) {
        const std::int64_t sum = std::int64_t{load<std::int32_t>(result, i)} + static_cast<std::int32_t>(sums[i]);
        store(result, i, static_cast<std::int32_t>(std::clamp<std::int64_t>(sum, INT32_MIN, INT32_MAX)));
      }
    }
  }

  const isa::Mmad& op_;
  const isa::MmadLayout layout_;
  const int hf32_bits_;
  CoreMemory& memory_;
  std::int64_t c0_;
  std::int64_t k_fractals_;
  std::int64_t depth_;  // k up to whole fractals
  std::int64_t strips_;
  std::vector<Byte> row_;
  float* a_ = nullptr;
  float* b_ = nullptr;  // one strip
  float* c_ = nullptr;
};

}  // namespace

void apply(const isa::Mmad& op, CoreMemory& memory) {
  if (op.m != 0 && op.n != 0 && op.k != 0) Multiplication(op, memory).run();
}

}  // namespace npusim::effects
