#include "sim/isa/vector_footprint.h"

#include "sim/isa/vector_lanes.h"

namespace npusim::isa {
namespace {

Pattern run(Bytes offset, Bytes bytes) { return {{.offset = offset, .space = Space::Ub}, bytes}; }

// Works out where each operand ends. Only the last repeat can be partial, so it or the one before reaches furthest.
class Extents {
 public:
  explicit Extents(const VectorOp& op) : op_(op), lanes_(lanes_per_repeat(op)) {
    const bool unmasked = takes_no_mask(op.code) || (op.code == VectorCode::GatherMask && !op.mask.is_counter);
    repeats_ = repeats_of(op);
    if (repeats_ == 0) return;
    if (op.code == VectorCode::GatherMask && op.mask.is_counter) {
      repeats_ = op.repeats;
      lanes_ = last_lanes_ = full_lanes_ = static_cast<std::int64_t>(op.mask.low);
      return;
    }
    last_lanes_ = unmasked ? lanes_ : lane_span(lanes_in_repeat(op, repeats_ - 1));
    full_lanes_ = op.mask.is_counter ? lanes_ : last_lanes_;
  }

  bool empty() const { return repeats_ == 0 || last_lanes_ == 0; }

  Pattern strided(const VectorOperand& operand, DType type) const {
    return reach(operand.offset, [&](std::int64_t repeat, std::int64_t lanes) {
      const Bytes bytes = bytes_of(type, lanes);
      // With a block stride of 0 an earlier, whole block reaches further than a partial last one.
      const Bytes last = operand.block_stride == 0 ? std::min(bytes, block_bytes) - 1 : bytes - 1;
      return operand_offset(operand, repeat, last) + 1;
    });
  }

  // `bits` for each lane, with repeats `pitch` bytes apart.
  Pattern packed(Bytes offset, std::int64_t bits, Bytes pitch) const {
    return reach(offset, [&](std::int64_t repeat, std::int64_t lanes) {
      return offset + repeat * pitch + ceil_div(lanes * bits, 8);
    });
  }

  Pattern reduced() const {
    const ResultLayout results = result_layout(op_);
    return reach(op_.dst.offset, [&](std::int64_t repeat, std::int64_t lanes) {
      return op_.dst.offset + repeat * results.repeat_pitch + ceil_div(lanes, results.lanes) * results.bytes;
    });
  }

  Pattern destination() const {
    using enum VectorCode;
    if (op_.code == Compare || op_.code == CompareScalar) return packed(op_.dst.offset, 1, lanes_ / 8);
    if (is_reduction(op_.code)) return reduced();
    if (op_.code == GatherMask) return run(op_.dst.offset, bytes_of(op_.dst_type));
    if (op_.code == Sort32) return run(op_.dst.offset, repeats_ * sorted_per_repeat * sorted_pair_bytes);
    if (op_.code == GetCmpMask) return run(op_.dst.offset, comparison_mask_bytes);
    if (op_.code == SetCmpMask || op_.code == CompareToMask) return run(0, 0);
    if (op_.code == CastDequant) {
      return run(op_.dst.offset, round_up(strided(op_.dst, op_.src_type).run_bytes, block_bytes));
    }
    return op_.code == Transpose ? run(op_.dst.offset, fractal_bytes) : strided(op_.dst, op_.dst_type);
  }

  Pattern first_source() const {
    if (op_.code == VectorCode::Brcb) return run(op_.src0.offset, bytes_of(op_.src_type, repeats_ * blocks_per_repeat));
    if (op_.code == VectorCode::Gather) return run(op_.src0.offset, bytes_of(op_.src_type));
    if (op_.code == VectorCode::Gatherb) return run(op_.src0.offset, block_bytes);
    if (op_.code == VectorCode::Sort32)
      return run(op_.src0.offset, bytes_of(op_.src_type, repeats_ * sorted_per_repeat));
    if (op_.code == VectorCode::SetCmpMask) return run(op_.src0.offset, comparison_mask_bytes);
    return op_.code == VectorCode::Transpose ? run(op_.src0.offset, fractal_bytes) : strided(op_.src0, op_.src_type);
  }

 private:
  template <class EndOf>
  Pattern reach(Bytes offset, EndOf end_of) const {
    Bytes end = end_of(repeats_ - 1, last_lanes_);
    if (repeats_ > 1 && last_lanes_ < full_lanes_) end = std::max(end, end_of(repeats_ - 2, full_lanes_));
    return run(offset, end - offset);
  }

  const VectorOp& op_;
  std::int64_t lanes_;
  std::int64_t repeats_ = 0;
  std::int64_t last_lanes_ = 0;
  std::int64_t full_lanes_ = 0;
};

}  // namespace

void add_vector_accesses(const VectorOp& op, Footprint& footprint) {
  const Extents extents(op);
  if (extents.empty()) return;
  const auto read = [&](const Pattern& pattern) { footprint.add({pattern, true, false}); };
  const std::int64_t lanes = lanes_per_repeat(op);
  footprint.add({Extents(as_written(op)).destination(), reads_dst(op.code), true});
  if (reads_src0(op.code)) read(extents.first_source());
  if (reads_src1(op.code)) read(extents.strided(op.src1, op.src_type));
  if (selects_from_ub(op)) {
    read(extents.packed(op.bits, 1, static_cast<Selection>(op.mode) == Selection::Repeated ? 0 : lanes / 8));
  } else if (op.code == VectorCode::Gather) {
    read(extents.packed(op.src1.offset, bits_of(DType::Uint32), bytes_of(DType::Uint32, lanes)));
  } else if (op.code == VectorCode::GatherMask && op.mode == 0) {
    read(extents.packed(op.src1.offset, 1, op.src1.repeat_stride * block_bytes));
  } else if (op.code == VectorCode::Gatherb || op.code == VectorCode::Sort32) {
    const std::int64_t words = op.code == VectorCode::Sort32 ? sorted_per_repeat : blocks_per_repeat;
    read(run(op.src1.offset, bytes_of(DType::Uint32, op.repeats * words)));
  } else if (op.code == VectorCode::CastDequant && (op.mode & 2) != 0) {
    read(run(op.bits, bytes_of(DType::Uint64, block_elements(op.src_type))));
  }
}

void add_vector_accesses(const MergeSort& op, Footprint& footprint) {
  const Bytes pitch = op.pairs() * sorted_pair_bytes;
  if (op.repeats == 0 || pitch == 0) return;
  footprint.add({run(op.dst, op.repeats * pitch), false, true});
  for (std::size_t i = 0; i < op.lists.size(); ++i) {
    Pattern list = run(op.lists[i], op.lengths[i] * sorted_pair_bytes);
    list.inner = {op.repeats, pitch};
    if (list.run_bytes > 0) footprint.add({list, true, false});
  }
}

}  // namespace npusim::isa
