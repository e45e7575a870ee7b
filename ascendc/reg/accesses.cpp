// Calls that reach UB. One whose address is wrong is reported and left out.

#include "ascendc/reg/writer.h"

namespace npusim::api::reg {
namespace {

using isa::Spread;
using isa::unsigned_type;

class Access : public Writer {
 public:
  Access(const void* pointer, Bytes bytes, Bytes alignment, const void* through, Line line)
      : Writer(line), address_(ub_offset(pointer, bytes, line)), through_(reinterpret_cast<std::uintptr_t>(through)) {
    if (!address_ || (*address_ & (alignment - 1)) == 0) return;
    report(FaultKind::Alignment,
           "a register is loaded or stored at UB offset {}, which must be a multiple of {} B; LoadUnAlign and "
           "StoreUnAlign take any element's address",
           *address_, alignment);
    address_.reset();
  }

  bool is_legal() const { return address_.has_value(); }
  Bytes address() const { return address_.value_or(0); }

  isa::RegisterOp& reach(Code code, Layout layout, const Sources& sources, int results, Bytes offset = 0) {
    isa::RegisterOp& op = add(code, unsigned_type(layout.lane_bytes), sources, results);
    op.source_type = unsigned_type(layout.element_bytes);
    op.mode = static_cast<uint8_t>(layout.spread);
    op.address = static_cast<std::int32_t>(address() + offset);
    op.bytes = layout.bytes;
    op.scalar = through_;
    return op;
  }

  Value bits_of_mask(RegisterTag mask, uint8_t width) {
    return rename(Code::MaskToBits, unsigned_type(width), {use(mask)}).results[0];
  }

  void append(Code code, Value lanes, Bytes bytes, isa::Appending appending, RegisterTag& tail, Bytes offset = 0) {
    const Value held = core().function.value_of(tail);
    isa::RegisterOp& op = reach(code, {.bytes = static_cast<uint16_t>(bytes)}, {lanes, held}, 1, offset);
    op.mode = static_cast<uint8_t>(appending);
    tail = tag_of(op.results[0]);
  }

 private:
  std::optional<std::int32_t> address_;
  const std::uintptr_t through_;
};

Bytes alignment_of(Layout layout) {
  return layout.is_aligned ? std::min<Bytes>(layout.bytes, block_bytes) : std::min<Bytes>(layout.element_bytes, 4);
}

Tags tags_at(Place place) { return {*place.first, place.second != nullptr ? *place.second : absent}; }

}  // namespace

void load(Place to, const void* from, Layout layout, RegisterTag head, Line line) {
  Access access(from, layout.bytes, alignment_of(layout), to.first, line);
  if (!access.is_legal()) return;
  isa::RegisterOp& op = access.reach(Code::Load, layout, {access.use(head)}, to.second != nullptr ? 2 : 1);
  if (layout.bytes > repeat_bytes) op.timing = RegisterClass::WideLoad;
  *to.first = access.tag_of(op.results[0]);
  if (to.second != nullptr) *to.second = access.tag_of(op.results[1]);
}

RegisterTag load_head(const void* from, Line line) {
  Access access(from, 1, 1, nullptr, line);
  return access.is_legal() ? access.tag_of(access.reach(Code::LoadHead, {.bytes = 1}, {}, 1).results[0]) : 0;
}

void check_head(const void* from, const void* next, Line line) {
  Access access(from, 1, 1, nullptr, line);
  if (!access.is_legal()) return;
  const Bytes held = access.address() + (static_cast<const char*>(next) - static_cast<const char*>(from));
  if (access.address() % block_bytes == 0 || access.address() / block_bytes == held / block_bytes) return;
  access.core().warn(
      FaultKind::State, line,
      "LoadUnAlign starts at UB offset {}, but its stream stands at {}, and on a chip the bytes up to the next "
      "block come from there; call LoadUnAlignPre first",
      access.address(), held);
}

void load_mask(RegisterTag& to, const void* from, uint8_t width, uint8_t step, Line line) {
  load({&to}, from, {.bytes = static_cast<uint16_t>(block_bytes * step / width)}, absent, line);
  Writer writer(line);
  isa::RegisterOp& op = writer.rename(Code::BitsToMask, unsigned_type(width), {writer.use(to)});
  op.mode = step;
  to = writer.tag_of(op.results[0]);
}

void store(const void* to, Place from, Layout layout, RegisterTag mask, Line line) {
  Access access(to, layout.bytes, alignment_of(layout), from.first, line);
  if (!access.is_legal()) return;
  const Tags tags = tags_at(from);
  if (from.second == nullptr || mask == absent) {
    isa::RegisterOp& op =
        access.reach(Code::Store, layout, {access.use(tags.first), access.use(tags.second), 0, access.use(mask)}, 0);
    if (layout.bytes > repeat_bytes) op.timing = RegisterClass::IrregularStore;  // it holds the port for two cycles
    return;
  }
  const DType word = unsigned_type(layout.lane_bytes);
  const Results lanes =
      access.add(Code::Interleave, word, {access.use(tags.first), access.use(tags.second)}, 2).results;
  const Results masks = access.halves({mask}, word);
  for (const int half : {0, 1})
    access.reach(Code::Store, {layout.lane_bytes}, {lanes[half], 0, 0, masks[half]}, 0, half * repeat_bytes);
}

void store_mask(const void* to, RegisterTag& from, uint8_t width, Line line) {
  const auto bytes = static_cast<uint16_t>(block_bytes / width);
  Access access(to, bytes, bytes, &from, line);
  if (access.is_legal()) access.reach(Code::Store, {.bytes = bytes}, {access.bits_of_mask(from, width)}, 0);
}

void store_mask_unaligned(const void* to, RegisterTag& from, uint8_t width, RegisterTag& tail, Line line) {
  const Bytes bytes = block_bytes / width;
  Access access(to, bytes, bytes, &from, line);
  if (access.is_legal()) access.append(Code::StoreUnaligned, access.bits_of_mask(from, width), bytes, {}, tail);
}

void store_unaligned(const void* to, Place from, uint8_t width, int64_t count, isa::Appending appending,
                     RegisterTag& tail, Line line) {
  const Bytes bytes = count * width;
  const Bytes most = (from.second != nullptr ? 2 : 1) * repeat_bytes;
  if (bytes > most) {
    return Writer(line).report(FaultKind::Range, "StoreUnAlign is to store {} elements, but the register has {}", count,
                               most / width);
  }
  Access access(to, bytes, 1, from.first, line);
  if (!access.is_legal()) return;
  if (from.second == nullptr)
    return access.append(Code::StoreUnaligned, access.use(*from.first), bytes, appending, tail);
  const Sources words = {access.use(*from.first), access.use(*from.second)};
  const Results lanes = access.add(Code::Interleave, unsigned_type(width / 2), words, 2).results;
  const Bytes first = std::min(bytes, repeat_bytes);
  access.append(Code::StoreUnaligned, lanes[0], first, appending, tail);
  access.append(Code::StoreUnaligned, lanes[1], bytes - first, appending, tail, first);
}

void store_tail(const void* end, isa::Appending appending, RegisterTag& tail, Line line) {
  Access access(end, 0, 1, nullptr, line);
  // Its footprint is the stream's last byte, and not the one after that, which may be another's.
  const Bytes last = appending == isa::Appending::No && access.address() > 0 ? 1 : 0;
  if (access.is_legal()) access.append(Code::StoreTail, 0, last, appending, tail, -last);
}

void move_blocks(Code code, RegisterTag& lanes, const void* first, uint8_t width, uint32_t stride, RegisterTag mask,
                 Line line) {
  Access access(first, block_bytes, block_bytes, &lanes, line);
  if (!access.is_legal() || !access.core().fits("dataBlockStride", stride, UINT16_MAX, line)) return;
  // Blocks beyond UB are at fault only if the mask has them.
  const Bytes end = access.core().addressable(Space::Ub);
  const Bytes room = std::max<Bytes>(end - access.address() - block_bytes, 0);
  const Bytes blocks = stride == 0 ? blocks_per_repeat : std::min(room / (stride * block_bytes) + 1, blocks_per_repeat);
  const bool loads = code == Code::LoadBlocks;
  isa::RegisterOp& op = access.reach(code, {width, width, static_cast<uint16_t>(blocks * block_bytes)},
                                     {loads ? 0 : access.use(lanes), 0, 0, access.use(mask)}, loads ? 1 : 0);
  op.block_stride = static_cast<uint16_t>(stride);
  if (loads) lanes = access.tag_of(op.results[0]);
}

void move_indexed(Code code, Place lanes, const void* base, Layout layout, Tags indices, uint8_t index_bytes,
                  RegisterTag mask, Line line) {
  Access access(base, 1, code == Code::GatherBlocks ? block_bytes : layout.element_bytes, lanes.first, line);
  if (!access.is_legal()) return;
  const bool loads = code != Code::Scatter;
  const bool is_pair = lanes.second != nullptr;
  const DType word = unsigned_type(layout.lane_bytes / 2);
  const auto split = [&](Tags tags, bool is_split) {
    return is_split ? access.halves(tags, word) : Results{access.use(tags.first)};
  };
  const Results data = loads ? Results{} : split(tags_at(lanes), is_pair);
  const Results places = split(indices, is_pair || indices.second != absent || index_bytes < layout.lane_bytes);
  const Results masks = split({mask}, is_pair);
  layout.bytes = 0;
  Results results{};
  for (int half = 0; half < (is_pair ? 2 : 1); ++half)
    results[half] = access.reach(code, layout, {data[half], places[half], 0, masks[half]}, loads ? 1 : 0).results[0];
  if (!loads) return;
  const Tags tags = is_pair ? access.words(results, word) : Tags{access.tag_of(results[0])};
  *lanes.first = tags.first;
  if (is_pair) *lanes.second = tags.second;
}

}  // namespace npusim::api::reg
