#pragma once

// What each distribution of a load or store means.

#include "ascendc/reg/registers.h"

namespace npusim::api::reg {

template <class T>
T* advanced(T* pointer, int64_t bytes) {
  return reinterpret_cast<T*>(reinterpret_cast<std::uintptr_t>(pointer) + bytes);
}

template <Register R>
consteval Layout plain_layout(bool is_aligned = true) {
  if (!is_pair<R>) return {.lane_bytes = width_of<R>, .is_aligned = is_aligned};
  return {width_of<R> / 2, width_of<R> / 2, 2 * repeat_bytes, isa::Spread::Interleaved, is_aligned};
}

template <Register R, AscendC::Reg::LoadDist dist, int registers = 1>
consteval Layout layout_of() {
  using enum isa::Spread;
  static_assert((dist >= AscendC::Reg::LoadDist::DIST_DINTLV_B8) == (registers == 2),
                "the DIST_DINTLV modes, and only those, load two registers");
  static_assert(!is_pair<R> || dist == AscendC::Reg::LoadDist::DIST_NORM, "a pair is loaded only with DIST_NORM");
  constexpr Layout layouts[] = {plain_layout<R>(),
                                {1, 1, 1, Repeated},
                                {2, 2, 2, Repeated},
                                {4, 4, 4, Repeated},
                                {1, 1, 128, Repeated},
                                {2, 2, 128, Repeated},
                                {2, 2, 16, Repeated},
                                {4, 4, 32, Repeated},
                                {1, 1, 32, Block},
                                {2, 1, 128},
                                {4, 2, 128},
                                {8, 4, 128},
                                {4, 1, 64},
                                {1, 1, 512, Interleaved},
                                {2, 2, 512, Interleaved},
                                {1, 1, 512, Interleaved},
                                {2, 2, 512, Interleaved},
                                {4, 4, 512, Interleaved}};
  return layouts[index_of(dist)];
}

template <Register R, AscendC::Reg::StoreDist dist, int registers = 1>
consteval Layout layout_of() {
  using enum AscendC::Reg::StoreDist;
  static_assert((dist >= DIST_INTLV_B8) == (registers == 2),
                "the DIST_INTLV modes, and only those, store two registers");
  static_assert(!is_pair<R> || dist <= DIST_NORM_B32, "a pair is stored only with DIST_NORM");
  constexpr isa::Spread both = isa::Spread::Interleaved;
  constexpr Layout layouts[] = {
      plain_layout<R>(), {1},       {2},       {4},       {2, 1, 128},       {4, 2, 128},       {8, 4, 128},
      {4, 1, 64},        {1, 1, 1}, {2, 2, 2}, {4, 4, 4}, {1, 1, 512, both}, {2, 2, 512, both}, {4, 4, 512, both}};
  return layouts[dist <= DIST_NORM_B32 && (is_pair<R> || width_of<R> == 8) ? 0 : index_of(dist)];
}

// Single bytes lie in lanes of 16 bits.
template <Register R, class T, Register Indices>
consteval Layout indexed_layout() {
  constexpr uint8_t lane = width_of<R> == 1 ? 2 : width_of<R>;
  static_assert(width_of<Indices> == lane || (lane == 8 && width_of<Indices> == 4),
                "indices have 16 bits for elements of 8 or 16, 32 for those of 32, and 32 or 64 for those of 64");
  static_assert(sizeof(T) == lane || (sizeof(T) == 1 && lane == 2),
                "the register's lanes do not suit the pointer's type");
  return {lane, sizeof(T)};
}

// Storing the first element, or two registers, ignores the mask.
template <AscendC::Reg::StoreDist dist>
RegisterTag store_mask_of(AscendC::Reg::MaskReg mask) {
  return dist >= AscendC::Reg::StoreDist::DIST_FIRST_ELEMENT_B8 ? absent : mask.tag;
}

template <AscendC::Reg::PostLiteral post, class T>
T* then_advance(T*& pointer, int64_t bytes) {
  static_assert(post == AscendC::Reg::PostLiteral::POST_MODE_UPDATE, "this form takes only POST_MODE_UPDATE");
  T* before = pointer;
  pointer = advanced(pointer, bytes);
  return before;
}

// Without the update, the step is an offset.
template <AscendC::Reg::PostLiteral post, class T>
T* stepped(T*& pointer, int64_t bytes) {
  if constexpr (post == AscendC::Reg::PostLiteral::POST_MODE_NORMAL) {
    return advanced(pointer, bytes);
  } else {
    return then_advance<post>(pointer, bytes);
  }
}

}  // namespace npusim::api::reg
