#pragma once

// Which of the host's instructions the effects may use. Results do not depend on it.

#if defined(__x86_64__)
#define NPUSIM_AVX2 [[gnu::target("avx2,fma,f16c")]]
#endif

namespace npusim::effects {

// True if the host has AVX2, FMA and F16C. Tests clear it to compare the two paths.
extern bool use_avx2;

}  // namespace npusim::effects
