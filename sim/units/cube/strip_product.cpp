#include "sim/units/cube/strip_product.h"

#include <cstring>

#include "sim/isa/places.h"
#include "sim/units/numbers/host.h"

#ifdef NPUSIM_AVX2
#include <immintrin.h>
#endif

namespace npusim::effects {
namespace {

constexpr std::int64_t width = fractal_rows;

// These keep `rows` rows of sums in registers, and return the first row that they left.
template <int rows>
std::int64_t accumulate_portably(const StripProduct& p, std::int64_t row) {
  using Quad [[gnu::vector_size(16)]] = float;
  constexpr int quads = width / 4;
  for (; row + rows <= p.m; row += rows) {
    Quad sums[rows * quads];
    std::memcpy(sums, p.c + row * width, sizeof(sums));
    for (std::int64_t k = 0; k < p.k; ++k) {
#pragma GCC unroll 8
      for (int i = 0; i < rows * quads; ++i) {
        Quad b;
        std::memcpy(&b, p.b + k * width + i % quads * 4, sizeof(b));
        sums[i] += p.a[(row + i / quads) * p.a_pitch + k] * b;
      }
    }
    std::memcpy(p.c + row * width, sums, sizeof(sums));
  }
  return row;
}

#ifdef NPUSIM_AVX2
template <int rows, bool fused>
NPUSIM_AVX2 std::int64_t accumulate_with_avx2(const StripProduct& p, std::int64_t row) {
  for (; row + rows <= p.m; row += rows) {
    __m256 sums[2 * rows];
    float* c = p.c + row * width;
    const float* a = p.a + row * p.a_pitch;
#pragma GCC unroll 12
    for (int i = 0; i < 2 * rows; ++i) sums[i] = _mm256_loadu_ps(c + 8 * i);
    for (std::int64_t k = 0; k < p.k; ++k) {
      const __m256 b[2] = {_mm256_loadu_ps(p.b + k * width), _mm256_loadu_ps(p.b + k * width + 8)};
#pragma GCC unroll 12
      for (int i = 0; i < 2 * rows; ++i) {
        const __m256 factor = _mm256_set1_ps(a[i / 2 * p.a_pitch + k]);
        sums[i] = fused ? _mm256_fmadd_ps(factor, b[i % 2], sums[i]) : sums[i] + factor * b[i % 2];
      }
    }
#pragma GCC unroll 12
    for (int i = 0; i < 2 * rows; ++i) _mm256_storeu_ps(c + 8 * i, sums[i]);
  }
  return row;
}

template <bool fused>
void accumulate_with_avx2(const StripProduct& p) {
  accumulate_with_avx2<1, fused>(p, accumulate_with_avx2<4, fused>(p, 0));
}
#endif

}  // namespace

void accumulate(const StripProduct& product) {
#ifdef NPUSIM_AVX2
  if (use_avx2 && product.has_exact_products) return accumulate_with_avx2<true>(product);
  if (use_avx2) return accumulate_with_avx2<false>(product);
#endif
  accumulate_portably<1>(product, accumulate_portably<2>(product, 0));
}

}  // namespace npusim::effects
