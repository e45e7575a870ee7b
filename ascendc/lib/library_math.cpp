#include "ascendc/lib/library_math.h"

#include <algorithm>
#include <limits>
#include <numbers>

#include "ascendc/api/core_state.h"
#include "ascendc/api/vector_move.h"
#include "ascendc/api/vector_select.h"

namespace npusim::api {
namespace {

using Floats = AscendC::LocalTensor<float>;
using AscendC::CMPMODE;
using AscendC::RoundMode;

constexpr int64_t float_lanes = 64;

template <class T>
AscendC::LocalTensor<T> tensor_at(const Address& address) {
  return AscendC::LocalTensor<T>(
      Region{.address = address, .bytes = AscendC::TOTAL_UB_SIZE, .position = TPosition::VECCALC});
}

// One piece of a call, in fp32. `out` may be `x`, so each formula reads `x` before it writes `out`.
struct Piece {
  Floats out;
  Floats x;
  Floats spare;
  int64_t pitch;  // between temporaries, in elements
  int64_t n;
  Line line;

  Floats temporary(int index) const { return spare[index * pitch]; }

  // dst = 1 + e^(factor * src)
  void one_plus_exp(const Floats& dst, const Floats& src, float factor) const {
    Muls(dst, src, factor, n);
    Exp(dst, dst, n);
    Adds(dst, dst, 1, n);
  }

  void clamp(const Floats& dst, const Floats& src, float limit) const {
    Mins(dst, src, limit, n);
    Maxs(dst, dst, -limit, n);
  }

  // out *= 1 + c[k] out^2 + c[k - 1] out^4 + ..., where `coefficients` start with the highest power's
  void odd_series(std::initializer_list<float> coefficients) const {
    const Floats square = temporary(0);
    const Floats sum = temporary(1);
    Mul(square, out, out, n);
    Muls(sum, square, *coefficients.begin(), n);
    for (const float* next = coefficients.begin() + 1; next != coefficients.end(); ++next) {
      Adds(sum, sum, *next, n);
      Mul(sum, sum, square, n);
    }
    Adds(sum, sum, 1, n);
    Mul(out, out, sum, n);
  }

  // dst = 1 where `whole` is even and -1 where it is odd
  void sign_by_parity(const Floats& dst, const Floats& whole) const {
    Muls(dst, whole, 0.5F, n);
    Cast(dst, dst, RoundMode::CAST_FLOOR, n);
    Muls(dst, dst, 4, n);
    Axpy(dst, whole, -2, n);
    Adds(dst, dst, 1, n);
  }

  void sigmoid() const {
    one_plus_exp(temporary(0), x, -1);
    Duplicate(out, 1, n);
    Div(out, out, temporary(0), n);
  }

  void swish(float beta) const {
    one_plus_exp(temporary(0), x, -beta);
    Div(out, x, temporary(0), n);
  }

  // The usual approximation by tanh, written as a sigmoid.
  void gelu() const {
    const Floats inner = temporary(0);
    Mul(inner, x, x, n);
    Muls(inner, inner, 0.044715F, n);
    Adds(inner, inner, 1, n);
    Mul(inner, inner, x, n);
    one_plus_exp(inner, inner, -1.5957691F);
    Div(out, x, inner, n);
  }

  void tanh() const {
    constexpr float saturation = 8.8F;
    const Floats power = temporary(0);
    clamp(power, x, saturation);
    Muls(power, power, 2, n);
    Exp(power, power, n);
    Adds(out, power, -1, n);
    Adds(power, power, 1, n);
    Div(out, out, power, n);
  }

  // sin(x + phase * pi) = (-1)^k sin(x - (k - phase) pi). Pi comes in parts whose products with k are exact.
  void sine(float phase) const {
    const Floats turns = temporary(0);
    const Floats sign = temporary(1);
    Muls(turns, x, std::numbers::inv_pi_v<float>, n);
    if (phase != 0) Adds(turns, turns, phase, n);
    Cast(turns, turns, RoundMode::CAST_RINT, n);
    sign_by_parity(sign, turns);
    if (phase != 0) Adds(turns, turns, -phase, n);
    if (out.operand().address.offset != x.operand().address.offset) Muls(out, x, 1, n);
    for (const float part : {3.140625F, 9.670257568359375e-4F, 6.2771141529083252e-7F, 1.2154201e-10F}) {
      Axpy(out, turns, -part, n);
    }
    Mul(out, out, sign, n);
    odd_series({-1.0F / 39916800, 1.0F / 362880, -1.0F / 5040, 1.0F / 120, -1.0F / 6});
  }

  // Halves the angle twice, which leaves a tangent below 0.42.
  void atan() const {
    const Floats root = temporary(0);
    clamp(out, x, 1e18F);
    for (int halving = 0; halving < 2; ++halving) {
      Mul(root, out, out, n);
      Adds(root, root, 1, n);
      Sqrt(root, root, n);
      Adds(root, root, 1, n);
      Div(out, out, root, n);
    }
    odd_series({-1.0F / 15, 1.0F / 13, -1.0F / 11, 1.0F / 9, -1.0F / 7, 1.0F / 5, -1.0F / 3});
    Muls(out, out, 4, n);
  }

  void logarithm(float factor) const {
    Ln(out, x, n);
    if (factor != 1) Muls(out, out, factor, n);
  }

  // Even the smallest number passes 1.
  void sign() const {
    Muls(out, x, 0x1p100F, n);
    Muls(out, out, 0x1p100F, n);
    clamp(out, out, 1);
  }

  // e^(y ln |x|), with the sign that a whole exponent gives a negative base. `n` is whole repeats.
  void power(const Floats& y) const {
    const Floats factor = temporary(0);
    const auto bits = temporary(1).ReinterpretCast<uint8_t>();
    const auto keep_where = [&](const Floats& kept, const Floats& tested, CMPMODE mode, float value, float otherwise) {
      CompareScalar(bits, tested, value, mode, n, line);
      Select(kept, bits, kept, otherwise, AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE, n, line);
    };
    sign_by_parity(factor, y);
    Abs(temporary(2), factor, n);
    keep_where(factor, temporary(2), CMPMODE::EQ, 1, std::numeric_limits<float>::quiet_NaN());
    keep_where(factor, x, CMPMODE::LT, 0, 1);
    Abs(out, x, n);
    Ln(out, out, n);
    Mul(out, out, y, n);
    Exp(out, out, n);
    Mul(out, out, factor, n);
    keep_where(out, y, CMPMODE::NE, 0, 1);
  }
};

int64_t temporaries_of(MathFunction function) {
  if (function == MathFunction::Power) return 3;
  if (function <= MathFunction::Tanh) return 1;
  return function <= MathFunction::Atan ? 2 : 0;
}

void compute(const MathCall& call, const Piece& piece, const Floats& y) {
  const auto round = [&](RoundMode mode) { Cast(piece.out, piece.x, mode, piece.n); };
  switch (call.function) {
    case MathFunction::Sigmoid:
      return piece.sigmoid();
    case MathFunction::Swish:
      return piece.swish(call.y.number);
    case MathFunction::Gelu:
      return piece.gelu();
    case MathFunction::Tanh:
      return piece.tanh();
    case MathFunction::Sin:
      return piece.sine(0);
    case MathFunction::Cos:
      return piece.sine(0.5F);
    case MathFunction::Atan:
      return piece.atan();
    case MathFunction::Log:
      return piece.logarithm(1);
    case MathFunction::Log2:
      return piece.logarithm(std::numbers::log2e_v<float>);
    case MathFunction::Log10:
      return piece.logarithm(std::numbers::log10e_v<float>);
    case MathFunction::Floor:
      return round(RoundMode::CAST_FLOOR);
    case MathFunction::Ceil:
      return round(RoundMode::CAST_CEIL);
    case MathFunction::Round:
      return round(RoundMode::CAST_RINT);
    case MathFunction::Trunc:
      return round(RoundMode::CAST_TRUNC);
    case MathFunction::Sign:
      return piece.sign();
    case MathFunction::Power:
      return piece.power(y);
  }
}

// Elements [first, first + count) of `input` as fp32, and then ones up to `padded`.
void stage(const Floats& dst, const MathInput& input, int64_t first, int64_t count, int64_t padded) {
  if (!input.is_tensor || padded > count) Duplicate(dst, input.is_tensor ? 1 : input.number, padded);
  if (!input.is_tensor) return;
  if (input.tensor.type == DType::Fp32) return Muls(dst, tensor_at<float>(input.tensor.address)[first], 1, count);
  Cast(dst, tensor_at<half>(input.tensor.address)[first], RoundMode::CAST_NONE, count);
}

}  // namespace

Region working_space(const Region& tmp, Bytes least, std::initializer_list<Operand> operands, Line line) {
  if (tmp.address.space == Space::Ub && tmp.bytes >= least) return tmp;
  const Region spare = spare_ub();
  for (const Operand& operand : operands) {
    if (least == 0 || operand.address.space != Space::Ub || operand.address.offset < spare.address.offset) continue;
    state().abort(FaultKind::Overflow, line,
                  "this library call needs {} B of working space, and would take it from byte {} of UB, where one of "
                  "its own operands lies; give it a tmp tensor",
                  least, spare.address.offset);
  }
  if (spare.bytes >= least) return spare;
  state().abort(FaultKind::Overflow, line,
                "this library call needs {} B of working space, but its tmp tensor has {} B and the buffers leave {} B "
                "of UB; enlarge either",
                least, tmp.bytes, spare.bytes);
}

void math_call(const MathCall& call, Line line) {
  CoreState& core = state();
  if (core.skips(CoreKind::Vector) || !core.fits("the count", call.count, INT32_MAX, line) || call.count == 0 ||
      !core.lies_in(call.dst, Space::Ub, "destination", line) ||
      (call.x.is_tensor && !core.lies_in(call.x.tensor, Space::Ub, "source", line)) ||
      (call.y.is_tensor && !core.lies_in(call.y.tensor, Space::Ub, "source", line))) {
    return;
  }
  const bool is_power = call.function == MathFunction::Power;
  const bool is_half = call.dst.type == DType::Fp16;
  const int64_t staged = is_power ? 2 : is_half ? 1 : 0;
  const Bytes per_element = (staged + temporaries_of(call.function)) * bytes_of(DType::Fp32);
  // Comparisons take whole repeats; otherwise a piece need only start on a block of either type.
  const int64_t step = is_power ? float_lanes : AscendC::ONE_BLK_HALF_NUM;
  const Region space = working_space(call.tmp, per_element * step, {call.dst, call.x.tensor, call.y.tensor}, line);
  const int64_t all = round_up(call.count, step);
  const int64_t pitch = per_element == 0 ? all : std::min(all, round_down(space.bytes / per_element, step));
  const Floats work = tensor_at<float>(space.address);
  for (int64_t first = 0; first < call.count; first += pitch) {
    const int64_t count = std::min(pitch, call.count - first);
    const Floats dst = tensor_at<float>(call.dst.address)[first];
    if (staged == 0) {
      compute(call, {dst, tensor_at<float>(call.x.tensor.address)[first], work, pitch, count, line}, {});
      continue;
    }
    const int64_t padded = is_power ? round_up(count, step) : count;
    stage(work, call.x, first, count, padded);
    if (is_power) stage(work[pitch], call.y, first, count, padded);
    compute(call, {work, work, work[staged * pitch], pitch, padded, line}, work[pitch]);
    if (is_half) {
      Cast(tensor_at<half>(call.dst.address)[first], work, RoundMode::CAST_NONE, count);
    } else {
      Muls(dst, work, 1, count);
    }
  }
}

}  // namespace npusim::api
