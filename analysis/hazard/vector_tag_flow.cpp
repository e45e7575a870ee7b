#include <algorithm>

#include "analysis/hazard/tag_flow.h"
#include "sim/units/vector/repeat.h"
#include "sim/units/vector/steered.h"

namespace npusim::hazard {
namespace {

using effects::Repeat;
using enum isa::VectorCode;
using LaneTags = effects::Lanes<Tag>;

template <Bytes element>
void fold_elements(const Tag* __restrict bytes, Tag* __restrict lanes, std::int64_t count) {
  for (std::int64_t lane = 0; lane < count; ++lane) {
    Tag highest = defined;
#pragma GCC unroll 8
    for (Bytes i = 0; i < element; ++i) highest = std::max(highest, bytes[lane * element + i]);
    lanes[lane] = highest;
  }
}

template <class Element>
void spread_lanes(const Tag* __restrict lanes, Tag* __restrict bytes, std::int64_t count) {
  constexpr auto ones = static_cast<Element>(0x0101010101010101);
  for (std::int64_t lane = 0; lane < count; ++lane)
    effects::store(bytes, lane, static_cast<Element>(lanes[lane] * ones));
}

class VectorFlow {
 public:
  VectorFlow(const isa::VectorOp& op, const ReadTags& read, const std::uint8_t* data, CoreMemory& tags)
      : op_(op), read_(read), data_(data), memory_(tags), tags_(tags.at(Space::Ub, 0)) {}

  void run() {
    if (op_.code == GatherMask) return pack();
    if (op_.code == SetCmpMask || op_.code == GetCmpMask) return move_mask();
    effects::Repeats(op_, tags_).for_each([&](const Repeat& repeat) {
      if (op_.code == And || op_.code == Or) return combine_bits(repeat);
      LaneTags lanes = sources(repeat);
      if (op_.code == Select || op_.code == SelectScalar) select(repeat, lanes);
      if (isa::is_comparison(op_.code)) return write_bits(repeat, lanes);
      if (isa::is_reduction(op_.code)) return reduce(repeat, lanes);
      write(repeat, lanes);
    });
    if (op_.code == WholeSum) memory_.result(isa::ResultRegister::Accumulator) = total_;
  }

  Certainty certainty() const { return has_guessed_ ? Certainty::Guessed : Certainty::Exact; }

 private:
  // Kernels blank undefined bytes with an And of 0, or an Or of all ones.
  void combine_bits(const Repeat& repeat) {
    const std::uint8_t blanking = op_.code == And ? 0 : UINT8_MAX;
    effects::RepeatBytes result{};
    for (Bytes byte = 0; byte < bytes_of(op_.dst_type, repeat.span()); ++byte) {
      if (!repeat.is_active(byte / bytes_of(op_.dst_type))) continue;
      const auto place = [&](const isa::VectorOperand& of) { return isa::operand_offset(of, repeat.index(), byte); };
      const Tag first = read_(1, tags_[place(op_.src0)]);
      const Tag second = read_(2, tags_[place(op_.src1)]);
      result[byte] = std::max(first, second);
      if ((first == defined) == (second == defined)) continue;
      const Bytes known = place(first == defined ? op_.src0 : op_.src1);
      if (data_[known] != blanking) continue;
      result[byte] = defined;
      // In place, the result has taken that byte's value with it.
      has_guessed_ = has_guessed_ || known == place(op_.dst);
    }
    repeat.write(op_.dst, op_.dst_type, result.data());
  }

  LaneTags read(const Repeat& repeat, std::size_t index, const isa::VectorOperand& operand, DType type) const {
    effects::RepeatBytes spare;
    const Tag* bytes = repeat.read(operand, type, spare);
    LaneTags lanes{};
    const std::int64_t bits = bits_of(type);
    if (bits <= 8) {
      for (std::int64_t lane = 0; lane < repeat.span(); ++lane) lanes[lane] = bytes[lane * bits / 8];
    } else {
      const auto fold = bits == 16 ? fold_elements<2> : (bits == 32 ? fold_elements<4> : fold_elements<8>);
      fold(bytes, lanes.data(), repeat.span());
    }
    const Tag unwritten_read = read_(index, unwritten);
    for (Tag& tag : lanes) tag = tag == unwritten ? unwritten_read : tag;
    return lanes;
  }

  LaneTags sources(const Repeat& repeat) const {
    if (op_.code == Gather) return gather(repeat);
    LaneTags lanes = read(repeat, 1, op_.src0, op_.src_type);
    const auto merge = [&](const LaneTags& other) {
      for (std::size_t lane = 0; lane < lanes.size(); ++lane) lanes[lane] = std::max(lanes[lane], other[lane]);
    };
    if (isa::reads_src1(op_.code) && op_.code != Select) merge(read(repeat, 2, op_.src1, op_.src_type));
    if (isa::reads_dst(op_.code)) merge(read(repeat, 0, op_.dst, op_.dst_type));
    return lanes;
  }

  void write(const Repeat& repeat, const LaneTags& lanes) const {
    effects::RepeatBytes bytes{};
    const std::int64_t bits = bits_of(op_.dst_type);
    if (bits == 4) {
      for (std::int64_t lane = 0; lane < repeat.span(); lane += 2)
        bytes[lane / 2] = std::min(lanes[lane], lanes[lane + 1]);
    } else {
      const auto spread = bits == 8    ? spread_lanes<std::uint8_t>
                          : bits == 16 ? spread_lanes<std::uint16_t>
                          : bits == 32 ? spread_lanes<std::uint32_t>
                                       : spread_lanes<std::uint64_t>;
      spread(lanes.data(), bytes.data(), repeat.span());
    }
    repeat.write(op_.dst, op_.dst_type, bytes.data());
  }

  // Eight lanes share a tag. It is defined if any of them is, lest a padding lane condemn its neighbours.
  void write_bits(const Repeat& repeat, const LaneTags& lanes) {
    Tag* bits = op_.code == CompareToMask ? memory_.comparison_mask.data()
                                          : tags_ + op_.dst.offset + repeat.index() * isa::lanes_per_repeat(op_) / 8;
    if (isa::writes_whole_repeats(op_)) std::fill_n(bits, isa::lanes_per_repeat(op_) / 8, defined);
    for (std::int64_t first = 0; first < repeat.span(); first += 8) {
      Tag lowest = unwritten;
      Tag highest = defined;
      for (std::int64_t lane = first; lane < first + 8; ++lane) {
        if (!repeat.is_active(lane)) continue;
        lowest = std::min(lowest, lanes[lane]);
        highest = std::max(highest, lanes[lane]);
      }
      has_guessed_ = has_guessed_ || (lowest == defined && highest != defined);
      if (lowest != unwritten) bits[first / 8] = lowest;
    }
  }

  void move_mask() const {
    for (Bytes i = 0; i < isa::comparison_mask_bytes; ++i) {
      if (op_.code == SetCmpMask) memory_.comparison_mask[i] = read_(1, tags_[op_.src0.offset + i]);
      if (op_.code == GetCmpMask) tags_[op_.dst.offset + i] = memory_.comparison_mask[i];
    }
  }

  void select(const Repeat& repeat, LaneTags& lanes) {
    const auto selection = static_cast<isa::Selection>(op_.mode);
    LaneTags others = op_.code == Select ? read(repeat, 2, op_.src1, op_.src_type) : LaneTags{};
    if (selection == isa::Selection::ScalarInMask) others.fill(memory_.comparison_mask[0]);
    if (!isa::selects_from_ub(op_)) {  // the bits' values are not at hand, so either side may be the one chosen
      for (std::int64_t lane = 0; lane < repeat.span(); ++lane) {
        const Tag chooser = memory_.comparison_mask[selection == isa::Selection::InMask ? lane / 8 : 0];
        has_guessed_ =
            has_guessed_ || (repeat.is_active(lane) && (lanes[lane] == defined) != (others[lane] == defined));
        lanes[lane] = std::max(chooser, std::min(lanes[lane], others[lane]));
      }
      return;
    }
    const Bytes bits = op_.bits + (op_.mode == 1 ? 0 : repeat.index() * isa::lanes_per_repeat(op_) / 8);
    for (std::int64_t lane = 0; lane < repeat.span(); ++lane) {
      const Tag chosen = effects::load_bit(data_ + bits, lane) ? lanes[lane] : others[lane];
      lanes[lane] = std::max(chosen, read_(op_.code == Select ? 3 : 2, tags_[bits + lane / 8]));
    }
  }

  void reduce(const Repeat& repeat, LaneTags& lanes) {
    const effects::ResultLayout results = effects::result_layout(op_);
    const bool is_sum = op_.code == WholeSum || op_.code == BlockSum || op_.code == PairSum;
    Tag* to = tags_ + op_.dst.offset + repeat.index() * results.repeat_pitch;
    if (isa::writes_whole_repeats(op_))
      std::fill_n(to, isa::lanes_per_repeat(op_) / results.lanes * results.bytes, defined);
    for (std::int64_t first = 0; first < repeat.span(); first += results.lanes, to += results.bytes) {
      Tag highest = defined;
      Tag lowest = unwritten;
      for (std::int64_t lane = first; lane < std::min(first + results.lanes, repeat.span()); ++lane) {
        if (repeat.has_holes() && !repeat.is_active(lane)) continue;
        highest = std::max(highest, lanes[lane]);
        lowest = std::min(lowest, lanes[lane]);
      }
      if (lowest == unwritten) continue;
      std::fill_n(to, results.bytes, !is_sum && highest <= last_repeated_element ? lowest : highest);
      total_ = std::max(total_, highest);
    }
  }

  LaneTags gather(const Repeat& repeat) const {
    const Bytes element = bytes_of(op_.src_type);
    const Bytes capacity = memory_.capacity(Space::Ub);
    const Bytes offsets = op_.src1.offset + bytes_of(DType::Uint32, repeat.index() * isa::lanes_per_repeat(op_));
    LaneTags lanes{};
    for (std::int64_t lane = 0; lane < repeat.span(); ++lane) {
      const Bytes from = op_.src0.offset + Bytes{effects::load<std::uint32_t>(data_ + offsets, lane)};
      lanes[lane] = read_(2, tags_[offsets + lane * sizeof(std::uint32_t)]);
      if (from + element <= capacity) lanes[lane] = std::max(lanes[lane], read_(1, tags_[from]));
    }
    return lanes;
  }

  void pack() const {
    const Bytes element = bytes_of(op_.src_type);
    const std::int64_t room = (memory_.capacity(Space::Ub) - op_.dst.offset) / element;
    effects::for_each_kept_lane(op_, data_, [&](std::int64_t place, Bytes from) {
      if (place < room) std::fill_n(tags_ + op_.dst.offset + place * element, element, read_(1, tags_[from]));
    });
  }

  const isa::VectorOp& op_;
  const ReadTags& read_;
  const std::uint8_t* data_;
  CoreMemory& memory_;
  Tag* tags_;
  Tag total_ = defined;
  bool has_guessed_ = false;
};

}  // namespace

Certainty flow_tags(const isa::VectorOp& op, const ReadTags& read, std::span<const std::uint8_t> ub, CoreMemory& tags) {
  VectorFlow flow(op, read, ub.data(), tags);
  flow.run();
  return flow.certainty();
}

void flow_steered_tags(const isa::Operation& operation, const ReadTags& read, std::span<const std::uint8_t> ub,
                       CoreMemory& tags) {
  Tag* bytes = tags.at(Space::Ub, 0);
  for (const effects::Move& move : effects::moves_of(operation, ub)) {
    for (Bytes i = 0; i < move.bytes; ++i) bytes[move.to + i] = read(move.operand, bytes[move.from + i]);
  }
}

}  // namespace npusim::hazard
