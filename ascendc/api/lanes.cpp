#include "ascendc/api/lanes.h"

#include <vector>

#include "ascendc/api/core_state.h"
#include "ascendc/api/vector_function.h"
#include "ascendc/reg/recorders.h"
#include "sim/isa/register_table.h"

namespace npusim::api::lanes {
namespace {

using isa::unsigned_type;

// What the function that is being recorded has made and left open. No other core runs meanwhile.
struct Notes {
  struct Made {
    Code code;
    DType type;
    uint64_t scalar;
    RegisterTag tag;
  };

  std::vector<Made> made;
  RegisterTag tail = 0;  // of the unaligned stores that reach `tail_end`
  Bytes tail_end = 0;
};
Notes notes;

Line own_line() { return state().function.source; }
// NOLINTNEXTLINE(performance-no-int-to-ptr): on the chip a pointer into UB is an offset
const void* pointer_to(Bytes offset) { return reinterpret_cast<const void*>(offset); }
RegisterTag given(RegisterTag tag) { return tag == 0 ? reg::absent : tag; }
DType computed_as(DType type) { return type == DType::Bool ? DType::Uint8 : type; }

reg::Tags emit(reg::Call call, RegisterTag a, RegisterTag b = 0, RegisterTag c = 0, Predicate mask = {},
               uint64_t scalar = 0) {
  return reg::compute(call, {given(a)}, {given(b)}, {given(c)}, given(mask.tag), scalar, own_line());
}

RegisterTag make_once(Code code, DType type, uint64_t scalar) {
  for (const Notes::Made& made : notes.made) {
    if (made.code == code && made.type == type && made.scalar == scalar) return made.tag;
  }
  const RegisterTag tag =
      code == Code::BitsToMask
          ? reg::mask_of_vector_unit(bytes_of(type), own_line())
          : emit({.code = code, .type = type, .mode = code == Code::MakeMask}, 0, 0, 0, {}, scalar).first;
  notes.made.push_back({code, type, scalar, tag});
  return tag;
}

// For the instructions that need a mask even if it is full.
RegisterTag mask_or_all(Predicate mask) {
  return mask.tag != 0 ? mask.tag : make_once(Code::MakeMask, DType::Uint8, repeat_bytes);
}

Register with_term(reg::Call call, Register a, Term b, Register c = {}) {
  const Code code = call.code;
  const bool takes_scalar = code == Code::Add || code == Code::Mul || code == Code::Max || code == Code::Min ||
                            (code >= Code::ShiftLeft && code <= Code::Compare);
  if (b.is_number && !takes_scalar) b = constant(a.type, b.number);
  if (b.is_number) call.variant |= isa::register_flags::has_scalar;
  const uint64_t scalar = b.is_number ? bits_of_number(a.type, b.number) : 0;
  return {emit(call, a.tag, b.value.tag, c.tag, {}, scalar).first, a.type, std::max(a.width, b.value.width)};
}

DType next_on_the_way(DType from, DType to) {
  if (isa::register_casts_from(from).contains(to)) return to;
  if (isa::register_casts_from(from).contains(DType::Bf16) && is_narrow_float(from)) return DType::Bf16;
  if (bits_of(from) <= 16 && !is_floating(from) && !is_narrow_float(from)) return DType::Fp16;
  if (from != DType::Fp32) return DType::Fp32;
  return is_narrow_float(to) ? DType::Bf16 : DType::Int16;
}

// Two 4-bit elements share the first byte of 4, and stand for two 16-bit lanes.
Register cast_once(Register a, DType to, Rounding rounding) {
  if (bits_of(to) == 4) a = respace(a, 2);
  if (bits_of(a.type) > 4) a = respace(a, std::max(a.width, bytes_of(to)));
  if (to == DType::Fp8E4m3 || to == DType::Fp8E5m2 || (to != DType::HiFloat8 && rounding >= Rounding::Odd))
    rounding = Rounding::NearestEven;
  if (to == DType::HiFloat8 && rounding != Rounding::Hybrid) rounding = Rounding::NearestAway;
  const uint8_t saturation = is_floating(to) ? 0 : isa::register_flags::saturates;
  const RegisterTag tag = emit({Code::Cast, to, a.type, static_cast<uint8_t>(rounding), saturation}, a.tag).first;
  return {tag, to, bits_of(to) == 4 ? 4 : (bits_of(a.type) == 4 ? 2 : a.width)};
}

// Whether a load or store can change the spacing on the way.
bool spaces_itself(Bytes element, Bytes width) { return width <= 2 * element || width == 4; }

reg::Layout layout_of(Bytes width, Bytes element, Bytes bytes) {
  return {static_cast<uint8_t>(width), static_cast<uint8_t>(element), static_cast<uint16_t>(bytes)};
}

void close_tail() {
  if (notes.tail != 0) reg::store_tail(pointer_to(notes.tail_end), isa::Appending::No, notes.tail, own_line());
  notes.tail = 0;
}

}  // namespace

Function::Function(Line line) {
  reg::begin_function(line);
  notes.made.clear();
  notes.tail = 0;
}

Function::~Function() {
  close_tail();
  reg::end_function();
}

uint64_t bits_of_number(DType type, double number) {
  if (type == DType::Fp32) return to_bits(static_cast<float>(number));
  if (type == DType::Fp16) return to_bits(static_cast<half>(number));
  if (type == DType::Bf16) return to_bits(bfloat16_t(number));
  return static_cast<uint64_t>(static_cast<int64_t>(number)) & ~uint64_t{0} >> (64 - bits_of(type));
}

Register filled(DType type, uint64_t bits) {
  return {make_once(Code::Duplicate, computed_as(type), bits), computed_as(type), bytes_of(type)};
}

Register constant(DType type, double number) { return filled(type, bits_of_number(type, number)); }

Register lane_numbers(DType type) {
  const Bytes width = bytes_of(type);
  const DType counted =
      is_floating(type) ? type : (width == 2 ? DType::Int16 : (width == 4 ? DType::Int32 : DType::Int64));
  return {make_once(Code::Arange, counted, 0), type, width};
}

Predicate first_lanes(Bytes width, int64_t count) {
  return {count * width >= repeat_bytes ? 0 : make_once(Code::MakeMask, unsigned_type(width), count), width};
}

Predicate chosen_lanes(Bytes width) { return {make_once(Code::BitsToMask, unsigned_type(width), 0), width}; }

Register apply(Code code, Register a, Term b, Register c) { return with_term({code, a.type}, a, b, c); }

std::pair<Register, Register> multiply_wide(Register a, Register b) { return shuffle(Code::MulWide, a, b); }

Register round_to_whole(Register a, Rounding rounding) {
  return with_term({.code = Code::Truncate, .type = a.type, .mode = static_cast<uint8_t>(rounding)}, a, {});
}

Register convert(Register a, DType to, Rounding rounding) {
  while (a.type != computed_as(to)) a = cast_once(a, next_on_the_way(a.type, computed_as(to)), rounding);
  return a;
}

Predicate compare(Register a, Comparison comparison, Term b) {
  const Register result =
      with_term({.code = Code::Compare, .type = a.type, .mode = static_cast<uint8_t>(comparison)}, a, b);
  return {result.tag, result.width};
}

Predicate combine(Code logic, Predicate a, Predicate b) {
  if (logic == Code::And && b.tag == 0) return a;
  return {emit({.code = logic, .type = DType::Uint8, .on_masks = true}, a.tag, b.tag).first, a.width};
}

Register select(Predicate where, Register a, Register otherwise) {
  if (where.tag == 0) return a;
  return {emit({Code::Select, a.type}, a.tag, otherwise.tag, 0, where).first, a.type, std::max(where.width, a.width)};
}

Register reduce(Code code, Register a, Predicate among, Bytes group) {
  return {emit({code, a.type}, a.tag, 0, 0, among, group).first, a.type, a.width};
}

Register spread_first(Register a) { return apply(Code::Broadcast, a); }
Register permute(Register a, Register indices) { return apply(Code::Permute, a, indices); }

std::pair<Register, Register> shuffle(Code code, Register a, Register b) {
  const reg::Tags tags = emit({code, a.type}, a.tag, b.tag);
  return {{tags.first, a.type, a.width}, {tags.second, a.type, a.width}};
}

Register respace(Register a, Bytes width) {
  while (a.width != width) {
    const bool widens = a.width < width;
    const Bytes next = widens ? 2 * a.width : a.width / 2;
    a = {emit({widens ? Code::Unpack : Code::Pack, unsigned_type(next), unsigned_type(a.width)}, a.tag).first, a.type,
         next};
  }
  return a;
}

Register load(Place from, Bytes width) {
  const Bytes element = bytes_of(from.type);
  if (bits_of(from.type) == 4) width = 4;
  const bool is_aligned = from.offset % block_bytes == 0;
  Register loaded{0, computed_as(from.type), is_aligned && spaces_itself(element, width) ? width : element};
  reg::Layout layout = layout_of(loaded.width, element, loaded.lanes() * element);
  layout.is_aligned = is_aligned;
  const RegisterTag head = is_aligned ? reg::absent : reg::load_head(pointer_to(from.offset), own_line());
  reg::load({&loaded.tag}, pointer_to(from.offset), layout, head, own_line());
  return respace(loaded, width);
}

Register load_one(Place from) {
  Register loaded{0, computed_as(from.type), bytes_of(from.type)};
  reg::Layout layout = layout_of(loaded.width, loaded.width, loaded.width);
  layout.spread = isa::Spread::Repeated;
  reg::load({&loaded.tag}, pointer_to(from.offset), layout, reg::absent, own_line());
  return loaded;
}

Register load_blocks(Place from, int64_t block_stride, Predicate mask) {
  Register loaded{0, from.type, bytes_of(from.type)};
  reg::move_blocks(Code::LoadBlocks, loaded.tag, pointer_to(from.offset), loaded.width, block_stride, mask_or_all(mask),
                   own_line());
  return loaded;
}

Register gather(Place from, Register indices, Predicate mask) {
  Register loaded{0, from.type, indices.width};
  reg::move_indexed(Code::Gather, {&loaded.tag}, pointer_to(from.offset),
                    layout_of(loaded.width, bytes_of(from.type), 0), {indices.tag}, indices.width, mask_or_all(mask),
                    own_line());
  return loaded;
}

Predicate load_bits(Bytes offset, Bytes width) {
  Predicate bits{0, width};
  reg::load_mask(bits.tag, pointer_to(offset), width, 1, own_line());
  return bits;
}

void store(Place to, Register a, int64_t count, Rounding rounding) {
  if (count <= 0) return;
  a = convert(a, to.type, rounding);
  const Bytes element = bytes_of(to.type);
  const Bytes bytes = bytes_of(to.type, count);
  const void* pointer = pointer_to(to.offset);
  if (bytes == element && element <= 4)
    return reg::store(pointer, {&a.tag}, layout_of(element, element, element), reg::absent, own_line());
  if (to.offset % block_bytes == 0) {
    if (!spaces_itself(element, a.width)) a = respace(a, element);
    const RegisterTag mask = mask_or_all(first_lanes(a.width, bytes / element));
    return reg::store(pointer, {&a.tag}, layout_of(a.width, element, bytes), mask, own_line());
  }
  a = respace(a, element);
  if (to.offset != notes.tail_end) close_tail();
  reg::store_unaligned(pointer, {&a.tag}, element, bytes / element, isa::Appending::No, notes.tail, own_line());
  notes.tail_end = to.offset + bytes;
}

void store_blocks(Place to, Register a, int64_t block_stride, Predicate mask) {
  a = respace(convert(a, to.type), bytes_of(to.type));
  if (mask.width > a.width) {
    const reg::Call pack{
        .code = Code::Pack, .type = unsigned_type(a.width), .source_type = unsigned_type(mask.width), .on_masks = true};
    mask.tag = emit(pack, mask_or_all(mask)).first;
  }
  reg::move_blocks(Code::StoreBlocks, a.tag, pointer_to(to.offset), a.width, block_stride, mask_or_all(mask),
                   own_line());
}

void store_bits(Bytes offset, Predicate bits) { reg::store_mask(pointer_to(offset), bits.tag, bits.width, own_line()); }

void scatter(Place to, Register a, Register indices, Predicate mask) {
  reg::move_indexed(Code::Scatter, {&a.tag}, pointer_to(to.offset), layout_of(a.width, bytes_of(to.type), 0),
                    {indices.tag}, a.width, mask_or_all(mask), own_line());
}

void await_stores() {
  close_tail();
  reg::barrier(isa::barrier_stores, isa::barrier_loads, own_line());
}

}  // namespace npusim::api::lanes
