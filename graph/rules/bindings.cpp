#include "graph/rules/bindings.h"

#include <fmt/format.h>

#include <algorithm>

#include <fmt/ranges.h>
#include "base/text.h"
#include "base/yaml.h"
#include "cases/case.h"

namespace npusim::rules {
namespace {

// The type, without its domain, and the path.
std::pair<std::string, std::string> parse_binding(const std::string& option) {
  const std::size_t equals = option.find('=');
  if (equals == std::string::npos || equals == 0 || equals + 1 == option.size())
    throw InputError(fmt::format("--bind is {}; expected TYPE=PATH", in_quotes(option)));
  const std::string type = option.substr(0, equals);
  return {type.substr(type.rfind('.') + 1), option.substr(equals + 1)};
}

bool is_setting(const TensorType& type) {
  return !is_floating(type.dtype) && type.elements() <= std::int64_t{max_rank};
}

bool fits(const TensorSpec& spec, const TensorType& type) {
  return spec.dtype == type.dtype && element_count(spec.shape) == type.elements() &&
         (spec.shape.size() < 2 || type.rank() < 2 || spec.shape.back() == type.shape.back());
}

// The call's numeric attributes, and the lengths that the case's shapes give as the bare name of a param. Shapes line
// up at their ends, and the case's first axis takes any that are left over.
Assignments params_for(const Call& call, const YamlNode& root, const std::vector<KeySpec>& keys,
                       const std::map<std::string, TensorType>& types) {
  Assignments params;
  const auto set = [&](const std::string& name, const std::string& value) {
    if (std::ranges::count(keys, name, &KeySpec::name) > 0 &&
        std::ranges::count(params, name, &Assignments::value_type::first) == 0)
      params.emplace_back(name, value);
  };
  for (const char* list : {"args", "inputs", "outputs"}) {
    if (root.find(list) == nullptr) continue;
    for (const YamlNode& tensor : root.at(list).items()) {
      const auto type = types.find(tensor.at("name").text());
      const YamlNode* shape = tensor.find("shape");
      if (type == types.end() || shape == nullptr) continue;
      std::vector<std::string> names = shape->is_scalar() ? std::vector{shape->text()} : std::vector<std::string>();
      for (std::size_t i = 0; shape->is_list() && i < shape->items().size(); ++i)
        names.push_back(shape->items()[i].text());
      for (Shape rest = type->second.shape; !names.empty(); names.pop_back()) {
        set(names.back(), std::to_string(names.size() == 1 || rest.empty() ? element_count(rest) : rest.back()));
        if (!rest.empty()) rest.pop_back();
      }
    }
  }
  for (const Attribute& attribute : call.node.attributes) {
    if (const auto* integer = std::get_if<std::int64_t>(&attribute.value))
      set(attribute.name, std::to_string(*integer));
    if (const auto* real = std::get_if<double>(&attribute.value)) set(attribute.name, fmt::format("{:.7g}", *real));
  }
  return params;
}

// The tensors and attributes of a case that runs an operator folder as this call.
std::string operator_case(const Call& call, const OperatorNames& names,
                          const std::vector<std::optional<TensorType>>& outputs) {
  const auto tensor = [](const std::string& name, const TensorType& type, const std::string& more) {
    return fmt::format("- {{name: {}, dtype: {}, shape: [{}]{}}}\n", yaml_scalar(name), name_of(type.dtype),
                       fmt::join(type.shape, ", "), more);
  };
  std::string text = "inputs:\n";
  for (std::size_t i = 0; i < names.inputs.size(); ++i) {
    if (!call.has(i)) continue;
    // The host code may read axes and the like.
    const auto values = is_setting(call.input(i).type) ? call.operators.values_of(call.input(i)) : std::nullopt;
    text += tensor(names.inputs[i], call.input(i).type,
                   values ? fmt::format(", values: [{:.0f}]", fmt::join(*values, ", ")) : "");
  }
  text += "outputs:\n";
  for (std::size_t i = 0; i < std::min(names.outputs.size(), outputs.size()); ++i) {
    if (outputs[i]) text += tensor(names.outputs[i], *outputs[i], "");
  }
  text += "attrs:\n";
  for (const auto& [name, value] : call.node.attributes) {
    if (std::ranges::count(names.attributes, name) == 0) continue;
    std::visit(
        [&]<class T>(const T& given) {
          if constexpr (std::is_same_v<T, std::string>) {
            text += fmt::format("  {}: {}\n", yaml_scalar(name), yaml_scalar(given));
          } else if constexpr (std::is_arithmetic_v<T> || std::ranges::range<T>) {
            text += fmt::format("  {}: {}\n", yaml_scalar(name), given);
          }
        },
        value);
  }
  return text;
}

}  // namespace

// A case's input and output tensors stand for the call's, in order.
class Bindings::Target {
 public:
  Target(const std::string& type, std::string path, Generation generation)
      : path_(std::move(path)), generation_(generation) {
    if (!std::filesystem::is_directory(path_)) {
      root_ = YamlNode::load(path_);
      kernel_ = load_case(path_, {.generation = generation});
      return;
    }
    // The folder's one operator may stand for a type of another name.
    const std::string folder = fmt::format("operator: {}\n", yaml_scalar(path_));
    try {
      header_ = fmt::format("{}type: {}\n", folder, yaml_scalar(type));
      names_ = names_of_operator(YamlNode::parse(header_, path_), generation);
    } catch (const InputError&) {
      header_ = folder;
      names_ = names_of_operator(YamlNode::parse(header_, path_), generation);
    }
  }

  // Throws InputError if it does not fit.
  Values run(Call& call) {
    const std::vector<std::optional<TensorType>> expected = call.is_profiled ? call.declared : call.output_types();
    const mapping::PlannedLaunch& planned = plan(call, expected);
    Values inputs = call.present_inputs();
    const std::vector<const TensorSpec*> takes = tensors_of(planned, true);
    // Axes and the like are built into a case.
    while (!inputs.empty() && is_setting(inputs.back().type) &&
           (inputs.size() > takes.size() || !fits(*takes[inputs.size() - 1], inputs.back().type)))
      inputs.pop_back();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (i >= takes.size()) throw InputError(fmt::format("it has no tensor for input {}", i));
      require_fit(*takes[i], inputs[i].type);
      // The operator's input may have other readers.
      if (takes[i]->role == TensorRole::InOut && !call.is_profiled) inputs[i] = call.operators.unary("copy", inputs[i]);
    }
    Values outputs = call.operators.append(planned, inputs);
    const std::vector<const TensorSpec*> gives = tensors_of(planned, false);
    if (gives.empty()) throw InputError("it has no output; mark one with 'output: true'");
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (i < expected.size() && expected[i]) {
        require_fit(*gives[i], *expected[i]);
        outputs[i].type = *expected[i];
      } else if (!inputs.empty() && fits(*gives[i], {gives[i]->dtype, inputs.front().type.shape})) {
        outputs[i].type.shape = inputs.front().type.shape;
      }
    }
    return outputs;
  }

 private:
  static std::vector<const TensorSpec*> tensors_of(const mapping::PlannedLaunch& planned, bool inputs) {
    std::vector<const TensorSpec*> tensors;
    for (const TensorSpec& spec : planned.tensors) {
      if (spec.role == TensorRole::InOut || spec.role == (inputs ? TensorRole::Input : TensorRole::Output))
        tensors.push_back(&spec);
    }
    return tensors;
  }

  static void require_fit(const TensorSpec& spec, const TensorType& type) {
    if (fits(spec, type)) return;
    throw InputError(fmt::format("its {} is {}, not {}", in_quotes(spec.name),
                                 TensorType{spec.dtype, spec.shape}.text(), type.text()));
  }

  const mapping::PlannedLaunch& plan(const Call& call, const std::vector<std::optional<TensorType>>& expected) {
    mapping::LaunchCache& cache = call.operators.cache();
    if (!kernel_) {
      const std::string text = header_ + operator_case(call, names_, expected);
      if (!by_case_.contains(text)) by_case_[text] = load_case(YamlNode::parse(text, path_), "operator", generation_);
      return cache.plan({by_case_.at(text)}, path_);
    }
    const mapping::PlannedLaunch& by_default = cache.plan({kernel_}, path_);
    std::map<std::string, TensorType> types;
    const Values inputs = call.present_inputs();
    for (std::size_t i = 0; const TensorSpec* spec : tensors_of(by_default, true)) {
      if (i < inputs.size()) types[spec->name] = inputs[i++].type;
    }
    for (std::size_t i = 0; const TensorSpec* spec : tensors_of(by_default, false)) {
      if (i < expected.size() && expected[i]) types[spec->name] = *expected[i];
      ++i;
    }
    return cache.plan({.kernel = kernel_, .params = params_for(call, root_, kernel_->info().params, types)}, path_);
  }

  std::string path_;
  Generation generation_;
  YamlNode root_;  // these two of a case file
  std::shared_ptr<const Kernel> kernel_;
  std::string header_;  // these three of an operator folder, which gets a case for each distinct call
  OperatorNames names_;
  std::map<std::string, std::shared_ptr<const Kernel>> by_case_;
};

Bindings::Bindings(const std::vector<std::string>& options, Generation generation) {
  for (const std::string& option : options) {
    const auto [type, path] = parse_binding(option);
    Binding& binding = bindings_[lower_case(type)];
    if (binding.target) throw InputError(fmt::format("--bind names {} twice", in_quotes(type)));
    binding = {"--bind " + option, std::make_shared<Target>(type, path, generation)};
  }
}

Bindings Bindings::of_unknown_types(std::vector<std::string> options, Generation generation) {
  std::erase_if(options, [](const std::string& option) { return Table::for_profile(parse_binding(option).first); });
  return {options, generation};
}

bool Bindings::has(const std::string& type) const { return bindings_.contains(lower_case(type)); }

Values Bindings::map(Call& call, const Rule* rule) {
  const auto found = bindings_.find(lower_case(call.node.op));
  if (found == bindings_.end()) return (*rule)(call);
  // The arithmetic of shapes is no launch, and later nodes need its results beforehand.
  const Values inputs = call.present_inputs();
  if (rule != nullptr && !inputs.empty() &&
      std::ranges::all_of(inputs, [&](const Value& input) { return call.operators.is_foldable(input); }))
    return (*rule)(call);
  Binding& binding = found->second;
  std::vector<mapping::Step>& steps = call.operators.program().steps;
  const std::size_t before = steps.size();
  try {
    Values outputs = binding.target->run(call);
    ++binding.fitted;
    return outputs;
  } catch (const InputError& error) {
    steps.resize(before);
    if (binding.misfits++ == 0) binding.first_misfit = error.what();
    if (rule == nullptr) throw Unsupported(fmt::format("{} does not fit it: {}", binding.option, error.what()));
  }
  return (*rule)(call);
}

std::vector<std::string> Bindings::finish() const {
  std::vector<std::string> notes;
  for (const auto& [type, binding] : bindings_) {
    if (binding.fitted + binding.misfits == 0)
      throw InputError(binding.option + ": there is no operator of this type to run");
    if (binding.fitted == 0)
      throw InputError(fmt::format("{} fits no operator of this type: {}", binding.option, binding.first_misfit));
    if (binding.misfits == 0) continue;
    notes.push_back(fmt::format("{} fits {} of {} uses, and the rest run as they would without it; of the first, {}",
                                binding.option, binding.fitted, binding.fitted + binding.misfits,
                                binding.first_misfit));
  }
  return notes;
}

}  // namespace npusim::rules
