#include "graph/replay/task_rules.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace npusim::replay {
namespace {

using mapping::Axes;
using mapping::Unsupported;
using mapping::Value;
using Rule = std::function<Value(TaskCall&)>;

// A kernel that takes mixed types converts on the way, so only a scalar operand may differ here.
Value binary(TaskCall& call, const std::string& op) {
  const DType dtype = call.output(0).dtype;
  const auto operand = [&](std::size_t index) {
    const bool is_scalar = index >= call.inputs.size() || !call.inputs[index] || call.input(index).type.elements() == 1;
    const bool fits = index < call.inputs.size() && call.inputs[index] && call.input(index).type.dtype == dtype;
    const bool has_many = index < call.signature.inputs.size() && call.signature.inputs[index].has_many;
    if (has_many && !call.inputs[index]) call.input(index);  // says that no kernel takes its type
    return is_scalar && !fits ? call.operators.input({dtype, {}}) : call.input(index);
  };
  const Value x = operand(0);
  return call.operators.binary(op, x, operand(1));
}

// The optimiser's operators take lists of tensors, and do the same to each.
Value for_each(TaskCall& call, const std::string& op, bool takes_two_lists) {
  TensorType all{call.output(0).dtype, {0}};
  for (std::size_t i = 0; i < call.signature.outputs.size(); ++i) all.shape[0] += call.output(i).elements();
  call.assumed.emplace_back("the list as one tensor");
  const Value x = call.operators.input(all);
  return call.operators.binary(op, x, call.operators.input(takes_two_lists ? all : TensorType{all.dtype, {}}));
}

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

// The axes that are left over when `kept` is matched against `shape` from one end.
Axes unmatched_axes(const Shape& shape, const Shape& kept, bool from_front) {
  Axes axes;
  std::size_t matched = 0;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::size_t axis = from_front ? i : shape.size() - 1 - i;
    if (matched < kept.size() && shape[axis] == kept[from_front ? matched : kept.size() - 1 - matched]) {
      ++matched;
    } else if (shape[axis] != 1) {
      axes.push_back(static_cast<std::int64_t>(axis));
    }
  }
  if (matched < kept.size()) throw Unsupported("its output is no reduction of its input");
  std::ranges::sort(axes);
  return axes;
}

Value reduce(TaskCall& call, const std::string& op) {
  const Shape& shape = call.input(0).type.shape;
  const Shape& result = call.output(0).shape;
  Axes axes;
  if (shape.size() == result.size()) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] != result[axis]) axes.push_back(static_cast<std::int64_t>(axis));
    }
  } else {
    axes = unmatched_axes(shape, without_ones(result), true);
    if (axes != unmatched_axes(shape, without_ones(result), false)) call.assumed.push_back("axes " + list_text(axes));
  }
  return call.operators.reduce(op, call.input(0), axes, false);
}

// Axes of equal length keep their order, unless nothing would move then.
Value transpose(TaskCall& call) {
  const Shape shape = without_ones(call.input(0).type.shape);
  const Shape result = without_ones(call.output(0).shape);
  if (shape.size() > max_rank || !std::ranges::is_permutation(shape, result)) {
    throw Unsupported("its output is no transpose of its input");
  }
  Axes perm;
  std::optional<std::pair<std::size_t, std::size_t>> twins;
  for (std::size_t i = 0; i < result.size(); ++i) {
    std::int64_t axis = 0;
    for (; shape[axis] != result[i] || std::ranges::count(perm, axis) > 0; ++axis) {
      if (shape[axis] == result[i]) twins = {std::ranges::find(perm, axis) - perm.begin(), i};
    }
    perm.push_back(axis);
  }
  if (twins && call.input(0).type.shape == call.output(0).shape) std::swap(perm[twins->first], perm[twins->second]);
  if (twins) call.assumed.push_back("perm " + list_text(perm));
  return call.operators.transpose(mapping::reshaped(call.input(0), shape), perm);
}

Value along_last_axis(TaskCall& call) {
  if (without_ones(call.input(0).type.shape).size() > 1) call.assumed.emplace_back("the last axis");
  return call.input(0);
}

Value rms_norm(TaskCall& call) {
  const Value& x = call.input(0);
  const std::int64_t columns = std::max<std::int64_t>(call.input(1).type.elements(), 1);
  return call.operators.rms_norm(mapping::reshaped(x, {x.type.elements() / columns, columns}),
                                 call.operators.input({x.type.dtype, {columns}}), std::nullopt);
}

// By type, in lower case.
std::map<std::string, Rule> make_rules() {
  std::map<std::string, Rule> rules;
  const auto add = [&](std::string_view types, const Rule& rule) {
    for (const std::string& type : split(types, ' ')) rules[lower_case(type)] = rule;
  };
  using Names = std::vector<std::pair<std::string, std::string>>;
  for (const auto& names : Names{{"Add AddV2 Adds", "add"},
                                 {"Sub Subs", "sub"},
                                 {"Mul Muls", "mul"},
                                 {"Div RealDiv", "div"},
                                 {"Maximum LogicalOr", "maximum"},
                                 {"Minimum LogicalAnd", "minimum"},
                                 {"Pow Pows", "pow"}}) {
    add(names.first, [op = names.second](TaskCall& call) { return binary(call, op); });
  }
  for (const auto& names : Names{{"Relu", "relu"},
                                 {"Neg", "neg"},
                                 {"Abs", "abs"},
                                 {"Exp", "exp"},
                                 {"Log", "log"},
                                 {"Sqrt", "sqrt"},
                                 {"Rsqrt", "rsqrt"},
                                 {"Reciprocal", "reciprocal"},
                                 {"Sigmoid", "sigmoid"},
                                 {"Swish Silu", "silu"},
                                 {"Tanh", "tanh"},
                                 {"Erf", "erf"},
                                 {"Gelu", "gelu_tanh"},
                                 {"GeluV2", "gelu"},
                                 {"TensorMove Identity", "copy"}}) {
    add(names.first, [op = names.second](TaskCall& call) { return call.operators.unary(op, call.input(0)); });
  }
  for (const auto& names : Names{{"ReduceSum ReduceSumD", "sum"},
                                 {"ReduceMean ReduceMeanD", "mean"},
                                 {"ReduceMax ReduceMaxD", "max"},
                                 {"ReduceMin ReduceMinD", "min"},
                                 {"ReduceProd ReduceProdD", "prod"},
                                 {"ReduceAny ReduceAnyD", "any"},
                                 {"ReduceAll ReduceAllD", "all"}}) {
    add(names.first, [op = names.second](TaskCall& call) { return reduce(call, op); });
  }
  add("ForeachAddList", [](TaskCall& call) { return for_each(call, "add", true); });
  add("ForeachMulList", [](TaskCall& call) { return for_each(call, "mul", true); });
  add("ForeachAddScalar", [](TaskCall& call) { return for_each(call, "add", false); });
  add("ForeachMulScalar", [](TaskCall& call) { return for_each(call, "mul", false); });
  add("Cast", [](TaskCall& call) { return call.operators.cast(call.input(0), call.output(0).dtype); });
  add("ZerosLike OnesLike Fill Fills FillD", [](TaskCall& call) { return call.operators.fill(call.output(0), 0); });
  add("BroadcastTo Expand",
      [](TaskCall& call) { return call.operators.broadcast(call.input(0), call.output(0).shape); });
  add("Transpose TransposeD", transpose);
  add("Softmax SoftmaxV2", [](TaskCall& call) { return call.operators.softmax(along_last_axis(call), -1); });
  add("Cumsum CumsumD", [](TaskCall& call) { return call.operators.cumsum(along_last_axis(call), -1, false, false); });
  add("RmsNorm", rms_norm);
  add("MatMul MatMulV2 MatMulV3 BatchMatMul BatchMatMulV2 BatchMatMulV3 QuantBatchMatmulV3", map_matmul);
  add("FlashAttentionScore", map_training_attention);
  add("PromptFlashAttention IncreFlashAttention FusedInferAttentionScore", map_inference_attention);
  return rules;
}

}  // namespace

const Value& TaskCall::input(std::size_t index) const {
  if (index < inputs.size() && inputs[index]) return *inputs[index];
  throw Unsupported(fmt::format("its input {} is absent, or of a type that no kernel takes", index));
}

const TensorType& TaskCall::output(std::size_t index) const {
  if (index < signature.outputs.size() && signature.outputs[index].type) return *signature.outputs[index].type;
  throw Unsupported(fmt::format("its output {} is absent, or of a type that no kernel takes", index));
}

Value map_task(TaskCall& call) {
  static const std::map<std::string, Rule> rules = make_rules();
  const Signature& signature = call.signature;
  if (!signature.is_on_ai_core) throw Unsupported("it does not run on the AI cores");
  const auto rule = rules.find(lower_case(signature.type));
  if (rule == rules.end()) throw Unsupported("no kernel runs this type");
  if (!signature.unreadable.empty()) throw Unsupported(signature.unreadable);

  const std::vector<mapping::Step>& steps = call.operators.program().steps;
  const std::size_t before = steps.size();
  Value result = rule->second(call);
  // The profile shows a launch even where a change of shape would have done.
  if (steps.size() == before) result = call.operators.unary("copy", result);
  if (steps.size() != before + 1)
    throw Unsupported(steps.size() == before ? "its output is empty" : "it would take several launches");
  const auto is_result = [&](const ProfileTensor& output) {
    return output.type && output.type->dtype == result.type.dtype && output.type->elements() == result.type.elements();
  };
  if (!lower_case(signature.type).starts_with("foreach") && std::ranges::none_of(signature.outputs, is_result)) {
    throw Unsupported(fmt::format("the kernel would give {}, which is not its output", result.type.text()));
  }
  return result;
}

}  // namespace npusim::replay
