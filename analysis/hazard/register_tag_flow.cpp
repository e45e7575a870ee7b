#include "analysis/hazard/register_tag_flow.h"

#include <algorithm>

namespace npusim::hazard {
namespace {

using enum isa::RegisterCode;
using effects::Operands;
using effects::Register;
using isa::RegisterOp;

bool is_clean(const Tag* tags) { return highest_tag(tags, repeat_bytes) == defined; }

void raise(Tag* tags, Bytes count, Tag least) {
  for (Bytes i = 0; i < count; ++i) tags[i] = std::max(tags[i], least);
}

// Each lane that is on takes the tags of the source's.
void mix_lanes(Tag* result, const Tag* source, const Operands& values, Bytes width) {
  if (is_clean(source)) return;
  for (Bytes byte = 0; byte < repeat_bytes; byte += width) {
    if (values.is_on(byte)) raise(result + byte, width, highest_tag(source + byte, width));
  }
}

// Bytes keep to themselves, and a known 0 decides an And.
void flow_bits(const RegisterOp& op, const Operands& values, const Operands& tags) {
  for (Bytes i = 0; i < repeat_bytes; ++i) {
    const bool is_decided =
        op.code == And && ((values.a[i] == 0 && tags.a[i] == defined) || (values.b[i] == 0 && tags.b[i] == defined));
    tags.result[i] = is_decided ? defined : std::max(tags.a[i], tags.b[i]);
  }
  effects::clear_masked(tags.result, values.mask, bytes_of(op.type));
}

void flow_cast(const RegisterOp& op, const Operands& values, const Operands& tags, const Tag* mask) {
  const effects::CastGroups groups(op);
  for (Bytes byte = 0; byte < repeat_bytes; byte += groups.bytes) {
    const Bytes from = byte + groups.source_offset;
    const Tag source = values.is_on(from) ? highest_tag(tags.a + from, groups.source_bytes) : defined;
    raise(tags.result + byte + groups.result_offset, groups.result_bytes, std::max(source, mask[from]));
  }
}

void flow_reduction(const RegisterOp& op, const Operands& values, const Operands& tags, const Tag* mask) {
  const Bytes width = bytes_of(op.source_type);
  const bool has_groups = op.code <= Smallest;
  const Bytes group = has_groups ? static_cast<Bytes>(op.scalar) : repeat_bytes;
  if (op.code == Histogram) std::copy_n(tags.b, repeat_bytes, tags.result);
  for (Bytes first = 0; first < repeat_bytes; first += group) {
    Tag highest = defined;
    bool has_defined = false;
    for (Bytes byte = first; byte < first + group; byte += width) {
      const Tag lane = highest_tag(tags.a + byte, width);
      highest = std::max({highest, mask[byte], values.is_on(byte) ? lane : defined});
      has_defined = has_defined || (values.is_on(byte) && lane == defined);
    }
    const bool is_extreme = op.code == Largest || op.code == Smallest;
    if (is_extreme && has_defined && highest <= last_repeated_element) continue;
    const Bytes lane = bytes_of(op.type);
    const Bytes bytes = !has_groups ? repeat_bytes : is_extreme && group == repeat_bytes ? 2 * lane : lane;
    raise(tags.result + first / group * lane, bytes, highest);
  }
}

// An instruction that only moves bytes moves their tags when it is run on them.
void flow_moves(RegisterOp op, const Operands& values, const Operands& tags, effects::FunctionState& state) {
  const Bytes width = bytes_of(op.type);
  const bool is_indexed = op.code == Permute || op.code == Gather || op.code == GatherBlocks || op.code == Scatter;
  Operands moved = {tags.result, tags.second_result, tags.a, is_indexed ? values.b : tags.b, tags.c, values.mask};
  Register scattered;
  if (op.code == Scatter) {
    std::copy_n(tags.a, repeat_bytes, scattered.data());
    moved.a = scattered.data();
    mix_lanes(scattered.data(), tags.b, values, width);
  }
  op.source_type = isa::unsigned_type(bytes_of(op.source_type));
  effects::execute(op, moved, state);
  if (op.code == Permute || op.code == Gather) mix_lanes(tags.result, tags.b, values, width);
  for (Bytes block = 0; op.code == GatherBlocks && block < blocks_per_repeat; ++block) {
    if (values.is_on(4 * block))
      raise(tags.result + block * block_bytes, block_bytes, highest_tag(tags.b + 4 * block, 4));
  }
  // The chip takes the rest of the first block from the stream's register.
  if (op.code == Load) raise(tags.result, -op.address & (block_bytes - 1), tags.a[0]);
}

// Where the mask itself is undefined, so is whether a lane is stored.
void flow_store_mask(const RegisterOp& op, const Operands& values, const Tag* mask, effects::FunctionState& state) {
  Register doubts{};
  Register doubted{};
  for (Bytes byte = 0; byte < repeat_bytes; byte += bytes_of(op.type)) {
    raise(&doubts[byte], bytes_of(op.type), mask[byte]);
    doubted[byte] = mask[byte] != defined ? effects::mask_on : 0;
  }
  effects::execute(op, {nullptr, nullptr, doubts.data(), values.b, values.c, doubted.data()}, state);
}

}  // namespace

void flow_tags(const RegisterOp& op, const Operands& values, const Operands& tags, effects::FunctionState& state) {
  static constexpr Register clean{};
  const Tag* mask = op.sources[isa::mask_source] != 0 ? tags.mask : clean.data();
  const Bytes width = bytes_of(op.type);
  std::fill_n(tags.result, repeat_bytes, defined);
  std::fill_n(tags.second_result, repeat_bytes, defined);
  const bool changes_state = op.code >= Load || op.code == Squeeze;
  if (!changes_state && is_clean(tags.a) && is_clean(tags.b) && is_clean(tags.c) && is_clean(mask)) return;

  if (op.code == Cast) return flow_cast(op, values, tags, mask);
  if (op.code >= Sum && op.code < Select) return flow_reduction(op, values, tags, mask);
  if (op.code < And) {
    for (const Tag* source : {tags.a, tags.b, tags.c}) mix_lanes(tags.result, source, values, width);
  } else if (op.code < Cast) {
    flow_bits(op, values, tags);
  } else if (op.code == BitsToMask) {
    for (Bytes i = 0; i < repeat_bytes; ++i) tags.result[i] = tags.a[op.scalar + i / width * op.mode / 8];
  } else if (op.code == MaskToBits) {
    for (Bytes i = 0; i < repeat_bytes; i += width) raise(tags.result + i / width / 8, 1, tags.a[i]);
  } else if (op.code >= Select) {
    flow_moves(op, values, tags, state);
  }

  if (!is_clean(mask)) {
    if (is_store(op.timing)) return flow_store_mask(op, values, mask, state);
    for (Bytes byte = 0; byte < repeat_bytes; byte += width) {
      if (op.code == Squeeze) raise(tags.result, repeat_bytes, mask[byte]);
      raise(tags.result + byte, width, mask[byte]);
    }
  }
  if (op.code < And) std::copy_n(tags.result, repeat_bytes, tags.second_result);
}

}  // namespace npusim::hazard
