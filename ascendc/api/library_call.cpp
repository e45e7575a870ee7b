#include "ascendc/api/library_call.h"

#include <algorithm>
#include <span>

#include "ascendc/api/core_state.h"

namespace npusim::api::library {

Tensor::Tensor(const Operand& operand)
    : bytes(Region{
          operand.address, 0,
          operand.address.space == Space::Ub && operand.address.tensor != unbound ? TPosition::VECCALC : TPosition::MAX,
          no_buffer, operand.home}),
      type(operand.type),
      is_given(true) {}

Call::Call(const char* name) : name_(name), is_sound_(!state().skips(CoreKind::Vector)), uses_() {
  if (!is_sound_) return;
  state_limit(
      "the library's calls are made of npusim's own instructions, so their time and last digits are not a chip's",
      Line::here());
}

Call& Call::within(const char* what, int64_t value, int64_t low, int64_t high) {
  if (!is_sound_ || (value >= low && value <= high)) return *this;
  const std::string allowed = low == high                        ? fmt::format("{}", low)
                              : high == INT32_MAX && value < low ? fmt::format("at least {}", low)
                                                                 : fmt::format("{} to {}", low, high);
  state().report(FaultKind::Range, Line::here(), "{}: {} is {}, but must be {}", name_, what, value, allowed);
  is_sound_ = false;
  return *this;
}

Call& Call::multiple(const char* what, int64_t value, int64_t step) {
  if (!is_sound_ || (step > 0 && value % step == 0)) return *this;
  state().report(FaultKind::Alignment, Line::here(), "{}: {} is {}, which is not a multiple of {}", name_, what, value,
                 step);
  is_sound_ = false;
  return *this;
}

Call& Call::require(bool condition, const char* rule) {
  if (!is_sound_ || condition) return *this;
  state().report(FaultKind::Range, Line::here(), "{}: {}", name_, rule);
  is_sound_ = false;
  return *this;
}

Call& Call::prefer(bool condition, const char* rule) {
  if (is_sound_ && !condition) state().warn(FaultKind::Range, Line::here(), "{}: {}", name_, rule);
  return *this;
}

const Call::Use* Call::note(const char* role, const Tensor& tensor, int64_t elements, bool is_written) {
  if (!is_sound_ || !tensor.is_given || elements <= 0) return nullptr;
  const Operand operand = tensor.bytes.operand();
  is_sound_ = state().lies_in(operand, Space::Ub, role, Line::here());
  if (!is_sound_) return nullptr;
  const Bytes begin = operand.address.offset;
  const Bytes capacity = state().addressable(Space::Ub);
  if (elements > 2 * capacity || begin + bytes_of(tensor.type, elements) > capacity) {
    state().report(FaultKind::Bounds, Line::here(), "{}: {} has {} {} elements from byte {} of UB, which has {} B",
                   name_, role, elements, name_of(tensor.type), begin, capacity);
    is_sound_ = false;
    return nullptr;
  }
  uses_[use_count_] = {role, begin, begin + bytes_of(tensor.type, elements), is_written};
  return &uses_[use_count_++];
}

Call& Call::reads(const char* role, const Tensor& tensor, int64_t elements) {
  note(role, tensor, elements, false);
  return *this;
}

Call& Call::writes(const char* role, const Tensor& tensor, int64_t elements, InPlace rule, const Tensor* partner) {
  const Use* own = note(role, tensor, elements, true);
  if (own == nullptr) return *this;
  for (const Use& other : std::span(uses_, use_count_ - 1)) {
    if (other.begin >= own->end || own->begin >= other.end) continue;
    const bool is_partner = partner == nullptr || partner->bytes.operand().address.offset == other.begin;
    const bool is_in_place = other.begin == own->begin && !other.is_written && is_partner;
    if (is_in_place && rule == InPlace::Allowed) continue;
    if (is_in_place && rule == InPlace::Works) {
      state().warn(FaultKind::Overlap, Line::here(),
                   "{}: {} is also {}, which the reference forbids, though it is known to work", name_, role,
                   other.role);
      continue;
    }
    state().report(FaultKind::Overlap, Line::here(),
                   "{}: {} (bytes {} to {} of UB) overlaps {} (bytes {} to {}); give it memory of its own", name_, role,
                   own->begin, own->end - 1, other.role, other.begin, other.end - 1);
  }
  return *this;
}

Call& Call::aligned(const char* role, const Tensor& tensor) {
  const Bytes offset = tensor.is_given ? tensor.bytes.operand().address.offset : 0;
  if (!is_sound_ || offset % block_bytes == 0) return *this;
  state().report(FaultKind::Alignment, Line::here(), "{}: {} starts at byte {} of UB, which is not a multiple of 32 B",
                 name_, role, offset);
  is_sound_ = false;
  return *this;
}

AscendC::LocalTensor<uint8_t> Call::scratch(const Tensor& tmp, Bytes least, Bytes most) {
  if (!is_sound_ || least == 0) return {};
  CoreState& core = state();
  const Line line = Line::here();
  if (core.core.is_checked)
    state_limit("a library call's scratch is judged by npusim's need, which for many calls is not the vendor's", line);
  AscendC::LocalTensor<uint8_t> space = tmp.bytes;
  if (!tmp.is_given) AscendC::PopStackBuffer<uint8_t, TPosition::LCM>(space);
  const Region region = space.region();
  if (region.bytes < least) {
    const Bytes had = std::max<Bytes>(region.bytes, 0);
    core.report(FaultKind::Overflow, line, "{} needs {} B of working space, but {}", name_, least,
                tmp.is_given ? fmt::format("its tmp tensor has {} B; the host's Get...TmpSize gives the size", had)
                             : fmt::format("the buffers leave {} B of UB; shrink them, or give it a tmp tensor", had));
    is_sound_ = false;
    return {};
  }
  is_sound_ = core.lies_in(space.operand(), Space::Ub, "tmp tensor", line);
  const Bytes begin = region.address.offset;
  Bytes bytes = std::min(region.bytes, std::max(least, most));
  for (const Use& use : std::span(uses_, is_sound_ ? use_count_ : 0)) {
    if (use.begin >= begin + bytes || begin >= use.end) continue;
    // Kernels pass the whole rest of a buffer, and count on how little of it the call takes.
    if (use.begin >= begin + least) {
      core.warn(FaultKind::Overlap, line,
                "{}: its working space reaches {} after {} B, and the call may use up to {} B", name_, use.role,
                use.begin - begin, most);
      bytes = use.begin - begin;
      continue;
    }
    core.report(FaultKind::Overlap, line, "{}: {} (bytes {} to {} of UB) overlaps its working space, which {} byte {}",
                name_, use.role, use.begin, use.end - 1,
                tmp.is_given ? "starts at" : "without a tmp tensor follows the buffers, from", begin);
  }
  space.SetSize(bytes);
  return space;
}

}  // namespace npusim::api::library
