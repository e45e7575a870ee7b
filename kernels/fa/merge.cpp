// Puts together rows whose keys several cores shared. With m the largest of the parts' maxima m_k, part k has the
// weight exp(m_k - m), both for its sum and for its O, which is not yet divided.

#include "kernels/fa/vector_core.h"

namespace npusim::fa {
namespace {

using namespace AscendC;

// Up to eight rows, so that a repeat holds one part's statistics.
class RowMerge {
 public:
  RowMerge(VectorCore& core, const GlobalTensor<float>& first_part, std::int64_t parts, WorkRange rows)
      : core_(core),
        p_(core.p),
        parts_(parts),
        o_{core.accumulator, rows.size(), p_.o_pitch()},
        lanes_(rows.size() * block_lanes),
        at_once_(std::min(max_chunk_rows, p_.inbox_floats() / (o_.pitch + 2 * block_lanes)) / rows.size()),
        values_(first_part[rows.begin * o_.pitch]),
        maxima_(first_part[p_.product_slot() + rows.begin * block_lanes]),
        sums_(maxima_[p_.largest.rows * block_lanes]) {}

  const UbRows& run() {
    Duplicate(core_.maxima, std::numeric_limits<float>::lowest(), lanes_);
    Duplicate(core_.sums, 0.0F, lanes_);
    Duplicate(o_.data, 0.0F, o_.count());
    for (std::int64_t part = 0; part < parts_; part += at_once_) raise_maxima(parts_from(part));
    for (std::int64_t part = 0; part < parts_; part += at_once_) add(parts_from(part));
    return o_;
  }

 private:
  WorkRange parts_from(std::int64_t part) const { return {part, std::min(parts_, part + at_once_)}; }

  void load(const Floats& to, const GlobalTensor<float>& from, WorkRange parts, std::int64_t floats) const {
    DataCopyPad(to, from[parts.begin * p_.partial_slot()],
                DataCopyExtParams(parts.size(), floats * 4, (p_.partial_slot() - floats) * 4, 0, 0), {});
  }

  // Each repeat takes one part, and all go to the same result.
  BinaryRepeatParams folding() const { return {1, 1, 1, 0, o_.rows, 0}; }

  void raise_maxima(WorkRange parts) const {
    const Floats maxima = core_.begin_load();
    load(maxima, maxima_, parts, lanes_);
    core_.end_load();
    Max(core_.maxima, maxima, core_.maxima, lanes_, parts.size(), folding());
    core_.free_inbox();
  }

  void add(WorkRange parts) const {
    const std::int64_t lanes = parts.size() * lanes_;
    const Floats weights = core_.begin_load();
    const Floats sums = weights[lanes];
    const UbRows values{sums[lanes], parts.size() * o_.rows, o_.pitch};
    load(weights, maxima_, parts, lanes_);
    load(sums, sums_, parts, lanes_);
    load(values.data, values_, parts, o_.count());
    core_.end_load();
    Sub(weights, weights, core_.maxima, lanes_, parts.size(), BinaryRepeatParams(1, 1, 1, o_.rows, o_.rows, 0));
    Exp(weights, weights, lanes);
    Mul(sums, sums, weights, lanes);
    by_rows<RowOp::Mul>(values, weights);
    Add(core_.sums, sums, core_.sums, lanes_, parts.size(), folding());
    for (std::int64_t count = parts.size(); count > 1; count -= count / 2) {
      Add(values.data, values.data, values.data[ceil_div(count, 2) * o_.count()], count / 2 * o_.count());
    }
    Add(o_.data, o_.data, values.data, o_.count());
    core_.free_inbox();
  }

  VectorCore& core_;
  const Program& p_;
  std::int64_t parts_;
  UbRows o_;
  std::int64_t lanes_;
  std::int64_t at_once_;
  GlobalTensor<float> values_;
  GlobalTensor<float> maxima_;
  GlobalTensor<float> sums_;
};

}  // namespace

void merge_partials(VectorCore& core, std::int64_t index, std::int64_t cores) {
  const Program& p = core.p;
  const std::int64_t most = std::min(block_lanes, p.half_rows());
  for (std::int64_t section = 0; section < p.sections; ++section) {
    for (std::int64_t record = index; record < p.blocks * vectors_per_cube; record += cores) {
      const auto merge = read_record<Merge>(core.gm, p.records().merge_at(section, record));
      if (merge.rows == 0) continue;
      const Sequence sequence = read_sequence(p, core.gm, merge.head / p.kv_heads);
      const RowBlock row_block(p, sequence, p.size, merge.head % p.kv_heads, merge.row_block);
      const Rows all{sequence, row_block.axis, row_block.rows};
      const GlobalTensor<float> first_part =
          global<float>(core.gm.partials)[(section * p.slots + merge.first_slot) * p.partial_slot()];
      const std::int64_t end = merge.first_row + merge.rows;
      for (std::int64_t row = merge.first_row; row < end; row += most) {
        const WorkRange rows{row, std::min(end, row + most)};
        core.write_results(all.part(row, rows.size()), RowMerge(core, first_part, merge.parts, rows).run());
      }
    }
  }
}

}  // namespace npusim::fa
