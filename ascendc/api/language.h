#pragma once

// The keywords, element types, enumerations and constants that the device compiler knows without being told.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "sim/isa/dtype.h"
#include "sim/isa/places.h"

#define __aicore__
#define __host_aicore__
#define __gm__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
#define __local_mem__
#define __ssbuf__
#define GM_ADDR uint8_t*

// The last parameter of every call that issues an instruction: the line of the kernel that makes the call.
#define NPUSIM_CALLER ::npusim::SourceLine line = ::npusim::SourceLine::here()

// Tells the compiler's pass what a kernel that reaches this function needs. compiler/pass/facts.h has the names.
#ifdef __clang__
#define NPUSIM_USES(what) [[clang::annotate("npusim.uses", what)]]
#else
#define NPUSIM_USES(what)
#endif

using std::int16_t;
using std::int32_t;
using std::int64_t;
using std::int8_t;
using std::size_t;
using std::uint16_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;

#if defined(__aarch64__) && !defined(__clang__) && __GNUC__ < 13
using half = __fp16;
#else
using half = _Float16;
#endif
using float16_t = half;
using float32_t = float;

// The default constructor stays trivial, since kernels keep these in unions.
struct bfloat16_t {
  bfloat16_t() = default;
  template <class Number>
    requires std::is_convertible_v<Number, float>
  constexpr bfloat16_t(Number value) : bits(nearest(std::bit_cast<uint32_t>(static_cast<float>(value)))) {}
  constexpr operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }

  uint16_t bits;

 private:
  static constexpr uint16_t nearest(uint32_t wide) {
    const bool is_nan = (wide & 0x7FFFFFFF) > 0x7F800000;
    return is_nan ? (wide >> 16) | 0x40 : (wide + 0x7FFF + ((wide >> 16) & 1)) >> 16;
  }
};

// Ascend 950's narrow floats, which scalar code can only carry. Tensors hold two of the last two kinds to a byte.
template <npusim::DType>
struct NpusimNarrowFloat {
  uint8_t storage;
};
using fp8_e4m3fn_t = NpusimNarrowFloat<npusim::DType::Fp8E4m3>;
using fp8_e5m2_t = NpusimNarrowFloat<npusim::DType::Fp8E5m2>;
using fp8_e8m0_t = NpusimNarrowFloat<npusim::DType::Fp8E8m0>;
using hifloat8_t = NpusimNarrowFloat<npusim::DType::HiFloat8>;
using fp4x2_e2m1_t = NpusimNarrowFloat<npusim::DType::Fp4E2m1>;
using fp4x2_e1m2_t = NpusimNarrowFloat<npusim::DType::Fp4E1m2>;

// In the order of npusim::Pipe.
enum pipe_t : uint8_t { PIPE_S, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_V, PIPE_M, PIPE_FIX, PIPE_ALL };
enum event_t : int32_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

namespace npusim::api {

// A TensorTrait stands for the type that it holds.
template <class T>
struct ElementOf : std::type_identity<T> {};

}  // namespace npusim::api

namespace AscendC {

using ::fp4x2_e1m2_t, ::fp4x2_e2m1_t, ::fp8_e4m3fn_t, ::fp8_e5m2_t, ::fp8_e8m0_t, ::hifloat8_t;

// Tensors hold two to a byte.
struct int4b_t {
  int8_t storage;
};

enum class TPosition : uint8_t {
  GM,
  A1,
  A2,
  B1,
  B2,
  C1,
  C2,
  CO1,
  CO2,
  VECIN,
  VECOUT,
  VECCALC,
  LCM = VECCALC,
  SPM,
  SHM = SPM,
  TSCM,
  C2PIPE2GM,
  MAX,
};
using QuePosition = TPosition;

enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };

inline constexpr int32_t MIX = 0;
inline constexpr int32_t AIC = 1;
inline constexpr int32_t AIV = 2;

inline constexpr uint16_t ONE_BLK_SIZE = 32;
inline constexpr uint16_t ONE_REPEAT_BYTE_SIZE = 256;
inline constexpr uint16_t ONE_REPEAT_FLOAT_SIZE = 64;
inline constexpr uint16_t ONE_REPEAT_HALF_SIZE = 128;
inline constexpr uint8_t ONE_BLK_FLOAT_NUM = 8;
inline constexpr uint8_t ONE_BLK_HALF_NUM = 16;
inline constexpr uint8_t ONE_BYTE_BIT_SIZE = 8;
inline constexpr uint8_t B8_BYTE_SIZE = 1;
inline constexpr uint8_t B16_BYTE_SIZE = 2;
inline constexpr uint8_t B32_BYTE_SIZE = 4;
inline constexpr uint8_t B64_BYTE_SIZE = 8;
inline constexpr int32_t B8_DATA_NUM_PER_BLOCK = 32;
inline constexpr int32_t B16_DATA_NUM_PER_BLOCK = 16;
inline constexpr int32_t B32_DATA_NUM_PER_BLOCK = 8;
inline constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128;
inline constexpr int32_t B32_DATA_NUM_PER_REPEAT = 64;
inline constexpr int32_t DEFAULT_BLK_NUM = 8;
inline constexpr int32_t DEFAULT_BLK_STRIDE = 1;
inline constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8;
inline constexpr uint8_t HALF_DEFAULT_REPEAT_STRIDE = 4;
inline constexpr uint8_t ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
inline constexpr uint8_t MAX_REPEAT_TIMES = 255;
inline constexpr int32_t BLOCK_CUBE = 16;
inline constexpr int32_t CUBE_MAX_SIZE = 256;
inline constexpr int32_t BYTE_PER_FRACTAL = 512;
inline constexpr uint8_t DEFAULT_C0_SIZE = 32;
inline constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;
inline constexpr uint64_t FULL_MASK = ~uint64_t{0};
inline constexpr uint64_t MASK_PLACEHOLDER = 0;
inline constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};
#if __NPU_ARCH__ == 3510
inline constexpr uint32_t TOTAL_UB_SIZE = 248 * 1024;
inline constexpr uint32_t TOTAL_VEC_LOCAL_SIZE = 248 * 1024;
inline constexpr uint32_t TOTAL_L0C_SIZE = 256 * 1024;
#else
inline constexpr uint32_t TOTAL_UB_SIZE = 192 * 1024;
inline constexpr uint32_t TOTAL_VEC_LOCAL_SIZE = 184 * 1024;
inline constexpr uint32_t TOTAL_L0C_SIZE = 128 * 1024;
#endif
inline constexpr uint32_t TOTAL_L1_SIZE = 512 * 1024;
inline constexpr uint32_t TOTAL_L0A_SIZE = 64 * 1024;
inline constexpr uint32_t TOTAL_L0B_SIZE = 64 * 1024;

template <class A, class B>
using IsSameType = std::is_same<A, B>;
template <bool condition, class A, class B>
using Conditional = std::conditional<condition, A, B>;
template <class T>
using PrimT = npusim::api::ElementOf<T>::type;

template <class T, class... Candidates>
constexpr bool SupportType() {
  return (std::is_same_v<T, Candidates> || ...);
}

}  // namespace AscendC

namespace npusim::api {

using Line = SourceLine;

// A scalar operand takes the tensors' type, whatever its own.
template <class T>
using Scalar = AscendC::PrimT<T>;

template <DType type>
constexpr DType narrow_type_of(const NpusimNarrowFloat<type>* /*any*/) {
  return type;
}

template <class T>
constexpr DType dtype_of() {
  using enum DType;
  using Plain = std::remove_cv_t<Scalar<T>>;
  constexpr bool is_signed = std::is_signed_v<Plain>;
  if constexpr (requires(Plain* any) { narrow_type_of(any); }) return narrow_type_of(static_cast<Plain*>(nullptr));
  if (std::is_same_v<Plain, half>) return Fp16;
  if (std::is_same_v<Plain, bfloat16_t>) return Bf16;
  if (std::is_same_v<Plain, float>) return Fp32;
  if (std::is_same_v<Plain, bool>) return Bool;
  if (std::is_same_v<Plain, AscendC::int4b_t>) return Int4;
  if (sizeof(Plain) == 2) return is_signed ? Int16 : Uint16;
  if (sizeof(Plain) == 4) return is_signed ? Int32 : Uint32;
  if (sizeof(Plain) == 8) return is_signed ? Int64 : Uint64;
  return is_signed ? Int8 : Uint8;
}

template <class T>
constexpr Bytes size_of(int64_t elements) {
  return bits_of(dtype_of<T>()) == 4 ? elements / 2 : elements * static_cast<Bytes>(sizeof(Scalar<T>));
}

template <class T>
constexpr int64_t elements_in(Bytes bytes) {
  return bits_of(dtype_of<T>()) == 4 ? bytes * 2 : bytes / static_cast<Bytes>(sizeof(Scalar<T>));
}

template <class T>
uint64_t to_bits(const T& value) {
  static_assert(sizeof(T) <= sizeof(uint64_t), "the scalar unit handles at most 8 bytes at a time");
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(T));
  return bits;
}

template <class T>
T from_bits(uint64_t bits) {
  static_assert(sizeof(T) <= sizeof(uint64_t), "the scalar unit handles at most 8 bytes at a time");
  std::remove_cv_t<T> value;
  __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof(T));
  return value;
}

// An argument for a field of a parameter struct. The device truncates to 8 or 16 bits in silence; here the fields are
// wider, so that the instruction can report a value that does not fit.
struct Field {
  template <class Number>
    requires std::is_convertible_v<Number, int64_t>
  constexpr Field(const Number& number) {
    const auto wide = static_cast<int64_t>(number);
    value = wide > int64_t{UINT32_MAX} ? UINT32_MAX : static_cast<uint32_t>(wide);
  }
  constexpr operator uint32_t() const { return value; }

  uint32_t value;
};

constexpr Space space_of(AscendC::TPosition position) {
  using enum AscendC::TPosition;
  switch (position) {
    case VECIN:
    case VECOUT:
    case VECCALC:
      return Space::Ub;
    case A1:
    case B1:
    case C1:
    case SPM:
    case TSCM:
      return Space::L1;
    case A2:
      return Space::L0a;
    case B2:
      return Space::L0b;
    case CO1:
      return Space::L0c;
    case C2:
      return Space::Bt;
    case C2PIPE2GM:
      return Space::Fb;
    default:
      return Space::Gm;
  }
}

}  // namespace npusim::api
