// Elementwise operators. Those that the kernel lacks are spelled with several launches of it.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.h"
#include "graph/rules/table.h"

namespace npusim::rules {
namespace {

// Arithmetic on the chip, with plain numbers as operands.
struct Arithmetic {
  mapping::Operators& operators;

  Value operator()(const std::string& op, const Value& x) const { return operators.unary(op, x); }
  Value operator()(const std::string& op, const Value& x, const Value& y) const { return operators.binary(op, x, y); }
  Value operator()(const std::string& op, const Value& x, double y) const {
    return y == 1 && (op == "mul" || op == "div") ? x : operators.binary(op, x, operators.scalar(x.type.dtype, y));
  }
};

using Formula = std::function<Value(Call&, Arithmetic)>;

// Before opset 7 the second operand could line up with any axis of the first.
Value second_operand(const Call& call) {
  Value y = call.input(1);
  if (call.opset >= 7 || call.attribute<std::int64_t>("axis") == nullptr) return y;
  const std::int64_t rank = call.input(0).type.rank();
  y.type.shape.resize(std::max(y.type.rank(), rank - mapping::checked_axis(call.integer("axis", 0), rank)), 1);
  return y;
}

Value cast(Call& call) {
  const std::int64_t to = call.integer("to", 0);
  if (!model::dtype_of(to)) throw Unsupported(fmt::format("the chip has no type for ONNX's type {}", to));
  call.met_double = model::is_double(to);
  return call.operators.cast(call.input(0), *model::dtype_of(to));
}

// A profile may show a scalar as absent, or in the host's type.
Value profiled_operand(const Call& call, std::size_t index, DType scalar_type) {
  if (call.has(index) && (call.input(index).type.elements() != 1 || call.input(index).type.dtype == scalar_type))
    return call.input(index);
  return call.operators.input({scalar_type, {}});
}

// The vendor's kernels take mixed types, and convert on the way.
Formula profiled_binary(const std::string& op) {
  return [op](Call& call, Arithmetic) {
    const DType to = call.output(0).dtype;
    const Value x = profiled_operand(call, 0, to);
    return call.operators.arithmetic(op, x, profiled_operand(call, 1, to), to);
  };
}

// The optimiser's operators take lists of tensors, and do the same to each.
Rule for_each(const std::string& op, bool takes_two_lists) {
  return [=](Call& call) {
    TensorType all{call.output(0).dtype, {0}};
    for (std::size_t i = 0; i < call.declared.size(); ++i) all.shape[0] += call.output(i).elements();
    call.assumed.emplace_back("the list as one tensor");
    const Value x = call.operators.input(all);
    call.operators.binary(op, x, call.operators.input(takes_two_lists ? all : TensorType{all.dtype, {}}));
    return Values{call.operators.unwritten(call.output(0))};
  };
}

// A result of several steps is rounded once, and does not overflow on the way.
Formula in_fp32(const std::function<Value(Call&, Arithmetic, const Value&)>& formula) {
  return [formula](Call& call, Arithmetic chip) {
    return call.operators.cast(formula(call, chip, widened(call.operators, call.input(0))), call.input(0).type.dtype);
  };
}

Value combine_all(const Call& call, const std::string& op) {
  Value result = call.input(0);
  for (std::size_t i = 1; i < call.inputs.size(); ++i) result = call.operators.binary(op, result, call.input(i));
  return result;
}

Value sum(const Call& call, bool averages) {
  const DType dtype = call.input(0).type.dtype;
  if (!is_floating(dtype)) return combine_all(call, "add");
  Value result = call.input(0);
  for (std::size_t i = 1; i < call.inputs.size(); ++i)
    result = call.operators.arithmetic("add", result, call.input(i),
                                       averages || i + 1 < call.inputs.size() ? DType::Fp32 : dtype);
  if (!averages) return result;
  return call.operators.arithmetic("div", result, call.operators.scalar(DType::Fp32, std::ssize(call.inputs)), dtype);
}

Value power(const Call& call, Arithmetic chip) {
  mapping::Operators& operators = call.operators;
  const Value& x = call.input(0);
  const Value y = second_operand(call);
  if (operators.is_constant(y) && y.type.elements() == 1 && y.type.rank() <= x.type.rank()) {
    const double exponent = operators.values_of(y)->front();
    if (exponent == 2) return chip("mul", x, x);
    if (exponent == 3) return chip("mul", chip("mul", x, x), x);
  }
  if (!is_floating(x.type.dtype)) throw Unsupported("it raises integers to a power");
  if (is_floating(y.type.dtype) || operators.fits_fp32(y)) return operators.arithmetic("pow", x, y, x.type.dtype);
  // In fp32 a large exponent would lose its last bit, which decides the sign.
  const Value even = chip("mul", chip("div", y, 2), 2);
  return operators.arithmetic("mul", operators.arithmetic("pow", x, even, DType::Fp32),
                              operators.arithmetic("pow", x, chip("sub", y, even), DType::Fp32), x.type.dtype);
}

// A bound that is left out is the end of the finite range, which before opset 11 was fp32's for every type.
Value clip(const Call& call, Arithmetic chip) {
  Value x = call.input(0);
  const double largest = x.type.dtype == DType::Fp16 && call.opset >= 11 ? 65504
                         : x.type.dtype == DType::Bf16                   ? 0x1.FEp127
                                                                         : std::numeric_limits<float>::max();
  for (const auto& [index, name, op] : {std::tuple(1, "min", "maximum"), {2, "max", "minimum"}}) {
    if (call.has(index)) {
      x = chip(op, x, call.input(index));
    } else if (call.attribute<double>(name) != nullptr || (call.opset >= 6 && is_floating(x.type.dtype))) {
      x = chip(op, x, call.real(name, index == 1 ? -largest : largest));
    }
  }
  return x;
}

Value leaky(Arithmetic chip, const Value& x, const Value& slope) {
  mapping::Operators& operators = chip.operators;
  const Value scaled = operators.arithmetic("mul", x, slope, x.type.dtype);
  return operators.where(operators.compare("less", x, operators.scalar(x.type.dtype, 0)), scaled, x);
}

// Before opset 7 a list of slopes has one for each channel.
Value prelu(const Call& call, Arithmetic chip) {
  Value slope = call.input(1);
  const Shape& shape = call.input(0).type.shape;
  if (call.opset < 7 && shape.size() > 2 && slope.type.shape == Shape{shape[1]})
    slope.type.shape.resize(shape.size() - 1, 1);
  return leaky(chip, call.input(0), slope);
}

Value leaky_relu(const Call& call, Arithmetic chip) {
  const Value& x = call.input(0);
  const double alpha = call.real("alpha", 0.01);
  const Value slope = call.operators.scalar(DType::Fp32, alpha);
  return alpha > 0 && alpha <= 1 ? chip("maximum", x, call.operators.arithmetic("mul", x, slope, x.type.dtype))
                                 : leaky(chip, x, slope);
}

// x above zero, and alpha * (exp(x / scale) - 1) below.
Value exponential_unit(Arithmetic chip, const Value& x, double alpha, double scale) {
  const Value negative = chip("mul", chip("expm1", chip("div", chip("minimum", x, 0), scale)), alpha);
  return chip("add", chip("relu", x), negative);
}

Value hard_sigmoid(Arithmetic chip, const Value& x, double alpha, double beta) {
  return chip("minimum", chip("relu", chip("add", chip("mul", x, alpha), beta)), 1);
}

// The remainder has the sign of the dividend with `fmod`, and of the divisor without.
Value modulo(const Call& call, Arithmetic chip) {
  mapping::Operators& operators = call.operators;
  const Value& x = call.input(0);
  const Value& y = call.input(1);
  if (is_floating(x.type.dtype)) {
    if (!operators.is_constant(x) || !operators.is_constant(y) || x.type.elements() * y.type.elements() != 1)
      throw Unsupported("its operands are floating");
    return operators.constant({x.type.dtype, broadcast_shape(x.type.shape, y.type.shape)},
                              std::vector{std::fmod(call.number(0), call.number(1))});
  }
  Value rest = chip("sub", x, chip("mul", chip("div", x, y), y));
  if (call.integer("fmod", 0) != 0) return rest;
  const Value zero = operators.scalar(x.type.dtype, 0);
  const Value is_opposite =
      operators.where(operators.compare("less", y, zero), operators.compare("greater", rest, zero),
                      operators.compare("less", rest, zero));
  return operators.where(is_opposite, chip("add", rest, y), rest);
}

Value is_infinite(const Call& call, Arithmetic chip) {
  const bool positive = call.integer("detect_positive", 1) != 0;
  const bool negative = call.integer("detect_negative", 1) != 0;
  const Value x = positive && negative ? chip("abs", call.input(0)) : call.input(0);
  return call.operators.compare("equal", x,
                                call.operators.scalar(x.type.dtype, positive   ? HUGE_VAL
                                                                    : negative ? -HUGE_VAL
                                                                               : NAN));
}

Value gelu(const Call& call, Arithmetic chip) {
  const auto* form = call.attribute<std::string>("approximate");
  if (form != nullptr && *form != "tanh" && *form != "none")
    throw InputError(fmt::format("'approximate' is {}; expected none or tanh", in_quotes(*form)));
  return chip(form != nullptr && *form == "tanh" ? "gelu_tanh" : "gelu", call.input(0));
}

Rule rule_of(const Formula& formula) {
  if (!formula) return {};
  return [formula](Call& call) { return Values{formula(call, {call.operators})}; };
}

Formula unary(const std::string& op) {
  return [op](Call& call, Arithmetic chip) { return chip(op, call.input(0)); };
}

// ONNX's names, the vendor's, and the kernel's.
using Names = std::vector<std::array<std::string, 3>>;

void add_kernel_operations(Table& table) {
  for (const auto& [onnx, vendor, op] : Names{{"Abs", "", "abs"},
                                              {"Neg", "", "neg"},
                                              {"Exp", "", "exp"},
                                              {"Log", "", "log"},
                                              {"Sqrt", "", "sqrt"},
                                              {"", "Rsqrt", "rsqrt"},
                                              {"Reciprocal", "Inv", "reciprocal"},
                                              {"Relu", "", "relu"},
                                              {"Sigmoid", "", "sigmoid"},
                                              {"", "Silu", "silu"},
                                              {"Tanh", "", "tanh"},
                                              {"Erf", "", "erf"},
                                              {"Floor", "", "floor"},
                                              {"Ceil", "", "ceil"},
                                              {"Round", "Rint", "round"},
                                              {"Sign", "", "sign"},
                                              {"Sin", "", "sin"},
                                              {"Cos", "", "cos"},
                                              {"Softplus", "SoftplusV2", "softplus"},
                                              {"", "Expm1", "expm1"},
                                              {"com.microsoft.Gelu", "GeluV2", "gelu"}})
    table.add(onnx, vendor, rule_of(unary(op)));
  for (const auto& names : Names{{"Add", "AddV2 Adds", "add"},
                                 {"Sub", "Subs", "sub"},
                                 {"Mul", "Muls", "mul"},
                                 {"Div", "RealDiv Divs", "div"},
                                 {"And", "LogicalAnd", "minimum"},
                                 {"Or", "LogicalOr", "maximum"}}) {
    table.add(names[0], names[1], rule_of([op = names[2]](Call& call, Arithmetic chip) {
                return chip(op, call.input(0), second_operand(call));
              }),
              rule_of(profiled_binary(names[2])));
  }
  for (const auto& names : Names{{"Max", "Maximum", "maximum"}, {"Min", "Minimum", "minimum"}}) {
    table.add(
        names[0], names[1], [op = names[2]](Call& call) { return Values{combine_all(call, op)}; },
        rule_of(profiled_binary(names[2])));
  }
  for (const auto& names : Names{{"Equal", "", "equal"},
                                 {"Xor", "NotEqual", "not_equal"},
                                 {"Less", "", "less"},
                                 {"Greater", "", "greater"},
                                 {"LessOrEqual", "LessEqual", "less_equal"},
                                 {"GreaterOrEqual", "GreaterEqual", "greater_equal"}}) {
    table.add(
        names[0], names[1],
        [op = names[2]](Call& call) { return Values{call.operators.compare(op, call.input(0), second_operand(call))}; },
        [op = names[2]](Call& call) {
          const Value& x = call.input(0);
          return Values{call.operators.compare(
              op, x, call.operators.cast(profiled_operand(call, 1, x.type.dtype), x.type.dtype))};
        });
  }
  table.add("", "ForeachAddList", for_each("add", true));
  table.add("", "ForeachMulList", for_each("mul", true));
  table.add("", "ForeachAddScalar", for_each("add", false));
  table.add("", "ForeachMulScalar", for_each("mul", false));
}

}  // namespace

void add_elementwise_rules(Table& table) {
  add_kernel_operations(table);
  const auto add = [&](std::string_view onnx, std::string_view vendor, const Formula& exact,
                       const Formula& from_shapes = {}) {
    table.add(onnx, vendor, rule_of(exact), rule_of(from_shapes));
  };
  const Formula cast_to_output = [](Call& call, Arithmetic) {
    return call.operators.cast(call.input(0), call.output(0).dtype);
  };
  add("Cast", "", [](Call& call, Arithmetic) { return cast(call); }, cast_to_output);
  add("CastLike", "",
      [](Call& call, Arithmetic) { return call.operators.cast(call.input(0), call.input(1).type.dtype); });
  add("Sum", "AddN", [](Call& call, Arithmetic) { return sum(call, false); });
  add("Mean", "", [](Call& call, Arithmetic) { return sum(call, true); });
  add("Pow", "Pows", power, profiled_binary("pow"));
  add("", "Square", [](Call& call, Arithmetic chip) { return chip("mul", call.input(0), call.input(0)); });
  add("Mod", "FloorMod", modulo);
  add("Clip", "ClipByValue ClipByValueV2", clip);
  add("Where", "Select SelectV2",
      [](Call& call, Arithmetic) { return call.operators.where(call.input(0), call.input(1), call.input(2)); });
  add("", "MaskedFill", [](Call& call, Arithmetic) {
    return call.operators.where(call.input(1), profiled_operand(call, 2, call.input(0).type.dtype), call.input(0));
  });
  add("Not", "LogicalNot", [](Call& call, Arithmetic) {
    return call.operators.compare("not_equal", call.input(0), call.operators.scalar(DType::Bool, 1));
  });
  add("IsNaN", "",
      [](Call& call, Arithmetic) { return call.operators.compare("not_equal", call.input(0), call.input(0)); });
  add("IsInf", "", is_infinite);
  // The vendor's Gelu is the approximation.
  add("Gelu", "Gelu", gelu, unary("gelu_tanh"));
  add("Swish", "", [](Call& call, Arithmetic chip) {
    if (call.real("alpha", 1) != 1) throw Unsupported("its alpha is not 1");
    return chip("silu", call.input(0));
  });
  add("PRelu", "", prelu);
  add("LeakyRelu", "", leaky_relu);
  add("Elu", "EluV2", in_fp32([](Call& call, Arithmetic chip, const Value& x) {
        return exponential_unit(chip, x, call.real("alpha", 1), 1);
      }));
  add("Celu", "CeluV2", in_fp32([](Call& call, Arithmetic chip, const Value& x) {
        return exponential_unit(chip, x, call.real("alpha", 1), call.real("alpha", 1));
      }));
  add("Selu", "", in_fp32([](Call& call, Arithmetic chip, const Value& x) {
        return chip("mul", exponential_unit(chip, x, call.real("alpha", 1.67326319), 1),
                    call.real("gamma", 1.05070102));
      }));
  add("HardSigmoid", "", in_fp32([](Call& call, Arithmetic chip, const Value& x) {
        return hard_sigmoid(chip, x, call.real("alpha", 0.2), call.real("beta", 0.5));
      }));
  add("HardSwish", "", in_fp32([](Call&, Arithmetic chip, const Value& x) {
        return chip("mul", x, hard_sigmoid(chip, x, 1.0 / 6, 0.5));
      }));
  add("Softsign", "", [](Call& call, Arithmetic chip) {
    return chip("div", call.input(0), chip("add", chip("abs", call.input(0)), 1));
  });
}

}  // namespace npusim::rules
