#include "kernels/common/device/conversion.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/common/device/arithmetic.h"

namespace npusim {

using enum DType;
using Kind = ConversionStep::Kind;

Conversion::Conversion(DType from, DType to) : type_(from == Bool ? Uint8 : from) {
  const bool both_integers = !is_floating(from) && !is_floating(to) && to != Bool;
  if (from == to || (both_integers && bits_of(from) == bits_of(to))) {
    add(Kind::Copy, to);
  } else if (to == Bool) {
    reach_bool();
  } else if (is_floating(to)) {
    reach_floating(to);
  } else if (is_floating(from)) {
    reach_integer_from_floating(to);
  } else {
    reach_integer(to);
  }
}

Conversion Conversion::truth_of(DType from) {
  if (from == Bool) return {Bool, Fp16};
  Conversion conversion(from, Bool);
  conversion.steps_.pop_back();
  return conversion;
}

bool Conversion::uses_scalar_unit() const {
  return std::ranges::find(steps_, Kind::Scalar, &ConversionStep::kind) != steps_.end();
}

Bytes Conversion::stage_bytes(std::int64_t count) { return round_up(bytes_of(Fp32, count), bank_period_bytes); }

Bytes Conversion::temporary_bytes(std::int64_t count) const {
  return std::min<std::int64_t>(std::ssize(steps_) - 1, 2) * stage_bytes(count);
}

void Conversion::add(Kind kind, DType to, std::int32_t shift) {
  steps_.push_back({kind, type_, to, shift});
  type_ = to;
}

// Extends the low bits of 32-bit values with their sign, or with zeros if `as` is unsigned.
void Conversion::keep_low_bits(std::int64_t bits, DType as) {
  type_ = as;
  add(Kind::ShiftLeft, as, static_cast<std::int32_t>(32 - bits));
  add(Kind::ShiftRight, as, static_cast<std::int32_t>(32 - bits));
  type_ = Int32;
}

void Conversion::reach_fp32() {
  if (type_ == Uint32 || type_ == Uint64) return add(Kind::Scalar, Fp32);
  if (type_ == Uint16) reach_int32();
  if (bits_of(type_) == 8) add(Kind::Exact, Fp16);
  if (type_ != Fp32) add(bits_of(type_) == 16 ? Kind::Exact : Kind::Round, Fp32);
}

void Conversion::reach_int32() {
  const DType from = type_;
  if (bits_of(from) == 64) return add(Kind::LowWords, Int32);
  type_ = from == Uint16 ? Int16 : from == Uint32 ? Int32 : from;
  if (type_ == Int32) return;
  add(Kind::Exact, bits_of(from) == 8 ? Fp16 : Fp32);
  add(Kind::Round, Int32);
  if (from == Uint16) keep_low_bits(16, Uint32);
}

void Conversion::reach_floating(DType to) {
  if (bits_of(type_) == 8 && to == Fp16) return add(Kind::Exact, Fp16);
  reach_fp32();
  if (to != Fp32) add(Kind::Round, to);
}

void Conversion::reach_integer_from_floating(DType to) {
  const bool is_wide_unsigned = !is_signed_integer(to) && to != Uint8;
  if (type_ != Fp16 || is_wide_unsigned || to == Int64) reach_fp32();
  if (is_wide_unsigned) return add(Kind::Scalar, to);
  if (bits_of(to) == 8 && type_ == Fp32) {
    add(Kind::Truncate, Int16);
    add(Kind::Round, Fp16);
  }
  add(Kind::Truncate, to);
}

void Conversion::reach_integer(DType to) {
  if (type_ == Uint32 && bits_of(to) == 64) return add(Kind::Scalar, to);
  if (bits_of(type_) == 8 && bits_of(to) == 16) {
    add(Kind::Exact, Fp16);
    return add(Kind::Round, Int16);
  }
  reach_int32();
  if (bits_of(to) == 32) return;
  if (bits_of(to) == 64) return add(Kind::Exact, Int64);
  // Cast saturates, so the value is first brought into range.
  keep_low_bits(bits_of(to), Int32);
  add(Kind::Exact, Int16);
  if (bits_of(to) == 16) return;
  add(Kind::Round, Fp16);
  add(Kind::Truncate, Int8);
}

void Conversion::reach_bool() {
  // The sign does not matter, and the vector unit converts only signed types.
  type_ = type_ == Uint16 ? Int16 : type_ == Uint32 ? Int32 : type_ == Uint64 ? Int64 : type_;
  reach_fp32();
  keep_low_bits(31, Uint32);
  add(Kind::AtMostOne, Int32);
  add(Kind::Exact, Int16);
  add(Kind::Round, Fp16);
  add(Kind::Truncate, Uint8);
}

namespace aiv {
namespace {

using namespace AscendC;

void cast(RoundMode mode, const Local& dst, const Local& src, std::uint32_t count) {
  const auto from_to = [&](DType from, DType to) { return src.type == from && dst.type == to; };
  if (from_to(Fp16, Fp32)) return Cast(dst.as<float>(), src.as<half>(), mode, count);
  if (from_to(Bf16, Fp32)) return Cast(dst.as<float>(), src.as<bfloat16_t>(), mode, count);
  if (from_to(Fp32, Fp16)) return Cast(dst.as<half>(), src.as<float>(), mode, count);
  if (from_to(Fp32, Bf16)) return Cast(dst.as<bfloat16_t>(), src.as<float>(), mode, count);
  if (from_to(Int8, Fp16)) return Cast(dst.as<half>(), src.as<std::int8_t>(), mode, count);
  if (from_to(Uint8, Fp16)) return Cast(dst.as<half>(), src.as<std::uint8_t>(), mode, count);
  if (from_to(Int16, Fp16)) return Cast(dst.as<half>(), src.as<std::int16_t>(), mode, count);
  if (from_to(Int16, Fp32)) return Cast(dst.as<float>(), src.as<std::int16_t>(), mode, count);
  if (from_to(Int32, Fp32)) return Cast(dst.as<float>(), src.as<std::int32_t>(), mode, count);
  if (from_to(Int64, Fp32)) return Cast(dst.as<float>(), src.as<std::int64_t>(), mode, count);
  if (from_to(Fp16, Int8)) return Cast(dst.as<std::int8_t>(), src.as<half>(), mode, count);
  if (from_to(Fp16, Uint8)) return Cast(dst.as<std::uint8_t>(), src.as<half>(), mode, count);
  if (from_to(Fp16, Int16)) return Cast(dst.as<std::int16_t>(), src.as<half>(), mode, count);
  if (from_to(Fp16, Int32)) return Cast(dst.as<std::int32_t>(), src.as<half>(), mode, count);
  if (from_to(Fp32, Int16)) return Cast(dst.as<std::int16_t>(), src.as<float>(), mode, count);
  if (from_to(Fp32, Int32)) return Cast(dst.as<std::int32_t>(), src.as<float>(), mode, count);
  if (from_to(Fp32, Int64)) return Cast(dst.as<std::int64_t>(), src.as<float>(), mode, count);
  if (from_to(Int32, Int16)) return Cast(dst.as<std::int16_t>(), src.as<std::int32_t>(), mode, count);
  Cast(dst.as<std::int64_t>(), src.as<std::int32_t>(), mode, count);
}

// From an unsigned integer to fp32 or a wider integer, or from fp32 to an unsigned integer.
std::uint64_t converted(DType from, DType to, std::uint64_t bits) {
  if (to == Fp32) return std::bit_cast<std::uint32_t>(static_cast<float>(bits));
  if (from != Fp32) return bits;
  const auto value = std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (value >= std::ldexp(1.0F, static_cast<int>(bits_of(to)))) return ~std::uint64_t{0};
  return value > 0 ? static_cast<std::uint64_t>(value) : 0;
}

void take_step(const ConversionStep& step, const Local& dst, const Local& src, std::int32_t count) {
  const auto shift = static_cast<std::uint32_t>(step.shift);
  std::uint64_t kept = 0;
  switch (step.kind) {
    case Kind::Copy:
      return copy(dst, src, count);
    case Kind::Exact:
      return cast(RoundMode::CAST_NONE, dst, src, count);
    case Kind::Round:
      return cast(RoundMode::CAST_RINT, dst, src, count);
    case Kind::Truncate:
      return cast(RoundMode::CAST_TRUNC, dst, src, count);
    case Kind::ShiftLeft:
      return ShiftLeft(dst.as<std::uint32_t>(), src.as<std::uint32_t>(), shift, count);
    case Kind::ShiftRight:
      if (step.from == Int32) return ShiftRight(dst.as<std::int32_t>(), src.as<std::int32_t>(), step.shift, count);
      return ShiftRight(dst.as<std::uint32_t>(), src.as<std::uint32_t>(), shift, count);
    case Kind::AtMostOne:
      return Mins(dst.as<std::int32_t>(), src.as<std::int32_t>(), 1, count);
    case Kind::LowWords:
      return GatherMask(dst.as<std::uint32_t>(), src.as<std::uint32_t>(), std::uint8_t{1}, true, 2 * count,
                        GatherMaskParams(1, 1, blocks_per_repeat, 0), kept);
    case Kind::Scalar:
      for (std::int32_t i = 0; i < count; ++i) set_bits(dst, i, converted(step.from, step.to, get_bits(src, i)));
  }
}

}  // namespace

void convert(const Conversion& conversion, const Local& dst, const Local& src, std::int64_t count,
             const Local& temporary) {
  const std::vector<ConversionStep>& steps = conversion.steps();
  Local from = src;
  for (std::int64_t i = 0; i < std::ssize(steps); ++i) {
    const ConversionStep& step = steps[i];
    const Local to =
        i + 1 == std::ssize(steps) ? dst.as(step.to) : temporary.at(i % 2 * Conversion::stage_bytes(count), step.to);
    take_step(step, to, from.as(step.from), static_cast<std::int32_t>(count));
    from = to;
  }
}

}  // namespace aiv
}  // namespace npusim
