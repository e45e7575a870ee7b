#pragma once

// The registers, as a kernel holds them: no data, only the number of the value that was last written. Those of data
// have one layout, since kernels cast references between them.

#include "ascendc/api/number_types.h"
#include "ascendc/reg/modes.h"
#include "ascendc/reg/recorders.h"

namespace AscendC::Reg {

namespace impl = ::npusim::api::reg;

struct RegTrait {
  int REG_NUM = 1;
};
inline constexpr RegTrait RegTraitNumOne{1};
inline constexpr RegTrait RegTraitNumTwo{2};

template <class T>
struct RawRegister {
  npusim::api::RegisterTag tag = 0;
};

template <class Element>
struct TypeGet {
  using T = RawRegister<Element>;
};

template <class T, const RegTrait& regTrait = RegTraitNumOne>
struct RegTensor {
  using ActualT = T;
  using RegType = RawRegister<T>;
  static constexpr RegTrait trait = regTrait;
  static constexpr int REG_NUM = regTrait.REG_NUM;

  operator RegType&() { return reg[0]; }

  RegType reg[REG_NUM];
};

struct MaskReg {
  npusim::api::RegisterTag tag = 0;
};

struct UnalignReg {
  npusim::api::RegisterTag tag = 0;
  const void* next = nullptr;  // of a stream of loads: where it stands
};
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

struct AddrReg {
  int32_t bytes = 0;
};

template <class T>
AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0, uint16_t index1 = 0, uint32_t stride1 = 0, uint16_t index2 = 0,
                      uint32_t stride2 = 0, uint16_t index3 = 0, uint32_t stride3 = 0) {
  return {
      static_cast<int32_t>((index0 * stride0 + index1 * stride1 + index2 * stride2 + index3 * stride3) * sizeof(T))};
}

}  // namespace AscendC::Reg

namespace npusim::api::reg {

// The calls share their names with those on tensors, and kernels open both namespaces.
template <class R>
concept Register = requires(R any) { any.reg[0].tag; };

template <class R>
concept Number = !Register<R>;

template <Register R>
using ElementOf = typename R::ActualT;

template <Register R>
inline constexpr bool is_pair = R::REG_NUM == 2;

template <Register R>
inline constexpr uint8_t width_of = sizeof(ElementOf<R>);

template <Register R>
inline constexpr DType type_of = dtype_of<ElementOf<R>>();

template <Register R>
Tags tags_of(const R& from) {
  return {from.reg[0].tag, is_pair<R> ? from.reg[R::REG_NUM - 1].tag : absent};
}
inline Tags tags_of(AscendC::Reg::MaskReg from) { return {from.tag}; }

template <Register R>
void assign(R& to, Tags tags) {
  to.reg[0].tag = tags.first;
  if constexpr (is_pair<R>) to.reg[1].tag = tags.second;
}
inline void assign(AscendC::Reg::MaskReg& to, Tags tags) { to.tag = tags.first; }

template <Register R>
Place place_of(const R& any) {
  R& own = const_cast<R&>(any);
  return {&own.reg[0].tag, is_pair<R> ? &own.reg[R::REG_NUM - 1].tag : nullptr};
}

// A scalar operand, as the register's lanes would hold it.
template <Register R, class Given>
uint64_t lane_bits(Given value) {
  using T = ElementOf<R>;
  if constexpr (std::is_aggregate_v<T> && std::is_arithmetic_v<Given>) {
    return static_cast<uint8_t>(value);
  } else {
    return to_bits(static_cast<T>(value));
  }
}

}  // namespace npusim::api::reg
