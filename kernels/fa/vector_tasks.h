#pragma once

// What a vector core keeps of its half of a row block from step to step, however the scores reach it.

#include "kernels/fa/vector_core.h"

namespace npusim::fa {

class VectorTasks {
 protected:
  explicit VectorTasks(VectorCore& core) : core_(core), p_(core.p), side_(AscendC::GetSubBlockIdx()) {}

  WorkRange half_of(const Step& step) const { return share_of(step.rows.size(), vectors_per_cube, side_); }

  // For each row: the running maximum and sum of a task, and the factor by which a step shrinks what came before.
  Floats maximum(const Step& step) const { return statistic(step.task_turn); }
  Floats sum(const Step& step) const { return statistic(p_.ring() + step.task_turn); }
  Floats decay(const Step& step) const { return statistic(2 * p_.ring() + step.turn); }

  // After a task's last step, for a chunk of O that starts at the core's row `own`.
  void hand_in(const Step& step, const UbRows& o, std::int64_t own) const {
    const std::int64_t row = half_of(step).begin + own;
    spread(core_.maxima, maximum(step)[own], o.rows);
    spread(core_.sums, sum(step)[own], o.rows);
    if (step.partial_slot < 0) {
      core_.write_results(step.rows.part(row, o.rows), o);
    } else {
      store_partial(o, step.partial_slot, row);
    }
  }

  VectorCore& core_;
  const Program& p_;

 private:
  Floats statistic(std::int64_t index) const { return core_.statistics[index * p_.statistic_floats()]; }

  // It happens twice in a section at most, so the vector pipe just waits for the stores.
  void store_partial(const UbRows& o, std::int64_t slot, std::int64_t row) const {
    using namespace AscendC;
    constexpr std::int32_t flag = 2;
    const GlobalTensor<float> partial = global<float>(core_.gm.partials)[slot * p_.partial_slot()];
    const GlobalTensor<float> maxima = partial[p_.product_slot() + row * block_lanes];
    SetFlag<HardEvent::V_MTE3>(flag);
    WaitFlag<HardEvent::V_MTE3>(flag);
    DataCopy(partial[row * o.pitch], o.data, o.count());
    DataCopy(maxima, core_.maxima, o.rows * block_lanes);
    DataCopy(maxima[p_.largest.rows * block_lanes], core_.sums, o.rows * block_lanes);
    SetFlag<HardEvent::MTE3_V>(flag);
    WaitFlag<HardEvent::MTE3_V>(flag);
  }

  std::int64_t side_;
};

template <class Steps>
void take_steps(const VectorCore& core, Steps& steps) {
  run_pipeline(
      core.p, core.gm, AscendC::GetBlockIdx() / vectors_per_cube, [&](const Step& step) { steps.softmax(step); },
      [&](const Step& step) { steps.rescale(step); });
}

// For Tiling::direct.
void run_direct_steps(VectorCore& core);

}  // namespace npusim::fa
