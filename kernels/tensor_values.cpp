#include "kernels/tensor_values.h"

#include <fmt/format.h>

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>
#include <utility>

#include "kernels/twister.h"
#include "sim/units/numbers/elements.h"
#include "sim/units/numbers/formats.h"

// The host's processor picks one of two versions, which give the same bits.
#if defined(__x86_64__)
#define NPUSIM_ALSO_WITH_AVX2 [[gnu::target_clones("arch=x86-64-v3", "default")]]
#else
#define NPUSIM_ALSO_WITH_AVX2
#endif

namespace npusim {
namespace {

// Calls visit with a value of the host type that stores `type`.
template <class Visit>
void with_host_type(DType type, Visit visit) {
  switch (type) {
    case DType::Fp16:
      return visit(Eigen::half{});
    case DType::Bf16:
      return visit(Eigen::bfloat16{});
    case DType::Fp32:
      return visit(float{});
    case DType::Int8:
      return visit(std::int8_t{});
    case DType::Int16:
      return visit(std::int16_t{});
    case DType::Uint16:
      return visit(std::uint16_t{});
    case DType::Int32:
      return visit(std::int32_t{});
    case DType::Uint32:
      return visit(std::uint32_t{});
    case DType::Int64:
      return visit(std::int64_t{});
    case DType::Uint64:
      return visit(std::uint64_t{});
    case DType::Bool:
    case DType::Uint8:
    case DType::Fp8E4m3:
    case DType::Fp8E5m2:
    case DType::Fp8E8m0:
    case DType::HiFloat8:
    case DType::Fp4E2m1:
    case DType::Fp4E1m2:
    case DType::Int4:  // as packed bytes
      return visit(std::uint8_t{});
  }
}

template <class T>
T narrowed(double value) {
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    if (std::isnan(value)) return 0;
    if (value >= static_cast<double>(Limits::max())) return Limits::max();
    return value <= static_cast<double>(Limits::min()) ? Limits::min() : static_cast<T>(std::nearbyint(value));
  } else {
    return static_cast<T>(static_cast<float>(value));
  }
}

template <class T>
double widened(T value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<double>(value);
  } else {
    return static_cast<float>(value);
  }
}

template <class T>
T element(std::span<const std::uint8_t> bytes, std::size_t index) {
  T value;
  std::memcpy(static_cast<void*>(&value), bytes.data() + index * sizeof(T), sizeof(T));
  return value;
}

// Stores value_at(i) as each element.
template <class Source>
void fill(DType type, std::span<std::uint8_t> bytes, Source value_at) {
  with_host_type(type, [&]<class T>(T /*tag*/) {
    for (std::size_t i = 0; i < bytes.size() / sizeof(T); ++i) {
      const T value = narrowed<T>(value_at(i));
      std::memcpy(bytes.data() + i * sizeof(T), &value, sizeof(T));
    }
  });
}

template <class T>
using Batch = std::array<T, Twister::Halves().size()>;

NPUSIM_ALSO_WITH_AVX2 void draw(Twister& twister, double low, double range, Batch<double>& values) {
  Twister::Halves fractions;
  twister.draw(fractions);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = low + fractions[i] * 0x1p-32 * range;
}

// Eigen's conversion takes a branch for each element.
NPUSIM_ALSO_WITH_AVX2 void store_halves(const Batch<double>& values, std::span<std::uint8_t> bytes) {
  Batch<_Float16> halves;
  for (std::size_t i = 0; i < values.size(); ++i) halves[i] = static_cast<_Float16>(static_cast<float>(values[i]));
  std::memcpy(bytes.data(), halves.data(), bytes.size());
}

// The narrow formats have no type on the host, and go through fp32.
std::vector<float> narrow_values(DType type, std::span<const std::uint8_t> bytes) {
  std::vector<float> values(bytes.size() * 8 / bits_of(type));
  effects::read_floats(type, bytes.data(), values.data(), std::ssize(values));
  return values;
}

void store_narrow(DType type, std::span<const double> values, std::span<std::uint8_t> bytes) {
  std::vector<float> floats(std::min<std::size_t>(values.size(), bytes.size() * 8 / bits_of(type)));
  std::copy_n(values.begin(), floats.size(), floats.begin());
  effects::write_floats(type, floats.data(), bytes.data(), std::ssize(floats));
}

std::string position_text(const Shape& shape, std::int64_t flat) {
  Shape position(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    position[axis] = flat % shape[axis];
    flat /= shape[axis];
  }
  return fmt::format("[{}]", fmt::join(position, ", "));
}

bool within_tolerance(double actual, double wanted, const Expectation& expected, std::size_t index) {
  if (!std::isfinite(actual) || !std::isfinite(wanted)) {
    return actual == wanted || (std::isnan(actual) && std::isnan(wanted));
  }
  const double absolute =
      expected.absolute_by_element.empty() ? expected.absolute : expected.absolute_by_element[index];
  return std::abs(actual - wanted) <= absolute + expected.relative * std::abs(wanted);
}

TensorComparison compare_narrow(TensorSpec spec, std::span<const std::uint8_t> actual, Expectation expected,
                                const std::vector<bool>& never_stored) {
  const DType type = std::exchange(spec.dtype, DType::Fp32);
  std::vector<std::uint8_t> codes(actual.size());
  store_narrow(type, expected.values, codes);
  expected.values = decode_values(type, codes);
  const std::vector<float> values = narrow_values(type, actual);
  const std::span bytes(reinterpret_cast<const std::uint8_t*>(values.data()),
                        element_count(spec.shape) * sizeof(float));
  expected.values.resize(element_count(spec.shape));
  std::vector<bool> missing(never_stored.empty() ? 0 : bytes.size());
  for (std::size_t i = 0; i < missing.size(); ++i) missing[i] = never_stored[i / sizeof(float) * bits_of(type) / 8];
  return compare(spec, bytes, expected, missing);
}

}  // namespace

std::vector<double> decode_values(DType type, std::span<const std::uint8_t> bytes) {
  if (is_narrow_float(type)) {
    const std::vector<float> floats = narrow_values(type, bytes);
    return {floats.begin(), floats.end()};
  }
  std::vector<double> values;
  with_host_type(type, [&]<class T>(T /*tag*/) {
    values.resize(bytes.size() / sizeof(T));
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = widened(element<T>(bytes, i));
  });
  return values;
}

void encode_values(DType type, std::span<const double> values, std::span<std::uint8_t> bytes) {
  if (is_narrow_float(type)) return store_narrow(type, values, bytes);
  fill(type, bytes, [&](std::size_t i) { return type == DType::Bool && values[i] != 0 ? 1.0 : values[i]; });
}

void fill_random(DType type, std::span<std::uint8_t> bytes, std::string_view seed, double low, double high) {
  // The standard fixes what engines and seed_seq give, but not what its distributions make of it.
  std::seed_seq sequence(seed.begin(), seed.end());
  Twister twister(sequence);
  const double range = is_floating(type) || is_narrow_float(type) ? high - low : high - low + 1;
  Batch<double> values;
  // int4 is drawn as packed bytes.
  const std::size_t batch_bytes = bytes_of(type == DType::Int4 ? DType::Uint8 : type, values.size());
  while (!bytes.empty()) {
    const std::span batch = bytes.first(std::min(bytes.size(), batch_bytes));
    bytes = bytes.subspan(batch.size());
    draw(twister, low, range, values);
    if (type == DType::Fp16) {
      store_halves(values, batch);
    } else if (is_narrow_float(type)) {
      store_narrow(type, values, batch);
    } else if (is_floating(type)) {
      fill(type, batch, [&](std::size_t i) { return values[i]; });
    } else {
      fill(type, batch, [&](std::size_t i) { return std::floor(values[i]); });
    }
  }
}

void fill_random(DType type, std::span<std::uint8_t> bytes, std::string_view seed) {
  constexpr double small = 8;
  if (type == DType::Fp8E8m0) return fill_random(type, bytes, seed, 0.5, 2);
  if (is_floating(type) || is_narrow_float(type)) return fill_random(type, bytes, seed, -1, 1);
  if (type == DType::Bool) return fill_random(type, bytes, seed, 0, 1);
  with_host_type(type,
                 [&]<class T>(T /*tag*/) { fill_random(type, bytes, seed, std::is_signed_v<T> ? -small : 0, small); });
}

double epsilon_of(DType type) {
  return is_floating(type) || is_narrow_float(type) ? std::ldexp(1, -effects::format_of(type).fraction_bits) : 0;
}

double typical_size(std::span<const double> values) {
  std::vector<double> sizes;
  for (const double value : values) {
    if (std::isfinite(value) && value != 0) sizes.push_back(std::abs(value));
  }
  if (sizes.empty()) return 0;
  const auto middle = sizes.begin() + std::ssize(sizes) / 2;
  std::ranges::nth_element(sizes, middle);
  return *middle;
}

TensorComparison compare(const TensorSpec& spec, std::span<const std::uint8_t> actual, const Expectation& expected,
                         const std::vector<bool>& never_stored) {
  const bool exact = !expected.exact_bytes.empty();
  if (is_narrow_float(spec.dtype) && !exact) return compare_narrow(spec, actual, expected, never_stored);
  TensorComparison result{.tensor = spec.name};
  with_host_type(spec.dtype, [&]<class T>(T /*tag*/) {
    const std::size_t count = actual.size() / sizeof(T);
    if (count != (exact ? expected.exact_bytes.size() / sizeof(T) : expected.values.size())) {
      throw std::logic_error(fmt::format("the reference for '{}' has the wrong size", spec.name));
    }
    result.elements = static_cast<std::int64_t>(count);
    for (std::size_t i = 0; i < count; ++i) {
      const T got = element<T>(actual, i);
      const T wanted = exact ? element<T>(expected.exact_bytes, i) : narrowed<T>(expected.values[i]);
      const double error = std::abs(widened(got) - widened(wanted));
      if (std::isfinite(error)) result.max_error = std::max(result.max_error, error);
      bool is_stored = true;
      for (std::size_t byte = 0; byte < sizeof(T) && !never_stored.empty(); ++byte)
        is_stored &= !never_stored[i * sizeof(T) + byte];
      if (is_stored && (got == wanted || (!exact && within_tolerance(widened(got), widened(wanted), expected, i))))
        continue;
      if (result.wrong++ > 0) continue;
      const std::string position = position_text(spec.shape, static_cast<std::int64_t>(i));
      // A double does not hold every 64-bit integer.
      using Shown = std::conditional_t<std::is_integral_v<T> && sizeof(T) == 8, T, double>;
      const std::string found = is_stored ? fmt::format("is {}", static_cast<Shown>(got)) : "was never stored";
      result.first_mismatch = fmt::format("{} {}, expected {}", position, found, static_cast<Shown>(wanted));
    }
  });
  return result;
}

}  // namespace npusim
