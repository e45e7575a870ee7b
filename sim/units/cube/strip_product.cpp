#include "sim/units/cube/strip_product.h"

#include <cstring>

#include "sim/isa/places.h"
#include "sim/units/numbers/host.h"

namespace npusim::effects {
namespace {

constexpr std::int64_t width = fractal_rows;

// Keeps the sums of `rows` rows in registers of `lanes` floats each.
template <int lanes, int rows, bool fused>
[[gnu::always_inline]] inline void accumulate_rows(const StripProduct& p, std::int64_t row) {
  using Vector [[clang::ext_vector_type(lanes)]] = float;
  constexpr int per_row = width / lanes;
  std::uint8_t* const c = p.c + row * width * sizeof(float);
  const float* const a = p.a + row * p.a_pitch;
  Vector sums[rows * per_row];
#pragma clang loop unroll(full)
  for (int i = 0; i < rows * per_row; ++i) std::memcpy(&sums[i], c + i * sizeof(Vector), sizeof(Vector));
  // Other cores have run since this one's last product, so its L0C has left the host's nearer caches.
#pragma clang loop unroll(full)
  for (int i = rows; i < 2 * rows; ++i) __builtin_prefetch(c + i * width * sizeof(float), 1);
#pragma clang loop unroll_count(2)
  for (std::int64_t k = 0; k < p.k; ++k) {
#pragma clang loop unroll(full)
    for (int i = 0; i < rows * per_row; ++i) {
      const Vector factor = a[i / per_row * p.a_pitch + k];
      Vector b;
      std::memcpy(&b, p.b + k * width + i % per_row * lanes, sizeof(b));
      if constexpr (fused) {
        sums[i] = __builtin_elementwise_fma(factor, b, sums[i]);
      } else {
        sums[i] += factor * b;
      }
    }
  }
#pragma clang loop unroll(full)
  for (int i = 0; i < rows * per_row; ++i) std::memcpy(c + i * sizeof(Vector), &sums[i], sizeof(Vector));
}

// `most` rows fill the registers, and `fewer` still keep the multipliers busy.
template <int lanes, int most, int fewer, bool fused>
[[gnu::always_inline]] inline void accumulate_strip(const StripProduct& p) {
  std::int64_t row = 0;
  for (; row + most <= p.m && p.m - row != 2 * fewer; row += most) accumulate_rows<lanes, most, fused>(p, row);
  for (; row + fewer <= p.m; row += fewer) accumulate_rows<lanes, fewer, fused>(p, row);
  for (; row < p.m; ++row) accumulate_rows<lanes, 1, fused>(p, row);
}

#ifdef NPUSIM_AVX2
NPUSIM_AVX2 void accumulate_with_avx2(const StripProduct& p) {
  p.has_exact_products ? accumulate_strip<8, 6, 4, true>(p) : accumulate_strip<8, 4, 2, false>(p);
}

NPUSIM_AVX512 void accumulate_with_avx512(const StripProduct& p) {
  p.has_exact_products ? accumulate_strip<16, 12, 8, true>(p) : accumulate_strip<16, 12, 8, false>(p);
}
#endif

}  // namespace

void accumulate(const StripProduct& product) {
#ifdef NPUSIM_AVX2
  if (use_avx2) return has_avx512 ? accumulate_with_avx512(product) : accumulate_with_avx2(product);
#endif
  accumulate_strip<4, 2, 1, false>(product);
}

}  // namespace npusim::effects
