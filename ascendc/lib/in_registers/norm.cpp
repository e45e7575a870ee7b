// Normalisations of rows, each one vector function. A row is read once for each statistic, so they need no scratch.

#include "ascendc/api/folding.h"
#include "ascendc/lib/norm_rules.h"

namespace npusim::api::library {
namespace {

using namespace lanes;

constexpr DType real = DType::Fp32;

Register floats_at(const Tensor& tensor, int64_t first) { return load_as(real, Place(tensor)[first]); }

void normalise_row(NormKind kind, const Norm& call, const NormShape& shape, int64_t row) {
  const int64_t start = row * shape.pitch;
  const double share = 1 / static_cast<double>(shape.columns);
  const bool is_told = kind == NormKind::Normalize;
  const auto put = [&](const Tensor& tensor, Register value) {
    if (tensor.is_given) store(Place(tensor)[row], value, 1);
  };
  const auto total = [&](auto piece) { return spread_first(reduce_pieces(Code::Add, real, shape.columns, piece)); };
  const auto given = [&](int64_t first) {
    const Register x = floats_at(call.src, start + first);
    return kind == NormKind::Deep ? apply(Code::MulAdd, x, call.alpha, floats_at(call.added, start + first)) : x;
  };

  Register mean;
  if (is_told) {
    mean = load_one_as(real, Place(call.mean)[row]);
  } else if (kind != NormKind::Rms) {
    // Dividing first keeps the sum from overflowing.
    mean = total([&](int64_t first, int64_t) { return given(first) * share; });
    put(call.mean, mean);
  }
  const auto centred = [&](int64_t first) { return kind == NormKind::Rms ? given(first) : given(first) - mean; };
  const auto square = [&](int64_t first, int64_t) {
    const Register x = centred(first);
    return x * x * share;
  };
  const Register variance = is_told ? load_one_as(real, Place(call.variance)[row]) : total(square);
  if (!is_told) put(call.variance, variance);
  const Register rstd = constant(real, 1) / apply(Code::Sqrt, variance + call.epsilon);
  put(call.rstd, rstd);

  // The padding to a whole block is computed with the row.
  for_pieces(round_up(shape.columns, block_bytes / call.src.width()), lanes_in(real),
             [&](int64_t first, int64_t count) {
               Register y = centred(first) * rstd;
               if (call.gamma.is_given) y = y * floats_at(call.gamma, first);
               if (call.beta.is_given) y = y + floats_at(call.beta, first);
               store(Place(call.dst)[start + first], y, count);
             });
}

}  // namespace

void normalise_rows_in_registers(NormKind kind, const Norm& call, const NormShape& shape) {
  Call checked(norm_names[index_of(kind)]);
  check_rows(checked, kind, call, shape);
  for (const Tensor& tensor : {call.dst, call.src, call.gamma, call.beta, call.added})
    checked.aligned("an operand", tensor);
  if (!checked) return;
  const lanes::Function function;
  for_passes(shape.rows, [&](int64_t row) { normalise_row(kind, call, shape, row); });
}

void welford_update_in_registers(const Moments& out, const Moments& in, const Tensor& x, const Tensor& /*tmp*/,
                                 const AscendC::WelfordUpdateParam& param, bool copies_rest) {
  const int64_t written = copies_rest ? param.abLength : param.abComputeLength;
  Call checked("WelfordUpdate");
  check_welford_update(checked, out, in, x, param, written);
  for (const Tensor& tensor : {out.mean, out.variance, in.mean, in.variance, x}) checked.aligned("an operand", tensor);
  if (!checked) return;
  const lanes::Function function;
  for_pieces(written, lanes_in(real), [&](int64_t first, int64_t count) {
    Register mean = floats_at(in.mean, first);
    Register variance = floats_at(in.variance, first);
    if (first < param.abComputeLength) {
      const Predicate changes = first_lanes(sizeof(float), param.abComputeLength - first);
      const Register value = floats_at(x, first);
      const Register before = value - mean;
      mean = select(changes, before * param.nRec + mean, mean);
      variance = select(changes, (value - mean) * before + variance, variance);
    }
    store(Place(out.mean)[first], mean, count);
    store(Place(out.variance)[first], variance, count);
  });
}

}  // namespace npusim::api::library
