// A vector core's program on Ascend 950: the cube core writes scores and products into UB, and reads P from L1.

#include "kernels/fa/direct_functions.h"
#include "kernels/fa/vector_tasks.h"

namespace npusim::fa {
namespace {

using namespace AscendC;
using cube::in_ub;
using cube::paired;

template <class T>
class DirectProgram : public VectorTasks {
 public:
  explicit DirectProgram(VectorCore& core)
      : VectorTasks(core),
        products_(TPosition::VECCALC, p_.product_at(0) * sizeof(float), 2 * p_.accumulator_floats()),
        l1_(TPosition::A1, 0, p_.buffer_at(0) / sizeof(T)) {
    for (int turn = 0; turn < 2; ++turn) {
      CrossCoreSetFlag<paired, PIPE_V>(scores_taken);
      CrossCoreSetFlag<paired, PIPE_V>(product_taken);
    }
  }

  void softmax(const Step& step) {
    const WorkRange half = half_of(step);
    const UbRows scores{core_.inbox(score_turn_), half.size(), Program::direct_pitch(step.keys.size())};
    score_turn_ ^= 1;
    const LocalTensor<T> weights = core_.take_outbox().template ReinterpretCast<T>();
    if (step.is_first && half.size() > 0) {
      // Kept finite, so that a row with nothing to see gets weights of 0 and not NaN.
      Duplicate(maximum(step), std::numeric_limits<float>::lowest(), half.size());
      Duplicate(sum(step), 0.0F, half.size());
    }
    CrossCoreWaitFlag<paired, PIPE_V>(scores_ready);
    if (half.size() > 0) {
      apply_mask(scores, step.rows.part(half.begin, half.size()), step.keys);
      static constexpr std::array functions = {weigh_scores<T, 1>, weigh_scores<T, 2>, weigh_scores<T, 3>,
                                               weigh_scores<T, 4>};
      functions[scores.pitch / pair_lanes - 1](in_ub(weights), in_ub(scores.data), in_ub(maximum(step)),
                                               in_ub(sum(step)), in_ub(decay(step)), in_ub(core_.scratch), half.size(),
                                               p_.strip_rows(), p_.scale);
    }
    CrossCoreSetFlag<paired, PIPE_V>(scores_taken);

    core_.begin_store();
    DataCopy(l1_[p_.p_slot_at(step.turn) / sizeof(T) + half.begin * fractal_rows], weights,
             DataCopyParams(ceil_div(step.keys.size(), fractal_rows), half.size(), p_.strip_rows() - half.size(),
                            round_up(step.rows.size(), fractal_rows) - half.size()));
    core_.end_store();
    CrossCoreSetFlag<paired, PIPE_MTE3>(probabilities_ready);
  }

  void rescale(const Step& step) {
    const UbRows o{core_.accumulator, half_of(step).size(), p_.o_pitch()};
    const Floats product = products_[product_turn_ * p_.accumulator_floats()];
    product_turn_ ^= 1;
    CrossCoreWaitFlag<paired, PIPE_V>(product_ready);
    if (step.is_first) {
      DataCopy(o.data, product, o.count());
    } else if (o.rows > 0) {
      add_product(in_ub(o.data), in_ub(product), in_ub(decay(step)), o.rows, ceil_div(o.pitch, float_lanes), o.pitch);
    }
    CrossCoreSetFlag<paired, PIPE_V>(product_taken);
    if (!step.is_last) return;
    const std::int64_t most = p_.chunk_rows(o.pitch);
    for (std::int64_t own = 0; own < o.rows; own += most) hand_in(step, o.part(own, most), own);
  }

 private:
  // Hides the keys that a row may not see, and the columns past the last key.
  void apply_mask(const UbRows& scores, const Rows& rows, WorkRange keys) const {
    const std::int64_t diagonal = rows.sequence.kv_len - rows.sequence.q_len - keys.begin;
    rows.axis.for_each_patch(rows.range, [&](const Patch& patch) {
      const std::int64_t tokens = patch.tokens.size();
      const std::int64_t first = std::clamp(patch.tokens.begin + diagonal - p_.left, -tokens, scores.pitch);
      const std::int64_t end = std::clamp(patch.tokens.begin + diagonal + p_.right + 1, -tokens, keys.size());
      if (first + tokens <= 1 && end == scores.pitch) return;
      const Placement place = patch.rows();
      hide_scores(in_ub(scores.data[place.at(0, 0) * scores.pitch]), scores.pitch / float_lanes, patch.heads.size(),
                  place.head_pitch * scores.pitch, tokens, place.token_pitch * scores.pitch, first, end, keys.size());
    });
  }

  Floats products_;
  LocalTensor<T> l1_;
  int score_turn_ = 0;
  int product_turn_ = 0;
};

template <class T>
void run(VectorCore& core) {
  DirectProgram<T> program(core);
  take_steps(core, program);
}

}  // namespace

void run_direct_steps(VectorCore& core) {
  if (core.p.dtype == DType::Fp16) run<half>(core);
  if (core.p.dtype == DType::Bf16) run<bfloat16_t>(core);
}

}  // namespace npusim::fa
