#pragma once

// Tensors as the host sees them.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/plan.h"

namespace npusim {

std::vector<double> decode_values(DType type, std::span<const std::uint8_t> bytes);
// Floating types round to nearest even; integers saturate.
void encode_values(DType type, std::span<const double> values, std::span<std::uint8_t> bytes);

// Uniform in [low, high], the same on every host for one `seed`.
void fill_random(DType type, std::span<std::uint8_t> bytes, std::string_view seed, double low, double high);
// Floating types in [-1, 1]; integers small enough that sums and products of a few do not overflow.
void fill_random(DType type, std::span<std::uint8_t> bytes, std::string_view seed);

// The distance from 1 to the next value of a floating type; 0 for the others.
double epsilon_of(DType type);

// The median magnitude of the values that are finite and not 0; 0 if there are none.
double typical_size(std::span<const double> values);

struct TensorComparison {
  std::string tensor;
  std::int64_t elements = 0;
  std::int64_t wrong = 0;
  double max_error = 0;        // absolute, over finite elements
  std::string first_mismatch;  // "[3, 17] is 0.5, expected 0.25"
};

// An element with a byte that was `never_stored` is wrong, whatever it holds.
TensorComparison compare(const TensorSpec& spec, std::span<const std::uint8_t> actual, const Expectation& expected,
                         const std::vector<bool>& never_stored = {});

}  // namespace npusim
