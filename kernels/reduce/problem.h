#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "kernels/common/combine.h"
#include "kernels/plan.h"

namespace npusim::reduce {

enum class Op : std::uint8_t { Sum, Mean, Max, Min, Prod, Any, All };
inline constexpr std::array<std::string_view, 7> op_names = {"sum", "mean", "max", "min", "prod", "any", "all"};

struct Spec {
  Op op = Op::Sum;
  DType type = DType::Fp32;
  Shape shape;
  std::vector<bool> is_reduced;  // for each axis

  Shape output_shape() const;
  std::int64_t reduced_length() const;  // elements behind each output

  Combine combine() const;
  DType output_type() const;
  DType work_type() const;  // in which it accumulates
  double identity() const;
  double result_of_nothing() const;
};

// Random values that keep the results apart: the usual ones would make every long product 0, and every `any` true.
void generate_input(const Spec& spec, std::span<std::uint8_t> bytes);
// Throws InputError.
void require_sums_fit(const Spec& spec, std::span<const std::uint8_t> x);

Expectation reference(const Spec& spec, const TensorBytes& inputs);

}  // namespace npusim::reduce
