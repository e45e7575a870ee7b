#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "flow/services.h"

namespace npusim::flow {
namespace {

// The product of the axes before the last `kept` ones.
std::int64_t leading_count(const TensorType& type, std::int64_t kept) {
  return element_count({type.shape.begin(), type.shape.end() - std::min(kept, type.rank())});
}

// Replaces each "$N" by the length of that axis of the input.
std::string with_axis_lengths(const std::string& text, const TensorType& input) {
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    if (text[at] != '$') {
      result += text[at++];
      continue;
    }
    const std::size_t end = std::min(text.find_first_not_of("-0123456789", at + 1), text.size());
    const std::optional<std::int64_t> axis = parse_integer(text.substr(at + 1, end - at - 1));
    if (!axis) throw InputError(fmt::format("in {}, '$' must be followed by an axis, as in $0", in_quotes(text)));
    result += std::to_string(input.shape[mapping::checked_axis(*axis, input.rank())]);
    at = end;
  }
  return result;
}

class Parameters {
 public:
  Parameters(const Work& work, const KernelInfo& kernel, const TensorType& input) : kernel_(kernel) {
    for (const auto& [key, value] : params_for(work, input)) values_.emplace_back(lower_case(key), value);
    checked_ = Settings::resolve(kernel.params, values_, "parameter");
  }

  const Assignments& values() const { return values_; }
  const Settings& checked() const { return checked_; }  // as the work gives them, with the kernel's defaults
  bool is_given(std::string_view key) const {
    return std::ranges::count(values_, key, &Assignments::value_type::first) > 0;
  }

  // Does nothing if the key has a value, or the kernel does not have the key.
  void offer(const std::string& key, const std::string& value) {
    if (!is_given(key) && std::ranges::count(kernel_.params, key, &KeySpec::name) > 0) values_.emplace_back(key, value);
  }
  std::int64_t choose(const std::string& key, std::int64_t value) {
    if (is_given(key) && checked_.has(key)) return checked_.integer(key);
    offer(key, std::to_string(value));
    return value;
  }

 private:
  const KernelInfo& kernel_;
  Assignments values_;
  Settings checked_;
};

// How many pieces of this many elements the input has.
std::int64_t pieces_in(const TensorType& input, const Shape& piece) {
  const std::int64_t elements = element_count(piece);
  if (elements == 0 || input.elements() % elements != 0) {
    throw InputError(
        fmt::format("the input is no whole number of the {} pieces that the parameters describe", shape_text(piece)));
  }
  return input.elements() / elements;
}

// With one input, B is the node's own weight, so the batch adds rows to A.
void offer_matmul(const std::vector<TensorType>& inputs, Parameters& params) {
  const TensorType& a = inputs.front();
  if (a.rank() == 0) throw InputError("a matrix product takes no scalar");
  const bool trans_a = params.checked().flag("trans_a") && a.rank() > 1;
  const std::int64_t k = params.choose("k", a.shape.rbegin()[trans_a ? 1 : 0]);
  if (inputs.size() > 1 && inputs[1].rank() > 1) {
    const bool trans_b = params.checked().flag("trans_b");
    if (inputs[1].shape.rbegin()[trans_b ? 0 : 1] != k || inputs[1].dtype != a.dtype) {
      throw InputError(
          fmt::format("{} and {} cannot be multiplied: their depths or types differ", a.text(), inputs[1].text()));
    }
    params.choose("n", inputs[1].shape.rbegin()[trans_b ? 1 : 0]);
    params.choose("batch", leading_count(inputs[1], 2));
  }
  if (!params.is_given("m")) {
    const auto batch = std::ranges::find(params.values(), "batch", &Assignments::value_type::first);
    params.choose("m", pieces_in(a, {batch == params.values().end() ? 1 : *parse_integer(batch->second), k}));
  } else if (!params.is_given("batch")) {
    params.choose("batch", pieces_in(a, {params.checked().integer("m"), k}));
  }
}

void offer_attention(const std::vector<TensorType>& inputs, Parameters& params) {
  const bool heads_first = params.checked().word("layout") == "bnsd";
  const auto length = [](const TensorType& type, std::int64_t from_end) {
    return type.rank() > from_end ? type.shape.rbegin()[from_end] : 1;
  };
  const TensorType& q = inputs.front();
  if (inputs.size() > 1 && (inputs[1].dtype != q.dtype || length(inputs[1], 0) != length(q, 0))) {
    throw InputError(fmt::format("queries {} do not go with keys {}", q.text(), inputs[1].text()));
  }
  const Shape one = {params.choose("heads", length(q, heads_first ? 2 : 1)),
                     params.choose("sq", length(q, heads_first ? 1 : 2)), params.choose("head_dim", length(q, 0))};
  if (!params.is_given("batch")) params.choose("batch", pieces_in(q, one));
  params.choose("kv_heads", inputs.size() > 1 ? length(inputs[1], heads_first ? 2 : 1) : one[0]);
  params.choose("skv", inputs.size() > 1 ? length(inputs[1], heads_first ? 1 : 2) : one[1]);
}

}  // namespace

Assignments params_for(const Work& work, const TensorType& input) {
  Assignments params = work.params;
  for (auto& [key, value] : params) value = with_axis_lengths(value, input);
  return params;
}

std::vector<TensorType> map_kernel(const Work& work, const std::vector<TensorType>& inputs,
                                   mapping::Operators& operators) {
  const std::shared_ptr<const Kernel> kernel = find_kernel(work.target);
  const std::string& name = kernel->info().name;
  const TensorType& first = inputs.front();
  Parameters params(work, kernel->info(), first);
  if (name == "matmul") offer_matmul(inputs, params);
  if (name == "fa") offer_attention(inputs, params);
  params.offer("shape", mapping::param_text(first.shape));
  if (inputs.size() > 1)
    params.offer(name == "scatter_mean" ? "index_shape" : "shape2", mapping::param_text(inputs[1].shape));

  std::vector<TensorType> outputs;
  for (mapping::Value& value :
       operators.launch({kernel, work.dtype.value_or(first.dtype), params.values(), work.tiling}, {})) {
    outputs.push_back(std::move(value.type));
  }
  if (outputs.empty() || first.rank() == 0 || outputs.front().rank() == 0) return outputs;
  // Gives back the leading axes that were folded together for the kernel.
  Shape unfolded = first.shape;
  unfolded.back() = outputs.front().shape.back();
  if ((name == "matmul" || name == "fa") && element_count(unfolded) == outputs.front().elements()) {
    outputs.front().shape = unfolded;
  }
  return outputs;
}

}  // namespace npusim::flow
