#include "ascendc/lib/norm_rules.h"
#include "ascendc/lib/rows.h"

namespace npusim::api::library {

void welford_update(const Moments& out, const Moments& in, const Tensor& x, const Tensor& tmp,
                    const AscendC::WelfordUpdateParam& param, bool copies_rest) {
  const int64_t count = param.abComputeLength;
  const int64_t written = copies_rest ? param.abLength : count;
  Call checked("WelfordUpdate");
  check_welford_update(checked, out, in, x, param, written);
  const scratch::Need need = scratch::welford_update(count);
  Scratch scratch(checked.scratch(tmp, need));
  if (!checked) return;

  const int64_t pitch = need.batch(scratch.bytes()) * lanes_of<float>;
  const Floats before = scratch.take<float>(pitch);
  const Floats after = scratch.take<float>(pitch);
  const Floats mean = out.mean.as<float>();
  const Floats variance = out.variance.as<float>();
  if (written > count) {
    const int64_t first = round_down(count, block_floats);
    Run(written - first).muls(mean[first], in.mean.as<float>()[first], 1);
    Run(written - first).muls(variance[first], in.variance.as<float>()[first], 1);
  }
  for_batches(count, pitch, [&](int64_t first, Run run) {
    const auto value = [&](const Floats& area) {
      if (x.is_float()) return x.as<float>()[first];
      run.cast(area, x.as<half>()[first]);
      return area;
    };
    run.sub(before, value(before), in.mean.as<float>()[first]);
    run.muls(after, before, param.nRec);
    run.add(mean[first], after, in.mean.as<float>()[first]);
    run.sub(after, value(after), mean[first]);
    run.mul(after, after, before);
    run.add(variance[first], after, in.variance.as<float>()[first]);
  });
}

// Each lane has the mean and the sum of squared deviations of so many values.
void welford_finalize(const Moments& out, const Moments& in, const Tensor& counts, const Tensor& tmp,
                      const AscendC::WelfordFinalizePara& param, bool is_corrected) {
  constexpr int64_t lanes = lanes_of<float>;
  const int64_t length = param.abLength;
  Call checked("WelfordFinalize");
  checked.within("abLength", length, 1).multiple("abLength", length, block_floats);
  if (!counts.is_given) {
    checked
        .within("headCountLength + tailCountLength", int64_t{param.headCountLength} + param.tailCountLength, length,
                length)
        .require(param.tailCount != 0 || param.tailCountLength == 0, "tailCountLength must be 0 if tailCount is");
  }
  checked.reads("inputMean", in.mean, length)
      .reads("inputVariance", in.variance, length)
      .reads("counts", counts, length)
      .writes("outputMean", out.mean, 1)
      .writes("outputVariance", out.variance, 1);
  const scratch::Need need = scratch::welford_finalize(length);
  Scratch scratch(checked.scratch(tmp, need));
  if (!checked) return;

  const MaskScope mask;
  const bool is_even = !counts.is_given && param.tailCountLength == 0;
  const int64_t pitch = need.batch(scratch.bytes()) * lanes;
  const Grid<float> partial{scratch.take<float>(lanes), lanes};
  const Floats mean = scratch.take<float>(lanes);
  const Floats weights = scratch.take<float>(pitch);
  const Floats terms = scratch.take<float>(pitch);
  const auto weigh = [&](int64_t first, Run run) {
    if (counts.is_given) return run.cast(weights, counts.as<int32_t>()[first]);
    run.fill(weights, static_cast<float>(is_even ? param.rnLength : param.tailCount));
    const int64_t head = is_even ? 0 : std::min<int64_t>(param.headCountLength - first, run.n);
    if (head > 0) Run(head).fill(weights, static_cast<float>(param.headCount));
  };
  // result = the sum of the terms that `compute` leaves
  const auto total = [&](const Tensor& result, auto compute) {
    Run(lanes).fill(partial.first, 0);
    for_batches(length, pitch, [&](int64_t first, Run run) {
      compute(first, run);
      fold_into(Binary::Add, {1, run.n}, partial, {terms, 0});
    });
    reduce_short_rows(Binary::Add, {1, lanes}, result.as<float>(), partial);
  };
  total(out.mean, [&](int64_t first, Run run) {
    run.muls(terms, in.mean.as<float>()[first], is_even ? param.abRec : param.rRec);
    if (is_even) return;
    weigh(first, run);
    run.mul(terms, terms, weights);
  });
  reduce_short_rows(Binary::Add, {1, lanes}, terms, partial);
  give_blocks(mean, terms, 1);
  total(out.variance, [&](int64_t first, Run run) {
    weigh(first, run);
    combine(Binary::Sub, {1, run.n}, Grid<float>{terms, 0}, {in.mean.as<float>()[first], 0}, spread(mean));
    run.mul(terms, terms, terms);
    run.mul(terms, terms, weights);
    run.add(terms, terms, in.variance.as<float>()[first]);
    run.muls(terms, terms, is_corrected ? param.rRecWithCorrection : param.rRec);
  });
}

}  // namespace npusim::api::library
