#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "sim/isa/diagnostic.h"
#include "sim/isa/dtype.h"
#include "sim/isa/launch.h"
#include "tiling/settings.h"

namespace npusim {

enum class TensorRole : std::uint8_t {
  Input,
  Output,     // starts undefined
  InOut,      // starts with contents, and is a result too
  Workspace,  // starts undefined
};

struct TensorSpec {
  std::string name;
  DType dtype = DType::Fp16;
  Shape shape;
  TensorRole role = TensorRole::Input;
  // Steers control flow (indices, lengths, metadata), so it has its bytes even in a run without data.
  bool is_control = false;
  // Writes the starting bytes when the user gives none. Unset, an Input or InOut is seeded random.
  std::function<void(std::span<std::uint8_t>)> generate;

  Bytes bytes() const { return bytes_of(dtype, element_count(shape)); }
};

// The bytes of tensors, by name.
using TensorBytes = std::map<std::string, std::span<const std::uint8_t>, std::less<>>;

// What a result should be. An element passes if it is within absolute + relative * |expected|, or if both are NaN or
// the same infinity. The expected value is first rounded to the tensor's type.
struct Expectation {
  std::string tensor;
  std::vector<double> values;
  double relative = 0;
  double absolute = 0;
  std::vector<double> absolute_by_element;  // if given, replaces `absolute`: for sums that cancel
  std::vector<std::uint8_t> exact_bytes;    // if given, replaces `values`: for integers wider than a double
};

// Something that the report shows about the plan, such as the reduce pattern or an operator's tiling data.
struct FactGroup {
  std::string name;  // its key under `details` in the JSON
  Settings facts;
};

// Everything needed to run one problem with one tiling. Making one is quick and allocates no tensor.
struct Plan {
  Settings params;  // every one, resolved
  Settings tiling;  // every key, resolved
  std::vector<TensorSpec> tensors;
  std::vector<Launch> launches;  // in order; each gets every tensor as an argument, in the order of `tensors`
  // Computes the results on the host from the starting bytes of the Input and InOut tensors.
  std::function<std::vector<Expectation>(const TensorBytes&)> reference;

  double flops = 0;  // useful operations of the problem, whatever the tiling
  std::vector<FactGroup> details;
  std::vector<Diagnostic> warnings;  // about the inputs; a run reports them with its own

  // For the search. No simulation of this plan takes fewer than `least_cycles`; 0 claims nothing.
  Cycles least_cycles = 0;

  // For code that nobody has shown to be steered by its control tensors alone.
  bool needs_data = false;      // always run with data
  bool strict_control = false;  // without data, a scalar read of other bytes is a fault
};

}  // namespace npusim
