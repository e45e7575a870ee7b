// ONNX's elementwise operators. Those that the kernel lacks are spelled with several launches of it.

#include <fmt/format.h>

#include "base/text.h"
#include "graph/onnx/node_call.h"

namespace npusim::model {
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

// Before opset 7 the second operand could line up with any axis of the first.
Value second_operand(const NodeCall& call) {
  Value y = call.input(1);
  if (call.opset >= 7 || call.attribute<std::int64_t>("axis") == nullptr) return y;
  const std::int64_t rank = call.input(0).type.rank();
  y.type.shape.resize(std::max(y.type.rank(), rank - mapping::checked_axis(call.integer("axis", 0), rank)), 1);
  return y;
}

Value combine_all(const NodeCall& call, const std::string& op) {
  Value result = call.input(0);
  for (std::size_t i = 1; i < call.inputs.size(); ++i) result = call.operators.binary(op, result, call.input(i));
  return result;
}

Value cast(NodeCall& call) {
  const std::int64_t to = call.integer("to", 0);
  if (!dtype_of(to)) throw Unsupported(fmt::format("the chip has no type for ONNX's type {}", to));
  call.met_double = is_double(to);
  return call.operators.cast(call.input(0), *dtype_of(to));
}

Value power(const NodeCall& call, Arithmetic chip) {
  const Value& x = call.input(0);
  const Value& y = call.input(1);
  if (call.operators.is_constant(y) && y.type.elements() == 1 && y.type.rank() <= x.type.rank()) {
    const double exponent = call.operators.values_of(y)->front();
    if (exponent == 2) return chip("mul", x, x);
    if (exponent == 3) return chip("mul", chip("mul", x, x), x);
  }
  return chip("pow", x, call.operators.cast(second_operand(call), x.type.dtype));
}

Value clip(const NodeCall& call, Arithmetic chip) {
  Value x = call.input(0);
  if (const auto* low = call.attribute<double>("min")) x = chip("maximum", x, *low);
  if (call.has(1)) x = chip("maximum", x, call.input(1));
  if (const auto* high = call.attribute<double>("max")) x = chip("minimum", x, *high);
  return call.has(2) ? chip("minimum", x, call.input(2)) : x;
}

Value leaky(Arithmetic chip, const Value& x, const Value& slope) {
  const Value negative = chip("mul", chip("minimum", x, 0), slope);
  return chip("add", chip("relu", x), negative);
}

// x above zero, and alpha * (exp(x / scale) - 1) below.
Value exponential_unit(Arithmetic chip, const Value& x, double alpha, double scale) {
  const Value negative = chip("mul", chip("sub", chip("exp", chip("div", chip("minimum", x, 0), scale)), 1), alpha);
  return chip("add", chip("relu", x), negative);
}

Value hard_sigmoid(Arithmetic chip, const Value& x, double alpha, double beta) {
  return chip("minimum", chip("relu", chip("add", chip("mul", x, alpha), beta)), 1);
}

// This form does not overflow for large x.
Value softplus(Arithmetic chip, const Value& x) {
  const Value tail = chip("log", chip("add", chip("exp", chip("neg", chip("abs", x))), 1));
  return chip("add", chip("relu", x), tail);
}

Value with_dtype(Value value, DType dtype) {
  value.type.dtype = dtype;
  return value;
}

// On the bits as integers, y + condition * (x - y) is exact, also for infinities and NaN.
Value where(const NodeCall& call, Arithmetic chip) {
  const DType dtype = call.input(1).type.dtype;
  if (call.input(2).type.dtype != dtype) throw InputError("its two choices differ in type");
  const std::int64_t width = bits_of(dtype);
  const DType bits = width == 8 ? DType::Int8 : width == 16 ? DType::Int16 : width == 32 ? DType::Int32 : DType::Int64;
  const Value y = with_dtype(call.input(2), bits);
  const Value gap = chip("sub", with_dtype(call.input(1), bits), y);
  return with_dtype(chip("add", chip("mul", gap, call.operators.cast(call.input(0), bits)), y), dtype);
}

Value differs(Arithmetic chip, const Value& x, const Value& y) {
  return with_dtype(chip("abs", chip("sub", with_dtype(x, DType::Int8), with_dtype(y, DType::Int8))), DType::Bool);
}

Value negated(Arithmetic chip, const Value& x) { return differs(chip, x, chip.operators.scalar(DType::Bool, 1)); }

// The kernel compares only floating types. Two integers differ when their wrapped difference is not zero.
Value comparison(Arithmetic chip, const std::string& op, const Value& x, const Value& y) {
  if (is_floating(x.type.dtype)) return chip(op, x, y);
  if (x.type.dtype == DType::Bool) return comparison(chip, op, with_dtype(x, DType::Int8), with_dtype(y, DType::Int8));
  const Value gap = op == "equal" ? chip("sub", x, y)
                                  : chip("sub", chip("maximum", x, y), op == "less" || op == "greater_equal" ? x : y);
  const Value is_apart = chip.operators.cast(gap, DType::Bool);
  return op.ends_with("equal") ? negated(chip, is_apart) : is_apart;
}

Value gelu(const NodeCall& call, Arithmetic chip) {
  const auto* form = call.attribute<std::string>("approximate");
  if (form != nullptr && *form != "tanh" && *form != "none")
    throw InputError(fmt::format("'approximate' is {}; expected none or tanh", in_quotes(*form)));
  return chip(form != nullptr && *form == "tanh" ? "gelu_tanh" : "gelu", call.input(0));
}

}  // namespace

void add_elementwise_rules(std::map<std::string, Rule>& rules) {
  const auto add = [&](const std::string& op, const std::function<Value(NodeCall&, Arithmetic)>& rule) {
    rules[op] = [rule](NodeCall& call) { return Values{rule(call, {call.operators})}; };
  };
  using Names = std::vector<std::pair<std::string, std::string>>;
  for (const auto& names : Names{{"Abs", "abs"},
                                 {"Neg", "neg"},
                                 {"Exp", "exp"},
                                 {"Log", "log"},
                                 {"Sqrt", "sqrt"},
                                 {"Reciprocal", "reciprocal"},
                                 {"Relu", "relu"},
                                 {"Sigmoid", "sigmoid"},
                                 {"Tanh", "tanh"},
                                 {"Erf", "erf"},
                                 {"Floor", "floor"},
                                 {"Ceil", "ceil"},
                                 {"Round", "round"},
                                 {"Sign", "sign"}}) {
    add(names.first, [op = names.second](NodeCall& call, Arithmetic chip) { return chip(op, call.input(0)); });
  }
  for (const auto& names :
       Names{{"Add", "add"}, {"Sub", "sub"}, {"Mul", "mul"}, {"Div", "div"}, {"And", "minimum"}, {"Or", "maximum"}}) {
    add(names.first,
        [op = names.second](NodeCall& call, Arithmetic chip) { return chip(op, call.input(0), second_operand(call)); });
  }
  for (const auto& names : Names{{"Equal", "equal"},
                                 {"Less", "less"},
                                 {"Greater", "greater"},
                                 {"LessOrEqual", "less_equal"},
                                 {"GreaterOrEqual", "greater_equal"}}) {
    add(names.first, [op = names.second](NodeCall& call, Arithmetic chip) {
      return comparison(chip, op, call.input(0), second_operand(call));
    });
  }
  for (const auto& names : Names{{"Sum", "add"}, {"Max", "maximum"}, {"Min", "minimum"}}) {
    add(names.first, [op = names.second](NodeCall& call, Arithmetic) { return combine_all(call, op); });
  }
  add("Mean", [](NodeCall& call, Arithmetic chip) {
    return chip("div", combine_all(call, "add"), static_cast<double>(call.inputs.size()));
  });
  add("Cast", [](NodeCall& call, Arithmetic) { return cast(call); });
  add("CastLike",
      [](NodeCall& call, Arithmetic) { return call.operators.cast(call.input(0), call.input(1).type.dtype); });
  add("Pow", power);
  add("Clip", clip);
  add("Where", where);
  add("Gelu", gelu);
  add("Xor", [](NodeCall& call, Arithmetic chip) { return differs(chip, call.input(0), second_operand(call)); });
  add("Not", [](NodeCall& call, Arithmetic chip) { return negated(chip, call.input(0)); });
  add("PRelu", [](NodeCall& call, Arithmetic chip) { return leaky(chip, call.input(0), call.input(1)); });
  add("LeakyRelu", [](NodeCall& call, Arithmetic chip) {
    const Value& x = call.input(0);
    const double alpha = call.real("alpha", 0.01);
    if (alpha > 0 && alpha <= 1) return chip("maximum", x, chip("mul", x, alpha));
    return leaky(chip, x, call.operators.scalar(x.type.dtype, alpha));
  });
  add("Elu",
      [](NodeCall& call, Arithmetic chip) { return exponential_unit(chip, call.input(0), call.real("alpha", 1), 1); });
  add("Celu", [](NodeCall& call, Arithmetic chip) {
    return exponential_unit(chip, call.input(0), call.real("alpha", 1), call.real("alpha", 1));
  });
  add("Selu", [](NodeCall& call, Arithmetic chip) {
    return chip("mul", exponential_unit(chip, call.input(0), call.real("alpha", 1.67326319), 1),
                call.real("gamma", 1.05070102));
  });
  add("HardSigmoid", [](NodeCall& call, Arithmetic chip) {
    return hard_sigmoid(chip, call.input(0), call.real("alpha", 0.2), call.real("beta", 0.5));
  });
  add("HardSwish", [](NodeCall& call, Arithmetic chip) {
    return chip("mul", call.input(0), hard_sigmoid(chip, call.input(0), 1.0 / 6, 0.5));
  });
  add("Softplus", [](NodeCall& call, Arithmetic chip) { return softplus(chip, call.input(0)); });
  add("Softsign", [](NodeCall& call, Arithmetic chip) {
    return chip("div", call.input(0), chip("add", chip("abs", call.input(0)), 1));
  });
}

}  // namespace npusim::model
