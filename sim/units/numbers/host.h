#pragma once

// Which of the host's instructions the effects may use. Results do not depend on it.

#if defined(__x86_64__)
#define NPUSIM_AVX2 [[gnu::target("avx2,fma,f16c")]]
#define NPUSIM_AVX512 [[gnu::target("avx512f"), clang::min_vector_width(512)]]
#endif

namespace npusim::effects {

// True if the host has AVX2, FMA and F16C. Tests clear it to compare the two paths.
extern bool use_avx2;
// Counts only while use_avx2 is true.
extern const bool has_avx512;

}  // namespace npusim::effects
