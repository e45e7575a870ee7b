#include "sim/units/numbers/host.h"

namespace npusim::effects {
namespace {

bool host_has_avx2() {
#ifdef NPUSIM_AVX2
  __builtin_cpu_init();
  // No processor has these two without F16C.
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return false;
#endif
}

bool host_has_avx512() {
#ifdef NPUSIM_AVX512
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx512f");
#else
  return false;
#endif
}

}  // namespace

bool use_avx2 = host_has_avx2();
const bool has_avx512 = host_has_avx512();

}  // namespace npusim::effects
