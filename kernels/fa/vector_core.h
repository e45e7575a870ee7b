#pragma once

// A vector core's buffers, and the way out for finished rows.

#include "kernels/fa/row_ops.h"

namespace npusim::fa {

// Loads arrive in two inboxes in turn, and stores leave from two outboxes.
class VectorCore {
 public:
  VectorCore(const Program& p, const Pointers& gm);
  // Takes back the flags, so that none is left set.
  void finish() const;

  Floats begin_load() const {
    AscendC::WaitFlag<AscendC::HardEvent::V_MTE2>(inbox_);
    return ub_[inbox_ * inbox_floats_];
  }
  void end_load() const {
    AscendC::SetFlag<AscendC::HardEvent::MTE2_V>(inbox_);
    AscendC::WaitFlag<AscendC::HardEvent::MTE2_V>(inbox_);
  }
  void free_inbox() {
    AscendC::SetFlag<AscendC::HardEvent::V_MTE2>(inbox_);
    inbox_ ^= 1;
  }

  Floats inbox(std::int64_t turn) const { return ub_[turn * inbox_floats_]; }
  Floats take_outbox() const {
    AscendC::WaitFlag<AscendC::HardEvent::MTE3_V>(outbox_);
    return outbox();
  }
  // Rounds to the problem's type, into an outbox.
  AscendC::LocalTensor<std::uint16_t> narrow(const UbRows& matrix) const;
  void begin_store() const {
    AscendC::SetFlag<AscendC::HardEvent::V_MTE3>(outbox_);
    AscendC::WaitFlag<AscendC::HardEvent::V_MTE3>(outbox_);
  }
  void end_store() {
    AscendC::SetFlag<AscendC::HardEvent::MTE3_V>(outbox_);
    outbox_ ^= 1;
  }

  // Divides a chunk of rows by their sums, and stores O and the log-sum-exp. Each row's maximum and sum fill its block
  // of `maxima` and of `sums`. All three are overwritten.
  void write_results(const Rows& rows, const UbRows& o);

  const Program& p;
  const Pointers& gm;
  Floats accumulator;
  Floats scratch;
  Floats maxima;
  Floats sums;
  Floats row_values;
  Floats statistics;

 private:
  Floats outbox() const { return ub_[2 * inbox_floats_ + outbox_ * p.outbox_floats()]; }
  void gather_lse(const Rows& rows, Floats to) const;
  void store_lse(const Rows& rows, Floats from) const;
  void store_o(const Rows& rows, const AscendC::LocalTensor<std::uint16_t>& from) const;

  std::int64_t inbox_floats_;
  Floats ub_;
  std::int32_t inbox_ = 0;
  std::int32_t outbox_ = 0;
};

// Writes the rows that lie in no block. `index` of `cores` share them.
void write_blank_rows(VectorCore& core, std::int64_t index, std::int64_t cores);

// Follows every `cores`th merge record of each section, from `index` on.
void merge_partials(VectorCore& core, std::int64_t index, std::int64_t cores);

}  // namespace npusim::fa
