#pragma once

// The schedule of a matrix product on a cube core. All engines of a core take turns in the same L1 and L0.

#include "ascendc/lib/matmul/feed.h"
#include "ascendc/lib/matmul/walk.h"

namespace npusim::api::mm {

// One user's product in progress. An engine may serve two vector cores in turn.
struct Task {
  Job job;
  Walk walk;
};

// Called after each block, or each round of batches, has been stored.
struct Progress {
  void (*report)(int32_t) = nullptr;
  int32_t argument = 0;

  void operator()() const {
    if (report != nullptr) report(argument);
  }
};

class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = default;
  Engine& operator=(const Engine&) = default;
  ~Engine();

  NPUSIM_USES("cube") void configure(const Spec& spec, const TCubeTiling& tiling);
  const TCubeTiling& tiling() const { return tiling_; }

  // Computes the next block into L0C, at `sums` if that is given. False once there is none.
  NPUSIM_USES("cube") bool compute_block(Task& task, bool accumulates, Place sums = {});
  NPUSIM_USES("cube") void store_block(const Task& task, const Output& output);
  // Packed blocks lie baseM x baseN elements apart.
  NPUSIM_USES("cube") void compute_all(Task& task, const Output& output, Progress progress = {});
  NPUSIM_USES("cube")
  void compute_batches(const Job& job, const Batches& batches, const Output& output, Progress progress = {});
  // Leaves no flag set.
  void release();

  // The next product may use what L1 holds of the operands that the vector cores share.
  void trust_shared_operands() {
    keeps_a_ = spec_->a.is_shared;
    keeps_b_ = spec_->b.is_shared;
  }

 private:
  void check_tiling() const;
  void take_turn();
  void begin_product(const Task& task);
  void multiply(const Task& task, int32_t k_block, bool is_first, bool is_last, bool adds_bias);
  void load_bias(const Task& task);
  int32_t load_scales(const Task& task);

  const Spec* spec_ = nullptr;
  TCubeTiling tiling_;
  Feed a_;
  Feed b_;
  const Task* task_ = nullptr;  // whose operands the feeds have
  bool keeps_a_ = false;
  bool keeps_b_ = false;
  bool has_warned_ = false;

  // Bytes, within the engines' part of L1.
  int32_t b_offset_ = 0;
  int32_t bias_offset_ = 0;
  int32_t scales_offset_ = 0;
  bool has_room_for_scales_ = false;
  int32_t l1_start_ = 0;
  Signal<AscendC::HardEvent::MTE1_MTE2> bias_read_;
  Signal<AscendC::HardEvent::FIX_MTE2> scales_read_;

  int32_t l0a_half_ = 0;  // bytes, or 0 without double buffering
  int32_t l0b_half_ = 0;
  int32_t half_ = 0;
  int32_t first_k_block_ = 0;

  int32_t l0c_start_ = 0;
  int32_t l0c_copies_ = 1;
  int32_t l0c_turn_ = 0;
  int32_t sums_ = 0;  // the offset of the last block in L0C
  bool holds_block_ = false;
  Signal<AscendC::HardEvent::FIX_M> sums_read_[2];
};

}  // namespace npusim::api::mm
