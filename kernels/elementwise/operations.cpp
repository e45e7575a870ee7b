#include "kernels/elementwise/operations.h"

#include <array>
#include <cmath>
#include <numbers>

namespace npusim::elementwise {
namespace {

using enum Precision;

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

double softplus(double x, double /*y*/) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }

double gelu_tanh(double x, double /*y*/) {
  return x * logistic(2 * std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x));
}

constexpr std::array<Operation, index_of(Op::Fill) + 1> table = {{
    {Op::Add, "add", 2, AnyType, 0, [](double x, double y) { return x + y; }},
    {Op::Sub, "sub", 2, AnyType, 0, [](double x, double y) { return x - y; }},
    {Op::Mul, "mul", 2, AnyType, 0, [](double x, double y) { return x * y; }},
    {Op::Div, "div", 2, AnyType, 0, [](double x, double y) { return x / y; }},
    {Op::Maximum, "maximum", 2, AnyType, 0, [](double x, double y) { return x > y || std::isnan(x) ? x : y; }},
    {Op::Minimum, "minimum", 2, AnyType, 0, [](double x, double y) { return x < y || std::isnan(x) ? x : y; }},
    {Op::Pow, "pow", 2, Fp32, 3, [](double x, double y) { return std::pow(x, y); }},
    {Op::Relu, "relu", 1, AnyType, 0, [](double x, double) { return x < 0 ? 0 : x; }},
    {Op::Neg, "neg", 1, AnyType, 0, [](double x, double) { return -x; }},
    {Op::Abs, "abs", 1, AnyType, 0, [](double x, double) { return std::abs(x); }},
    {Op::Exp, "exp", 1, Floating, 0, [](double x, double) { return std::exp(x); }},
    {Op::Log, "log", 1, Floating, 0, [](double x, double) { return std::log(x); }},
    {Op::Sqrt, "sqrt", 1, Floating, 0, [](double x, double) { return std::sqrt(x); }},
    {Op::Rsqrt, "rsqrt", 1, Fp32, 0, [](double x, double) { return 1 / std::sqrt(x); }},
    {Op::Reciprocal, "reciprocal", 1, Floating, 0, [](double x, double) { return 1 / x; }},
    {Op::Sigmoid, "sigmoid", 1, Fp32, 0, [](double x, double) { return logistic(x); }},
    {Op::Silu, "silu", 1, Fp32, 1, [](double x, double) { return x * logistic(x); }},
    {Op::Tanh, "tanh", 1, Fp32, 2, [](double x, double) { return std::tanh(x); }},
    {Op::Erf, "erf", 1, Fp32, 2, [](double x, double) { return std::erf(x); }},
    {Op::Gelu, "gelu", 1, Fp32, 2, [](double x, double) { return x * std::erfc(-x / std::numbers::sqrt2) / 2; }},
    {Op::GeluTanh, "gelu_tanh", 1, Fp32, 1, gelu_tanh},
    {Op::Floor, "floor", 1, Fp32, 0, [](double x, double) { return std::floor(x); }},
    {Op::Ceil, "ceil", 1, Fp32, 0, [](double x, double) { return std::ceil(x); }},
    {Op::Round, "round", 1, Fp32, 0, [](double x, double) { return std::nearbyint(x); }},
    {Op::Sign, "sign", 1, Fp32, 0, [](double x, double) { return x > 0   ? 1
                                                                 : x < 0 ? -1
                                                                         : x; }},
    {Op::Expm1, "expm1", 1, Fp32, 3, [](double x, double) { return std::expm1(x); }},
    {Op::Softplus, "softplus", 1, Fp32, 3, softplus},
    {Op::Sin, "sin", 1, Fp32, 3, [](double x, double) { return std::sin(x); }},
    {Op::Cos, "cos", 1, Fp32, 3, [](double x, double) { return std::cos(x); }},
    {Op::Swiglu, "swiglu", 2, Fp32, 1, [](double x, double y) { return x * logistic(x) * y; }},
    {Op::Rotary, "rotary", 3, Fp32, 3, nullptr},
    {Op::RotaryInterleaved, "rotary_interleaved", 3, Fp32, 3, nullptr},
    {Op::Less, "less", 2, Fp32, 1, [](double x, double y) -> double { return x < y; }},
    {Op::Greater, "greater", 2, Fp32, 1, [](double x, double y) -> double { return x > y; }},
    {Op::Equal, "equal", 2, Fp32, 1, [](double x, double y) -> double { return x == y; }},
    {Op::LessEqual, "less_equal", 2, Fp32, 1, [](double x, double y) -> double { return x <= y; }},
    {Op::GreaterEqual, "greater_equal", 2, Fp32, 1, [](double x, double y) -> double { return x >= y; }},
    {Op::Where, "where", 3, AnyType, 1, nullptr},
    {Op::Cast, "cast", 1, AnyType, 0, [](double x, double) { return x; }},
    {Op::Copy, "copy", 1, AnyType, 0, [](double x, double) { return x; }},
    {Op::Fill, "fill", 0, AnyType, 0, [](double x, double) { return x; }},
}};

}  // namespace

std::span<const Operation> operations() { return table; }

DType work_type_of(Op op, DType type) {
  if (op >= Op::Cast || bits_of(type) == 64) return type;
  if (op == Op::Where) return bits_of(type) == 32 ? DType::Int32 : DType::Int16;
  if (is_floating(type)) return type == DType::Fp16 && operation_of(op).precision != Fp32 ? type : DType::Fp32;
  const bool wraps = op <= Op::Mul || op == Op::Neg;
  // Wrapping arithmetic has the same bits with and without a sign.
  if (bits_of(type) == 32) return wraps ? DType::Int32 : type;
  if (op == Op::Div) return type;
  if (bits_of(type) == 16) return wraps || type == DType::Int16 ? DType::Int16 : DType::Int32;
  return wraps || op == Op::Abs ? DType::Int32 : DType::Fp16;
}

bool runs_on_scalar_unit(Op op, DType work_type) {
  return op < Op::Cast && !vector_unit_has(combine_of(op).value_or(Combine::Max), work_type);
}

}  // namespace npusim::elementwise
