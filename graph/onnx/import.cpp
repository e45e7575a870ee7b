#include "graph/onnx/import.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "base/interrupt.h"
#include "base/text.h"
#include "graph/rules/table.h"

namespace npusim::model {
namespace {

using mapping::Unsupported;
using mapping::Value;
using rules::Values;

constexpr const char* no_kernel = "no kernel runs this operator";
constexpr const char* unknown_input = "an input has no known shape, or a type that the chip lacks";

std::string dims_text(const std::vector<Dim>& dims) {
  std::vector<std::string> texts;
  texts.reserve(dims.size());
  for (const Dim& dim : dims) texts.push_back(dim.size >= 0 ? std::to_string(dim.size) : dim.symbol);
  return "[" + joined(texts, ", ") + "]";
}

class Importer {
 public:
  Importer(const ModelFile& file, const ImportOptions& options, mapping::Operators& operators)
      : file_(file), options_(options), operators_(operators), bindings_(options.bindings) {}

  Import run() {
    bind_dims();
    for (const StoredTensor& tensor : file_.initializers) {
      met_double_ = met_double_ || tensor.was_double;
      define(tensor.name,
             tensor.type ? std::optional(operators_.constant(*tensor.type, tensor.contents)) : std::nullopt);
    }
    add_inputs();
    for (const Node& node : file_.nodes) {
      throw_if_interrupted();
      try {
        add_node(node);
      } catch (const InputError& error) {
        throw InputError(fmt::format("node {} ({}): {}", in_quotes(node.name), node.op, error.what()));
      }
    }
    for (const Declared& output : file_.outputs) {
      const std::optional<Value>& value = value_of(output.name);
      if (value) operators_.program().tensors[value->tensor].is_result = true;
      if (const auto stated = type_of(output); value && stated && stated->elements() != value->type.elements()) {
        import_.notes.push_back(fmt::format("the model declares output {} as {}, but it is {}", in_quotes(output.name),
                                            stated->text(), value->type.text()));
      }
      import_.outputs.push_back({output.name, value});
    }
    if (met_double_) import_.notes.emplace_back("the model has doubles, which the chip lacks; they run as fp32");
    std::ranges::copy(bindings_.finish(), std::back_inserter(import_.notes));
    sum_up_missing();
    return std::move(import_);
  }

 private:
  void bind_dims() {
    std::set<std::string> symbols;
    for (const Declared& input : file_.inputs) {
      for (const Dim& dim : input.dims.value_or(std::vector<Dim>{})) {
        if (dim.size < 0) symbols.insert(dim.symbol);
      }
    }
    for (const auto& [symbol, text] : options_.dims) {
      if (!symbols.contains(symbol)) {
        throw InputError(
            fmt::format("no input has a size named {}; {}", in_quotes(symbol),
                        symbols.empty() ? "all are fixed" : suggestion(symbol, {symbols.begin(), symbols.end()})));
      }
      const std::int64_t size = parse_integer(text).value_or(-1);
      if (size < 0 || size > max_elements) {
        throw InputError(
            fmt::format("size {} is {}; expected 0 to {}", in_quotes(symbol), in_quotes(text), max_elements));
      }
      if (!import_.dims.emplace(symbol, size).second)
        throw InputError(fmt::format("size {} is given twice", in_quotes(symbol)));
    }
    for (const Declared& input : file_.inputs) {
      if (const auto given = options_.inputs.find(input.name); given != options_.inputs.end()) {
        bind_to(input, *given->second.type);
      }
    }
    std::vector<std::string> unbound;
    for (const std::string& symbol : symbols) {
      if (!import_.dims.contains(symbol)) unbound.push_back(fmt::format("{} {}=N", options_.dims_option, symbol));
    }
    if (!unbound.empty()) throw InputError("the model has symbolic sizes; bind them with " + joined(unbound, " "));
  }

  void bind_to(const Declared& input, const TensorType& type) {
    const auto fail = [&](const std::string& detail) {
      throw InputError(fmt::format("input {} is given as {}, but the model takes {}{}{}", in_quotes(input.name),
                                   type.text(), input.dtype ? name_of(*input.dtype) : "another type",
                                   input.dims ? dims_text(*input.dims) : "", detail));
    };
    if (input.dtype != type.dtype || (input.dims && input.dims->size() != type.shape.size())) fail("");
    for (std::size_t axis = 0; input.dims && axis < type.shape.size(); ++axis) {
      const Dim& dim = (*input.dims)[axis];
      const std::int64_t size =
          dim.size >= 0 ? dim.size : import_.dims.emplace(dim.symbol, type.shape[axis]).first->second;
      if (size != type.shape[axis]) fail(dim.size >= 0 ? "" : fmt::format(" with {}={}", dim.symbol, size));
    }
  }

  std::optional<TensorType> type_of(const Declared& declared) const {
    if (!declared.dtype || !declared.dims) return std::nullopt;
    TensorType type{*declared.dtype, {}};
    for (const Dim& dim : *declared.dims) {
      if (dim.size < 0 && !import_.dims.contains(dim.symbol)) return std::nullopt;
      type.shape.push_back(dim.size >= 0 ? dim.size : import_.dims.at(dim.symbol));
    }
    return type;
  }

  Value fixed_input(const std::string& name, const std::optional<TensorType>& type, const std::string& text) {
    std::vector<double> values;
    for (const std::string& piece : split(text, '+')) {
      const std::optional<std::int64_t> value = parse_integer(piece);
      if (!value)
        throw InputError(fmt::format("--value {} is {}; expected integers, as in 0+2", name, in_quotes(text)));
      values.push_back(static_cast<double>(*value));
    }
    if (!type || type->elements() != std::ssize(values)) {
      throw InputError(fmt::format("--value {} has {} numbers, but the input is {}", name, values.size(),
                                   type ? type->text() : "no tensor of known shape"));
    }
    if (!is_floating(type->dtype) && mapping::decoded(type->dtype, mapping::encoded(type->dtype, values)) != values)
      throw InputError(
          fmt::format("--value {} is {}, which {} cannot hold", name, in_quotes(text), name_of(type->dtype)));
    return operators_.constant(*type, values);
  }

  void add_inputs() {
    std::vector<std::string> names;
    for (const Declared& input : file_.inputs) {
      names.push_back(input.name);
      met_double_ = met_double_ || input.was_double;
      const auto given = options_.inputs.find(input.name);
      const auto fixed = std::ranges::find(options_.values, input.name, &Assignments::value_type::first);
      std::optional<Value> value;
      if (fixed != options_.values.end()) {
        value = fixed_input(input.name, type_of(input), fixed->second);
      } else if (given != options_.inputs.end()) {
        value = operators_.input(*given->second.type, given->second.contents);
      } else if (const std::optional<TensorType> type = type_of(input)) {
        value = operators_.input(*type);
      } else if (input.dtype) {
        throw InputError(
            fmt::format("input {} has no shape; state one in the model, or give --data", in_quotes(input.name)));
      }
      define(input.name, value);
      import_.inputs.push_back({input.name, value});
    }
    for (const auto& [name, text] : options_.values) {
      if (std::ranges::count(options_.values, name, &Assignments::value_type::first) > 1)
        throw InputError(fmt::format("--value {} is given twice", in_quotes(name)));
      if (std::ranges::count(names, name) > 0) continue;
      throw InputError(fmt::format("--value: no input is named {}; {}", in_quotes(name), suggestion(name, names)));
    }
  }

  void define(const std::string& name, const std::optional<Value>& value) {
    if (!values_.emplace(name, value).second) throw InputError(fmt::format("{} is defined twice", in_quotes(name)));
  }

  const std::optional<Value>& value_of(const std::string& name) const {
    const auto found = values_.find(name);
    if (found != values_.end()) return found->second;
    throw InputError(
        fmt::format("{} is neither an input, an initializer nor the output of an earlier node", in_quotes(name)));
  }

  Values map_node(rules::Call& call, bool inputs_are_known) {
    const Node& node = call.node;
    const rules::Rule* rule = rules::Table::for_node(node);
    if (rule == nullptr && !bindings_.has(node.op)) throw Unsupported(no_kernel);
    if (!inputs_are_known) throw Unsupported(unknown_input);
    // The Ascend importer is lenient with CumSum.
    if (node.domain.empty() && node.op != "CumSum") check_against_schema(node, call.opset);
    Values outputs = bindings_.map(call, rule);
    for (std::size_t i = outputs.size(); i < node.outputs.size(); ++i) {
      if (call.wants(i)) throw Unsupported(fmt::format("no kernel gives its output {}", i));
    }
    if (!call.assumed.empty()) {
      const std::string note = fmt::format("{} is timed assuming {}", node.op, joined(call.assumed, "; "));
      if (std::ranges::count(import_.notes, note) == 0) import_.notes.push_back(note);
    }
    return outputs;
  }

  // The node takes no time, but its results have their shapes for the nodes after it, where those can be known.
  static std::vector<std::optional<Value>> skip_node(const rules::Call& call, bool inputs_are_known) {
    try {
      return call.skip(inputs_are_known ? call.output_types() : call.declared);
    } catch (const InputError&) {
      return call.skip(call.declared);  // a form newer than the library
    }
  }

  void add_node(const Node& node) {
    if (node.outputs.empty()) throw InputError("it has no output");
    const auto opset = file_.opsets.find(node.domain);
    if (opset == file_.opsets.end() && node.domain.empty()) throw InputError("the model imports no standard opset");
    rules::Call call{node, opset != file_.opsets.end() ? opset->second : 1, operators_};
    std::vector<mapping::Step>& steps = operators_.program().steps;
    ImportedNode imported{node.name, node.domain.empty() ? node.op : node.domain + "." + node.op};
    imported.first_step = steps.size();
    bool inputs_are_known = true;
    for (const std::string& name : node.inputs) {
      const std::optional<Value>& input = call.inputs.emplace_back(name.empty() ? std::nullopt : value_of(name));
      if (input) imported.inputs.push_back(input->type);
      inputs_are_known = inputs_are_known && (input || name.empty());
    }
    for (const std::string& name : node.outputs) {
      const auto declared = file_.declared.find(name);
      call.declared.push_back(declared != file_.declared.end() ? type_of(declared->second) : std::nullopt);
    }

    std::vector<std::optional<Value>> outputs;
    try {
      std::ranges::copy(map_node(call, inputs_are_known), std::back_inserter(outputs));
    } catch (const Unsupported& error) {
      imported.skipped = error.what();
      steps.resize(imported.first_step);
      outputs = skip_node(call, inputs_are_known);
    }
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      if (!call.wants(i)) continue;
      define(node.outputs[i], outputs[i]);
      if (outputs[i]) imported.outputs.push_back(outputs[i]->type);
    }
    met_double_ = met_double_ || call.met_double;
    imported.end_step = steps.size();
    import_.nodes.push_back(std::move(imported));
  }

  void sum_up_missing() {
    std::map<std::pair<std::string, std::string>, std::size_t> positions;
    std::size_t count = 0;
    for (const ImportedNode& node : import_.nodes) {
      if (node.skipped.empty()) continue;
      const auto [position, is_new] = positions.try_emplace({node.op, node.skipped}, import_.missing.size());
      if (is_new) import_.missing.push_back({node.op, node.skipped});
      import_.missing[position->second].nodes.push_back(node.name);
      ++count;
    }
    if (count == 0) return;
    if (!options_.skip_unsupported) {
      // Nodes that only follow an unsupported one are not what the user must act on.
      const auto follows = [](const Missing& missing) { return missing.reason == unknown_input; };
      if (!std::ranges::all_of(import_.missing, follows)) std::erase_if(import_.missing, follows);
      throw InputError(fmt::format("the model has unsupported operators:\n{}{} times the rest",
                                   missing_text(import_.missing), options_.skip_option));
    }
    import_.notes.push_back(fmt::format("{} of the {} nodes are missing from the total", count, import_.nodes.size()));
  }

  const ModelFile& file_;
  const ImportOptions& options_;
  mapping::Operators& operators_;
  rules::Bindings bindings_;
  std::unordered_map<std::string, std::optional<Value>> values_;
  bool met_double_ = false;
  Import import_;
};

}  // namespace

Import import_model(const ModelFile& file, const ImportOptions& options, mapping::Operators& operators) {
  // The library's shape inference crashes on some malformed nodes, so a worker process tries the model first.
  const auto try_out = [&](std::size_t) {
    Importer(file, options, operators).run();
    return std::string();
  };
  run_jobs(1, 1, try_out, [&](std::size_t, const JobOutcome& outcome) {
    if (outcome.kind == JobOutcome::Kind::Returned) return;
    const bool died = outcome.kind == JobOutcome::Kind::Died;
    throw InputError(
        fmt::format("{}: {}{}", file.path, died ? "a node is malformed; in shape inference " : "", outcome.text));
  });
  return Importer(file, options, operators).run();
}

std::string missing_text(const std::vector<Missing>& missing) {
  std::string text;
  for (const auto& [op, reason, nodes] : missing) {
    const std::string others = nodes.size() > 1 ? fmt::format(" and {} more", nodes.size() - 1) : "";
    text += fmt::format("  {} (node {}{}): {}\n", op, in_quotes(nodes.front()), others, reason);
  }
  return text;
}

}  // namespace npusim::model
