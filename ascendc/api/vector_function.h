#pragma once

// Where a vector function begins and ends. Between the two, register calls are recorded, and then issued as one.

#include "ascendc/api/language.h"

// Register calls, and nothing else, reach the simulator through this namespace. The compiler's pass relies on that.
namespace npusim::api::reg {

void begin_function(Line line) noexcept;
void end_function() noexcept;

struct Scope {
  explicit Scope(NPUSIM_CALLER) { begin_function(line); }
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() { end_function(); }
};

}  // namespace npusim::api::reg

// The pass brackets such a function.
#define __simd_vf__ __attribute__((annotate("npusim.vector_function"), annotate("npusim.device")))
#define __simd_callee__ __attribute__((annotate("npusim.device")))
#define __no_simd_vf_fusion__
#define __VEC_SCOPE__ if (const ::npusim::api::reg::Scope npusim_scope; true)

template <auto function, class... Arguments>
void asc_vf_call(Arguments&&... arguments) {
  function(static_cast<Arguments&&>(arguments)...);
}

namespace AscendC {

inline constexpr uint32_t VECTOR_REG_WIDTH = 256;
inline constexpr uint32_t VECTOR_REG_WIDTH_2XVL = 2 * VECTOR_REG_WIDTH;
constexpr uint32_t GetVecLen() { return VECTOR_REG_WIDTH; }

using ::asc_vf_call;
template <auto function, class... Arguments>
void VF_CALL(Arguments&&... arguments) {
  function(static_cast<Arguments&&>(arguments)...);
}

}  // namespace AscendC
