// A vector core's program: the online softmax of its half of the scores, and later the rescale of its half of O.

#include "kernels/fa/vector_tasks.h"

namespace npusim::fa {
namespace {

using namespace AscendC;

class VectorProgram : public VectorTasks {
 public:
  explicit VectorProgram(VectorCore& core)
      : VectorTasks(core),
        first_slot_(GetBlockIdx() / vectors_per_cube * p_.ring()),
        scores_(global<float>(core.gm.scores)),
        probabilities_(global<std::uint16_t>(core.gm.probabilities)),
        products_(global<float>(core.gm.products)) {}

  void softmax(const Step& step) {
    const WorkRange half = half_of(step);
    const std::int64_t pitch = Program::score_pitch(step.keys.size());
    const std::int64_t most = p_.chunk_rows(pitch);
    const std::int64_t slot = (first_slot_ + step.turn) * p_.score_slot();
    CrossCoreWaitFlag(scores_ready);
    for (std::int64_t row = half.begin; row < half.end; row += most) {
      const Rows rows = step.rows.part(row, std::min(most, half.end - row));
      const UbRows scores{core_.begin_load(), rows.size(), pitch};
      load_scores(scores, scores_[slot + row * pitch], step.keys.size());
      core_.end_load();
      Muls(scores.data, scores.data, p_.scale, scores.count());
      apply_mask(scores, rows, step.keys);
      subtract_maximum(scores, step, row - half.begin);
      Exp(scores.data, scores.data, scores.count());
      const LocalTensor<std::uint16_t> probabilities = core_.narrow(scores);
      core_.begin_store();
      DataCopy(probabilities_[slot + row * pitch], probabilities, scores.count());
      core_.end_store();
      add_to_sum(scores, step, row - half.begin);
      core_.free_inbox();
    }
    CrossCoreSetFlag<within_block, PIPE_MTE3>(probabilities_ready);
  }

  void rescale(const Step& step) {
    const WorkRange half = half_of(step);
    const std::int64_t pitch = p_.o_pitch();
    const std::int64_t most = p_.chunk_rows(pitch);
    const GlobalTensor<float> product = products_[(first_slot_ + step.turn) * p_.product_slot()];
    CrossCoreWaitFlag(product_ready);
    for (std::int64_t own = 0; own < half.size(); own += most) {
      const UbRows o = UbRows{core_.accumulator, half.size(), pitch}.part(own, most);
      const Floats added = core_.begin_load();
      DataCopy(added, product[(half.begin + own) * pitch], o.count());
      core_.end_load();
      if (step.is_first) {
        DataCopy(o.data, added, o.count());
      } else {
        spread(core_.sums, decay(step)[own], o.rows);
        by_rows<RowOp::Mul>(o, core_.sums);
        Add(o.data, o.data, added, o.count());
      }
      core_.free_inbox();
      if (step.is_last) hand_in(step, o, own);
    }
  }

 private:
  static void load_scores(const UbRows& to, const GlobalTensor<float>& from, std::int64_t keys) {
    const std::int64_t written = round_up(keys, fractal_rows);
    if (written == to.pitch) return DataCopy(to.data, from, to.count());
    const std::int64_t gap = (to.pitch - written) / block_lanes;
    DataCopy(to.data, from, DataCopyParams(to.rows, written / block_lanes, gap, gap));
  }

  // Hides the keys that a row may not see, and the columns past the last key.
  void apply_mask(const UbRows& scores, const Rows& rows, WorkRange keys) const {
    const auto columns_seen = [&](std::int64_t token) {
      const WorkRange seen = p_.keys_seen(rows.sequence, {token, token + 1});
      return WorkRange{std::clamp(seen.begin, keys.begin, keys.end) - keys.begin,
                       std::clamp(seen.end, keys.begin, keys.end) - keys.begin};
    };
    const WorkRange tokens = rows.axis.tokens_of(rows.range);
    const WorkRange first = columns_seen(tokens.begin);
    const WorkRange last = columns_seen(tokens.end - 1);
    // What is hidden from all rows goes at once, up to the slice where they begin to differ.
    const std::int64_t left = first.begin == last.begin ? first.begin : round_down(first.begin, float_lanes);
    const std::int64_t right = first.end == last.end ? last.end : round_up(last.end, float_lanes);
    hide(scores, {0, left});
    hide(scores, {right, scores.pitch});
    if (first.begin == last.begin && first.end == last.end) return;
    rows.axis.for_each_patch(rows.range, [&](const Patch& patch) {
      const std::int64_t together = patch.by_token ? patch.heads.size() : 1;
      for (std::int64_t head = 0; head < patch.heads.size(); head += together) {
        for (std::int64_t token = 0; token < patch.tokens.size(); ++token) {
          const UbRows own = scores.part(patch.rows().at(token, head), together);
          const WorkRange seen = columns_seen(patch.tokens.begin + token);
          hide(own, {left, seen.begin});
          hide(own, {seen.end, right});
        }
      }
    });
  }

  void subtract_maximum(const UbRows& scores, const Step& step, std::int64_t own) const {
    const Floats running = maximum(step)[own];
    const Floats& newest = core_.row_values;
    reduce_rows<true>(newest, scores, core_.scratch);
    if (step.is_first) {
      // Kept finite, so that a row with nothing to see gets weights of 0 and not NaN.
      Maxs(running, newest, std::numeric_limits<float>::lowest(), scores.rows);
      spread(core_.maxima, running, scores.rows);
    } else {
      const Floats factor = decay(step)[own];
      Max(newest, newest, running, scores.rows);
      Sub(factor, running, newest, scores.rows);
      spread(core_.maxima, newest, scores.rows);
      Exp(factor, factor, scores.rows);
      DataCopy(running, newest, round_up(scores.rows, block_lanes));
    }
    by_rows<RowOp::Sub>(scores, core_.maxima);
  }

  void add_to_sum(const UbRows& weights, const Step& step, std::int64_t own) const {
    const Floats running = sum(step)[own];
    reduce_rows<false>(step.is_first ? running : core_.row_values, weights, core_.scratch);
    if (step.is_first) return;
    Mul(running, running, decay(step)[own], weights.rows);
    Add(running, running, core_.row_values, weights.rows);
  }

  std::int64_t first_slot_;
  GlobalTensor<float> scores_;
  GlobalTensor<std::uint16_t> probabilities_;
  GlobalTensor<float> products_;
};

}  // namespace

void run_vector_core(const Program& p, const Pointers& gm, bool merges) {
  VectorCore core(p, gm);
  const std::int64_t cores = p.blocks * vectors_per_cube;
  if (p.has_blank_rows) write_blank_rows(core, GetBlockIdx(), cores);
  if (p.direct) {
    run_direct_steps(core);
  } else {
    VectorProgram program(core);
    take_steps(core, program);
  }
  if (merges) {
    // Asked for now, the record is in the scalar cache when the other cores are done.
    read_record<Merge>(gm, p.records().merge_at(0, GetBlockIdx()));
    SyncAll();
    merge_partials(core, GetBlockIdx(), cores);
  }
  core.finish();
}

void run_merge_core(const Program& p, const Pointers& gm) {
  VectorCore core(p, gm);
  merge_partials(core, GetBlockIdx(), GetBlockNum());
  core.finish();
}

}  // namespace npusim::fa
