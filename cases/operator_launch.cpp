#include "cases/operator_launch.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/files.h"
#include "base/text.h"
#include "cases/case_tensor.h"
#include "cases/numbers.h"
#include "cases/operator_attributes.h"
#include "cases/operator_types.h"
#include "cases/vendor_types.h"
#include "compiler/sdk.h"
#include "compiler/tokens.h"
#include "host/platform.h"
#include "runtime/compiled_kernel.h"

namespace npusim::cases {
namespace fs = std::filesystem;
namespace {

using Kind = CaseArgument::Kind;
using operators::Call, operators::CallTensor, operators::CallTensors, operators::Definition, operators::Parameter;

constexpr Bytes largest_host_input = 16 * mebibyte;
// A rank and eight lengths.
constexpr std::int64_t words_of_a_shape = 9;

// Lays the operator's own errors at the launch's line.
template <class Action>
auto blaming(const YamlNode& launch, const Action& action) {
  try {
    return action();
  } catch (const InputError& error) {
    launch.at("operator").fail(error.what());
  }
}

// The tensors of an input or output.
std::span<CaseArgument> tensors_of(CaseArgument& argument) {
  if (argument.kind == Kind::List) return argument.members;
  return {&argument, argument.kind == Kind::Absent ? 0U : 1U};
}

CaseArgument given_tensor(const std::string& name, const YamlNode& node, TensorSpec spec) {
  return {.name = name, .node = node, .tensor = std::move(spec)};
}

// One call of the operator, worked out in the order of its members.
class CallReader {
 public:
  CallReader(const operators::OperatorHost& host, const YamlNode& launch, const Problem& problem,
             SharedTensors& tensors)
      : host_(host),
        definition_(host.definition()),
        launch_(launch),
        problem_(problem),
        tensors_(tensors),
        unlisted_(launch.with_children({})),
        call_{.platform = host::platform_of(problem.machine, problem.machine.hbm_bytes),
              .attributes = attributes_of(definition_, launch, problem.params),
              .is_deterministic = is_set(launch, "deterministic")} {}

  // Adds the arguments.
  operators::Tiling read(CaseFile& file) {
    read_inputs();
    name_outputs();
    Combinations combinations(definition_.type, type_choices(), launch_);
    describe_inputs(combinations);
    infer_types(combinations);
    read_outputs(combinations);
    operators::Tiling tiling = blaming(launch_, [&] { return host_.tile(call_); });
    if (tiling.clears_outputs) give_initial_values(combinations.column());
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      const VendorType* type = vendor_type_numbered(combinations.type(i));
      if (type != nullptr) arguments_[i].dtype = type->dtype;
      arguments_[i].format = combinations.format(i);
    }
    file.arguments = std::move(arguments_);
    return tiling;
  }

 private:
  std::size_t inputs() const { return definition_.inputs.size(); }
  const Parameter& parameter(std::size_t i) const {
    return i < inputs() ? definition_.inputs[i] : definition_.outputs[i - inputs()];
  }

  // One for each parameter; those that the case leaves out have an empty node.
  void add_arguments(const std::vector<Parameter>& parameters, const std::string& what) {
    const std::size_t first = arguments_.size();
    std::vector<std::string> names;
    for (const Parameter& each : parameters) {
      names.push_back(each.name);
      arguments_.push_back({.name = each.name, .node = unlisted_, .is_output = what == "output"});
    }
    const YamlNode* list = launch_.find(what + "s");
    for (const YamlNode& node : list != nullptr ? list->items() : std::vector<YamlNode>()) {
      node.allow_keys(tensor_keys({"name", "output", "list", "absent", "format", "origin_shape"}));
      const std::size_t index =
          position_of(node, std::string(trimmed(node.at("name").text())), names, definition_.type, what);
      CaseArgument& argument = arguments_[first + index];
      if (is_listed(argument)) node.fail(fmt::format("{} '{}' is listed twice", what, argument.name));
      argument.node = node;
      if (const YamlNode* dtype = node.find("dtype")) argument.dtype = dtype_in(*dtype);
      if (is_set(node, "absent")) {
        if (!parameters[index].is_optional) node.fail(fmt::format("{} '{}' is not optional", what, argument.name));
        argument.kind = Kind::Absent;
      } else if (parameters[index].is_list) {
        tensors_.split_list(argument);
      } else if (node.find("list") != nullptr) {
        node.fail(fmt::format("{} takes one tensor as '{}', not a 'list'", definition_.type, argument.name));
      }
    }
  }

  static bool is_listed(const CaseArgument& argument) { return !argument.node.entries().empty(); }

  void read_inputs() {
    add_arguments(definition_.inputs, "input");
    for (std::size_t i = 0; i < inputs(); ++i) {
      CaseArgument& input = arguments_[i];
      if (!is_listed(input) && !parameter(i).is_optional) {
        launch_.fail(fmt::format("{} needs its input '{}'; list it under 'inputs'", definition_.type, input.name));
      }
      if (!is_listed(input)) input.kind = Kind::Absent;
      for (CaseArgument& tensor : tensors_of(input)) {
        tensors_.read(tensor);
        // Some operators change an input without saying so.
        if (tensor.tensor.role == TensorRole::Output) tensor.tensor.role = TensorRole::InOut;
        if (!tensor.dtype) tensor.node.at("dtype");
      }
    }
  }

  // Decides how many tensors each output has, and which of them are earlier ones.
  void name_outputs() {
    add_arguments(definition_.outputs, "output");
    const auto given = std::span(arguments_).first(inputs());
    const auto first_list = std::ranges::find(given, Kind::List, &CaseArgument::kind);
    for (std::size_t i = inputs(); i < arguments_.size(); ++i) {
      CaseArgument& output = arguments_[i];
      // By the vendor's rule, an output with an input's name is that input.
      const auto same = std::ranges::find(given, output.name, &CaseArgument::name);
      if (same != given.end() && same->kind == Kind::Absent) output.kind = Kind::Absent;
      if (parameter(i).is_list && !is_listed(output)) {
        const auto model = same != given.end() ? same : first_list;
        if (model == given.end()) {
          launch_.fail(
              fmt::format("output '{}' is a list; give it under 'outputs', with one item for each tensor in "
                          "its 'list'",
                          output.name));
        }
        output.kind = Kind::List;
        output.tensor.name = tensors_.private_name(output.name + ".output_list");
        for (std::size_t n = 0; n < tensors_of(*model).size(); ++n) {
          output.members.push_back(
              {.name = fmt::format("{}.{}", output.name, n), .node = unlisted_, .is_output = true});
        }
      }
      const std::span<CaseArgument> overwritten = same != given.end() ? tensors_of(*same) : std::span<CaseArgument>();
      for (std::size_t n = 0; CaseArgument& tensor : tensors_of(output)) {
        if (n < overwritten.size()) tensor.tensor.name = overwritten[n++].tensor.name;
        if (tensor.tensor.name.empty() && !is_listed(output)) tensor.tensor.name = tensors_.private_name(tensor.name);
        if (const TensorSpec* earlier = tensors_.meant_by(tensor); earlier != nullptr && !tensor.dtype) {
          tensor.dtype = earlier->dtype;
        }
      }
    }
  }

  std::vector<TypeChoice> type_choices() {
    std::vector<TypeChoice> choices;
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      const std::span<CaseArgument> tensors = tensors_of(arguments_[i]);
      TypeChoice& choice = choices.emplace_back(TypeChoice{&parameter(i), arguments_[i].node, !tensors.empty()});
      if (tensors.empty()) continue;
      if (tensors.front().dtype) choice.type = vendor_type(*tensors.front().dtype).number;
      if (const YamlNode* format = tensors.front().node.find("format")) choice.format = format_in(*format);
    }
    return choices;
  }

  static CallTensor described(const CaseArgument& tensor, int format) {
    const YamlNode* origin = tensor.node.find("origin_shape");
    return {.type = vendor_type(tensor.tensor.dtype).number,
            .format = format,
            .has_shape = true,
            .shape = tensor.tensor.shape,
            .origin_shape = origin != nullptr ? shape_in(*origin) : tensor.tensor.shape};
  }

  // What the tensor will hold at the launch.
  std::string values_of(const CaseArgument& input) const {
    const TensorSpec& spec = input.tensor;
    const auto refuse = [&](const std::string& reason) {
      input.node.fail(
          fmt::format("the host code of {} reads the values of '{}', {}", definition_.type, input.name, reason));
    };
    if (tensors_.is_written(spec.name)) refuse("so an earlier launch cannot compute them; give them in the case");
    if (spec.bytes() > largest_host_input) {
      refuse(fmt::format("which has {} B; the limit for that is {} B", spec.bytes(), largest_host_input));
    }
    std::vector<std::uint8_t> bytes(spec.bytes());
    if (const auto given = problem_.inputs.find(spec.name); given != problem_.inputs.end()) {
      std::copy_n(given->second.begin(), std::min(given->second.size(), bytes.size()), bytes.begin());
    } else if (spec.generate) {
      spec.generate(bytes);
    } else if (!bytes.empty()) {
      refuse("so it needs 'values', 'file', 'fill' or 'range'");
    }
    return {bytes.begin(), bytes.end()};
  }

  void describe_inputs(const Combinations& combinations) {
    for (std::size_t i = 0; i < inputs(); ++i) {
      std::vector<CallTensor>& row = call_.inputs.emplace_back();
      for (CaseArgument& tensor : tensors_of(arguments_[i])) {
        row.push_back(described(tensor, combinations.format(i)));
        if (!parameter(i).is_read_by_host) continue;
        row.back().data = values_of(tensor);
        tensor.tensor.is_control = true;
      }
    }
    for (std::size_t i = inputs(); i < arguments_.size(); ++i) {
      call_.outputs.emplace_back(tensors_of(arguments_[i]).size(),
                                 CallTensor{ge::DT_UNDEFINED, combinations.format(i)});
    }
  }

  void infer_types(Combinations& combinations) {
    std::optional<CallTensors> inferred;
    for (std::size_t i = inputs(); i < arguments_.size(); ++i) {
      const std::span<CaseArgument> tensors = tensors_of(arguments_[i]);
      if (tensors.empty() || tensors.front().dtype) continue;
      if (!inferred) inferred = blaming(launch_, [&] { return host_.infer_types(call_); });
      combinations.prefer(i, inferred->at(i - inputs()).at(0).type);
      if (const auto stated = type_in_file(tensors.front().node, tensors_.folder())) {
        combinations.prefer(i, vendor_type(stated->dtype).number);
      }
    }
    for (std::size_t i = inputs(); i < arguments_.size(); ++i) {
      for (std::size_t n = 0; CaseArgument& tensor : tensors_of(arguments_[i])) {
        if (!tensor.dtype) tensor.dtype = vendor_type_numbered(combinations.type(i))->dtype;
        call_.outputs[i - inputs()][n++].type = vendor_type(*tensor.dtype).number;
      }
    }
  }

  // Nothing if neither the operator's inference nor its definition gives one.
  std::optional<Shape> inferred_shape(std::size_t index, std::size_t member) {
    if (!definition_.infers_shapes) {
      const auto source = std::ranges::find(definition_.inputs, parameter(index).shape_from, &Parameter::name);
      const std::size_t input = source - definition_.inputs.begin();
      if (input < inputs() && member < call_.inputs[input].size()) return call_.inputs[input][member].shape;
    }
    if (!inferred_shapes_) inferred_shapes_ = blaming(launch_, [&] { return host_.infer_shapes(call_); });
    const CallTensor& tensor = inferred_shapes_->at(index - inputs()).at(member);
    const bool is_known = tensor.has_shape && tensor.shape.size() <= max_rank &&
                          std::ranges::all_of(tensor.shape, [](std::int64_t length) { return length >= 0; });
    if (is_known) blaming(launch_, [&] { return element_count(tensor.shape); });
    return is_known ? std::optional(tensor.shape) : std::nullopt;
  }

  void read_outputs(const Combinations& combinations) {
    CallTensors outputs(definition_.outputs.size());
    for (std::size_t i = inputs(); i < arguments_.size(); ++i) {
      for (std::size_t n = 0; CaseArgument& tensor : tensors_of(arguments_[i])) {
        std::optional<Shape> shape;
        if (tensor.node.find("shape") == nullptr && tensors_.meant_by(tensor) == nullptr) {
          shape = inferred_shape(i, n);
          if (!shape && parameter(i).is_optional && !is_listed(tensor)) {
            tensor.kind = Kind::Absent;
            continue;
          }
          if (!shape && !type_in_file(tensor.node, tensors_.folder())) {
            tensor.node.fail(
                fmt::format("{} does not infer the shape of '{}'; list it under 'outputs' with its 'shape'",
                            definition_.type, tensor.name));
          }
        }
        tensors_.read(tensor, shape ? &*shape : nullptr);
        outputs[i - inputs()].push_back(described(tensor, combinations.format(i)));
        ++n;
      }
    }
    call_.outputs = std::move(outputs);
  }

  // The vendor's runtime fills these before the launch.
  void give_initial_values(std::size_t column) {
    for (std::size_t i = inputs(); i < arguments_.size(); ++i) {
      const std::vector<double>& values = parameter(i).initial_values;
      for (CaseArgument& tensor : values.empty() ? std::span<CaseArgument>() : tensors_of(arguments_[i])) {
        TensorSpec& spec = tensor.tensor;
        const double value = values[std::min(column, values.size() - 1)];
        const std::string element =
            encoded(is_floating(spec.dtype) ? Settings::Value(value) : std::llround(value), {spec.dtype});
        spec.generate = repeater(element);
      }
    }
  }

  const operators::OperatorHost& host_;
  const Definition& definition_;
  const YamlNode& launch_;
  const Problem& problem_;
  SharedTensors& tensors_;
  const YamlNode unlisted_;
  Call call_;
  std::vector<CaseArgument> arguments_;  // the inputs, then the outputs
  std::optional<CallTensors> inferred_shapes_;
};

// Then the vendor's build gives the kernel none of the host's classes.
bool defines_a_registered_struct(const std::string& kernel_sources, const operators::Tiling& tiling) {
  const std::vector<std::string_view> tokens = compiler::tokenize(kernel_sources);
  const auto is_defined = [&](const auto& registered) {
    const std::array<std::string_view, 2> definition = {registered.second, "{"};
    return !std::ranges::search(tokens, definition).empty();
  };
  return std::ranges::count(tokens, "REGISTER_TILING_DEFAULT") > 0 &&
         std::ranges::any_of(tiling.registered, is_defined);
}

HostChoices choices_of(const Definition& definition, const operators::Tiling& tiling) {
  HostChoices choices{.operator_type = definition.type,
                      .workspace_bytes = static_cast<Bytes>(tiling.workspace_bytes),
                      .written_struct = tiling.written_struct,
                      .registered_structs = tiling.registered,
                      .limits = tiling.limits};
  if (tiling.clears_outputs) choices.limits.insert("filling the outputs before the launch takes no time");
  for (const operators::StructDeclaration& declaration : tiling.structs) {
    // The kernel has the library's own.
    if (!declaration.file.starts_with(compiler::sdk_folder().string())) choices.declarations += declaration.code;
  }
  return choices;
}

}  // namespace

Operator::Operator(const YamlNode& launch, const fs::path& case_folder, const Assignments& defines,
                   Generation generation) {
  const fs::path path = existing_path(launch.at("operator"), case_folder, fs::file_type::directory);
  const std::vector<fs::path> includes = paths_in(launch.find("include"), case_folder, fs::file_type::directory);
  const YamlNode* type = launch.find("type");
  compiler::Words options;
  for (const auto& [name, value] : defines) options.push_back(fmt::format("-D{}={}", name, value));
  const std::string type_name(type != nullptr ? trimmed(type->text()) : "");
  const double patience = patience_in(launch);
  blaming(launch, [&] {
    host_ = std::make_unique<operators::OperatorHost>(operators::Folder(path, includes, generation), type_name, options,
                                                      patience);
    const Definition& definition = host_->definition();
    const auto or_type = [&](const std::string& name) { return name.empty() ? definition.type : name; };
    kernel_ = host_->folder().kernel(or_type(definition.kernel_file), or_type(definition.kernel_entry));
    kernel_includes_ = host_->folder().kernel_includes();
    flat_tree_ = host_->folder().flat_tree();
    options_ = build_options(host_->folder(), definition.type);
  });
  for (const auto& [name, value] : defines) options_.doubtful_macros.erase(name);
}

std::string Operator::identity() const { return compiler::digest({host_->identity(), kernel_sources()}); }

std::string Operator::kernel_sources() const {
  std::string texts;
  for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(kernel_.file.parent_path()), {})) {
    std::error_code absent;
    if (is_regular_file(path, absent) && matches_any({".h", ".hpp", ".cpp"}, path.extension())) {
      texts += read_file(path, operators::largest_source);
    }
  }
  return texts;
}

CaseFile Operator::launch(const YamlNode& launch, const Problem& problem, SharedTensors& tensors) const {
  CaseFile file{.root = launch, .folder = tensors.folder(), .source = kernel_.file, .auto_sync = options_.auto_sync};
  read_common_keys(file);
  const Definition& definition = host_->definition();
  const operators::Tiling tiling = CallReader(*host_, launch, problem, tensors).read(file);
  const auto refuse = [&](const std::string& what) {
    launch.at("operator").fail(fmt::format("the tiling function of {} asks for {}", definition.type, what));
  };
  if (tiling.blocks < 1 || tiling.blocks > max_blocks) {
    refuse(fmt::format("{} blocks; SetBlockDim takes 1 to {}", tiling.blocks, max_blocks));
  }
  if (std::cmp_greater(tiling.workspace_bytes, problem.machine.hbm_bytes)) {
    refuse(fmt::format("a workspace of {} B, but the chip has {} B of HBM", tiling.workspace_bytes,
                       problem.machine.hbm_bytes));
  }
  file.entry = kernel_.entry;
  file.include_folders = kernel_includes_;
  file.blocks = tiling.blocks;
  file.tiling_key = tiling.key;
  file.host = choices_of(definition, tiling);
  if (!tiling.registered.empty() && defines_a_registered_struct(kernel_sources(), tiling))
    file.host->declarations.clear();
  file.host->flat_tree = flat_tree_;
  file.host->macros = options_.macros;
  for (const std::string& name : options_.doubtful_macros) {
    file.host->limits.insert(
        fmt::format("CMake is not run, so {} is left undefined, as it depends on a condition or a variable; give it "
                    "under 'defines'",
                    name));
  }
  if (is_directory(host_->folder().path() / "op_api") || is_directory(host_->folder().path() / "op_host/op_api"))
    file.host->limits.insert("the operator's aclnn wrapper, which may cast, transpose or clear tensors, is not run");
  for (CaseArgument& argument : file.arguments) {
    for (const CaseArgument& tensor : tensors_of(argument)) file.marks_control |= is_set(tensor.node, "control");
  }

  const YamlNode node = launch.with_children({});
  if (const std::int64_t count = std::ranges::count_if(definition.outputs, &Parameter::is_shaped_by_kernel)) {
    file.arguments.push_back(given_tensor("output_shapes", node,
                                          {tensors.private_name("output_shapes"),
                                           DType::Uint64,
                                           {count, words_of_a_shape},
                                           TensorRole::InOut,
                                           false,
                                           repeater(std::string(1, '\0'))}));
  }
  // The operator's size has the system's part in it.
  const Bytes user_bytes = std::max<Bytes>(file.host->workspace_bytes - system_workspace_bytes, 0);
  file.arguments.push_back(given_tensor(
      "workspace", node, {tensors.private_name("workspace"), DType::Uint8, {user_bytes}, TensorRole::Workspace}));
  file.arguments.push_back({.kind = Kind::Struct,
                            .name = "tiling",
                            .node = node,
                            .tensor = {.name = tensors.private_name("tiling")},
                            .struct_bytes = tiling.data});
  return file;
}

}  // namespace npusim::cases
