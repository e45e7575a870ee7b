#include "kernels/cumsum/reference.h"

#include <bit>
#include <cmath>

#include "kernels/common/vector_planning.h"
#include "kernels/tensor_values.h"

namespace npusim::cumsum {
namespace {

// Replaces each value by `result(state)`, where `add` has put the values up to it into the state of its sequence.
template <class State, class Value, class Add, class Result>
void scan_values(const Scan& scan, std::vector<Value>& values, Add add, Result result) {
  for (std::int64_t slice = 0; slice < scan.m; ++slice) {
    std::vector<State> states(scan.n);
    for (std::int64_t step = 0; step < scan.r; ++step) {
      Value* row = &values[(slice * scan.r + (scan.reverse ? scan.r - 1 - step : step)) * scan.n];
      for (std::int64_t column = 0; column < scan.n; ++column) {
        const State before = states[column];
        add(states[column], row[column]);
        row[column] = result(scan.exclusive ? before : states[column]);
      }
    }
  }
}

template <class Value>
void sum_values(const Scan& scan, std::vector<Value>& values) {
  scan_values<Value>(scan, values, [](Value& sum, Value value) { sum += value; }, [](Value sum) { return sum; });
}

struct Magnitudes {
  double sum = 0;
  double peak = 0;      // of the sum so far
  double absolute = 0;  // the sum of the terms' magnitudes, which bounds any partial sum
};

}  // namespace

Expectation reference(const Schedule& s, std::span<const std::uint8_t> x) {
  Expectation y{.tensor = "y"};
  if (!is_floating(s.type)) {
    std::vector<std::uint64_t> integers = decode_integers(s.type, x);
    sum_values(s, integers);
    y.exact_bytes = encode_integers(s.type, integers);
    return y;
  }
  y.values = y.absolute_by_element = decode_values(s.type, x);
  sum_values(s, y.values);
  const std::int64_t depth = std::bit_width<std::uint64_t>(s.folds() ? s.tile_m : s.tile_r);
  const double roundings = 16 + static_cast<double>(s.tiles_in(s.rows_of(0).size()) * depth) / 2;
  const auto add = [](Magnitudes& seen, double value) {
    if (!std::isfinite(value)) return;
    seen.sum += value;
    seen.peak = std::max(seen.peak, std::abs(seen.sum));
    seen.absolute += std::abs(value);
  };
  scan_values<Magnitudes>(s, y.absolute_by_element, add, [&](const Magnitudes& seen) {
    return smallest_of(s.type) + epsilon_of(DType::Fp32) * (seen.absolute + roundings * seen.peak);
  });
  y.relative = epsilon_of(s.type);
  return y;
}

}  // namespace npusim::cumsum
