#pragma once

// The instructions that take one element type to another. A2 converts few pairs directly.

#include <cstdint>
#include <vector>

#include "sim/isa/dtype.h"

namespace npusim {

struct ConversionStep {
  enum class Kind : std::uint8_t {
    Copy,
    Exact,     // Cast with no rounding mode
    Round,     // to nearest even
    Truncate,  // towards zero, saturating
    ShiftLeft,
    ShiftRight,
    AtMostOne,
    LowWords,  // of 64-bit integers
    Scalar,    // on the scalar unit: the vector unit converts no wide unsigned type
  };

  Kind kind = Kind::Copy;
  DType from = DType::Fp32;
  DType to = DType::Fp32;
  std::int32_t shift = 0;
};

// Floating results round to nearest even; an integer reaches bf16 through fp32. Floating to integer rounds towards zero
// and saturates, integer to integer keeps the low bits, and anything but zero is true.
class Conversion {
 public:
  Conversion() = default;
  Conversion(DType from, DType to);
  // To fp16: 0 for zero, and 1 for anything else.
  static Conversion truth_of(DType from);

  const std::vector<ConversionStep>& steps() const { return steps_; }
  bool is_copy() const { return steps_.front().kind == ConversionStep::Kind::Copy; }
  bool uses_scalar_unit() const;
  // For the values between steps.
  Bytes temporary_bytes(std::int64_t count) const;
  static Bytes stage_bytes(std::int64_t count);

 private:
  void add(ConversionStep::Kind kind, DType to, std::int32_t shift = 0);
  void keep_low_bits(std::int64_t bits, DType as);
  void reach_fp32();
  void reach_int32();
  void reach_floating(DType to);
  void reach_integer_from_floating(DType to);
  void reach_integer(DType to);
  void reach_bool();

  std::vector<ConversionStep> steps_;
  DType type_ = DType::Fp32;  // after the steps so far
};

namespace aiv {

struct Local;

// `dst` and `src` do not overlap.
void convert(const Conversion& conversion, const Local& dst, const Local& src, std::int64_t count,
             const Local& temporary);

}  // namespace aiv
}  // namespace npusim
