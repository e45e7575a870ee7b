#include "cases/case.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "cases/bound_launch.h"
#include "cases/case_tensor.h"
#include "cases/operator_launch.h"
#include "cases/params.h"
#include "cases/steps.h"
#include "compiler/arguments.h"
#include "compiler/tokens.h"
#include "host/platform.h"

namespace npusim::cases {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t most_kept_preparations = 8;

TilingSpace tiling_space_in(const YamlNode& node) {
  TilingSpace space;
  for (const YamlNode& entry : node.entries()) {
    TilingAxis& axis = space.emplace_back(TilingAxis{entry.key()});
    for (const YamlNode& value : entry.items()) axis.values.push_back(value.text());
    if (axis.values.empty()) entry.fail(fmt::format("{} lists no values to try", in_quotes(entry.key())));
  }
  return space;
}

void set(Assignments& assignments, const std::string& key, const std::string& value) {
  const auto known = std::ranges::find(assignments, key, &Assignments::value_type::first);
  (known != assignments.end() ? *known : assignments.emplace_back(key, "")).second = value;
}

// What a tiling changes about the compile of one step.
struct CompileChoices {
  Assignments macros;
  Assignments template_arguments;
  std::optional<std::uint64_t> tiling_key;
};

// The case's launches for one problem and one choice of macros.
struct Preparation {
  std::vector<BoundLaunch> launches;
  std::vector<KeySpec> keys;
  Assignments compiled_keys;            // those that change what is compiled
  std::set<std::string> template_keys;  // of those
  std::vector<std::function<Expectation()>> goldens;
};

class CaseKernel : public UserCode {
 public:
  CaseKernel(YamlNode root, const fs::path& path, const CaseOverrides& overrides)
      : root_(std::move(root)),
        path_(fs::absolute(path)),
        folder_(fs::weakly_canonical(fs::absolute(path).parent_path())),
        steps_(steps_in(root_)),
        defines_(overrides.defines),
        info_{.name = path.stem(), .params = params_in(root_)} {
    if (const YamlNode* tune = root_.find("tune")) tune_ = tiling_space_in(*tune);
    for (const auto& [name, value] : defines_) {
      if (compiler::is_identifier(name) && is_one_line(value)) continue;
      throw InputError(fmt::format("--define is {}; expected a macro's name, '=' and one line",
                                   in_quotes(assignments_text({{name, value}}))));
    }
    const Settings params = Settings::resolve(info_.params, overrides.params, "parameter");
    if (std::ranges::any_of(steps_, &Step::is_operator)) {
      describe_operators(params, overrides.generation);
    } else {
      const Machine any_chip{.generation = overrides.generation};
      describe_kernels(prepared({any_chip, DType::Fp16, params}, {}));
    }
  }

  const KernelInfo& info() const override { return info_; }
  std::vector<KeySpec> tiling_keys_for(const Problem& problem) const override { return prepared(problem, {}).keys; }

  Plan plan(const Problem& problem, Settings tiling) const override {
    Assignments compiled = tiling.assignments();
    std::erase_if(compiled, [keys = prepared(problem, {}).compiled_keys](const auto& given) {
      return std::ranges::count(keys, given.first, &Assignments::value_type::first) == 0;
    });
    const Preparation& preparation = prepared(problem, compiled);
    for (const auto& [key, value] : tiling.entries()) {
      if (std::ranges::count(preparation.keys, key, &KeySpec::name) > 0) continue;
      throw TilingError(fmt::format("with {} there is no tiling key '{}'", assignments_text(compiled), key));
    }
    Plan plan{.params = problem.params, .tiling = std::move(tiling), .strict_control = true};
    for (const BoundLaunch& launch : preparation.launches) launch.add_to(plan);
    plan.needs_data =
        !std::ranges::all_of(preparation.launches, [](const BoundLaunch& each) { return each.file().marks_control; });
    plan.reference = [goldens = preparation.goldens](const TensorBytes& /*inputs*/) {
      std::vector<Expectation> expected(goldens.size());
      std::ranges::transform(goldens, expected.begin(), [](const auto& golden) { return golden(); });
      return expected;
    };
    return plan;
  }

  TilingSpace tiling_space(const Problem& problem) const override {
    const Preparation& preparation = prepared(problem, {});
    if (!tune_.empty()) return checked_tuning_space(preparation.keys);
    TilingSpace space;
    for (const BoundLaunch& launch : preparation.launches)
      std::ranges::move(launch.likely_space(problem.machine), std::back_inserter(space));
    return space;
  }

  Assignments compiled_keys(const Problem& problem) const override { return prepared(problem, {}).compiled_keys; }
  bool has_reference(const Problem& problem) const override { return !prepared(problem, {}).goldens.empty(); }

  std::set<fs::path> sources(const Problem& problem) const override {
    std::set<fs::path> files;
    if (fs::is_regular_file(path_)) files.insert(fs::canonical(path_));
    for (const BoundLaunch& launch : prepared(problem, {}).launches) {
      files.insert(launch.loaded().scan.files.begin(), launch.loaded().scan.files.end());
      if (!launch.file().host) continue;
      const fs::path host =
          existing_path(launch.file().root.at("operator"), folder_, fs::file_type::directory) / "op_host";
      std::error_code absent;
      std::vector<fs::path> roots(fs::recursive_directory_iterator(host, absent), {});
      std::erase_if(roots, [](const fs::path& file) { return !compiler::is_source_name(file); });
      files.merge(scan_sources(roots, launch.file().include_folders).files);
    }
    return files;
  }

 private:
  void describe_kernels(const Preparation& preparation) {
    for (const BoundLaunch& launch : preparation.launches) {
      const CaseFile& file = launch.file();
      info_.summary += fmt::format("{} from {} ({})", file.entry, file.source.string(), launch.loaded().digest);
      if (root_.find("steps") == nullptr) info_.name = file.entry_name();
      for (const CaseArgument& argument : file.arguments) {
        if (argument.dtype && info_.dtypes.empty()) info_.dtypes = {*argument.dtype};
      }
    }
    info_.tiling_keys = preparation.keys;
    checked_tuning_space(preparation.keys);
  }

  // Without a chip there is no tiling, and so no kernel yet.
  void describe_operators(const Settings& params, Generation generation) {
    for (const Step& step : steps_) {
      const YamlNode node = with_params(step.node, params);
      if (step.is_operator()) {
        const Operator& code = operator_of(step, node, defines_of(node, {}), generation);
        info_.summary += fmt::format("{} ({})", code.entry(), code.identity());
        if (root_.find("steps") == nullptr) info_.name = code.entry();
      } else {
        const fs::path source = existing_path(node.at("source"), folder_, fs::file_type::regular);
        info_.summary += compiler::digest({read_file(source, operators::largest_source)});
      }
      const YamlNode* list = node.find(step.is_operator() ? "inputs" : "args");
      for (const YamlNode& argument : list != nullptr ? list->items() : std::vector<YamlNode>()) {
        const std::optional<DType> dtype = stated_dtype(argument, folder_);
        if (dtype && info_.dtypes.empty()) info_.dtypes = {*dtype};
      }
    }
    info_.summary += assignments_text(defines_);
  }

  CompileChoices choices_of(const Step& step, const Problem& problem, const Assignments& compiled) const {
    CompileChoices choices;
    for (const auto& [key, value] : compiled) {
      if (!key.starts_with(step.prefix)) continue;
      const std::string name = key.substr(step.prefix.size());
      if (name == "tiling_key") {
        choices.tiling_key = parse_tiling_key(value);
      } else if (prepared(problem, {}).template_keys.contains(key)) {
        check_template_argument(key, value);
        choices.template_arguments.emplace_back(name, value);
      } else {
        choices.macros.emplace_back(name, value);
      }
    }
    return choices;
  }

  // The file's, then the command line's, then the tiling's.
  Assignments defines_of(const YamlNode& node, const Assignments& tuned) const {
    Assignments defines = defines_in(node);
    for (const Assignments& more : {defines_, tuned}) {
      for (const auto& [name, value] : more) set(defines, name, value);
    }
    return defines;
  }

  const Operator& operator_of(const Step& step, const YamlNode& node, const Assignments& defines,
                              Generation generation) const {
    return operators_.try_emplace({step.prefix, defines, generation}, node, folder_, defines, generation).first->second;
  }

  void add_launch(const Step& step, const Problem& problem, const CompileChoices& choices, SharedTensors& tensors,
                  Preparation& preparation) const {
    const YamlNode node = with_params(step.node, problem.params);
    const Assignments defines = defines_of(node, choices.macros);
    tensors.begin_launch(step.prefix);
    CaseFile file = step.is_operator()
                        ? operator_of(step, node, defines, problem.machine.generation).launch(node, problem, tensors)
                        : read_kernel_launch(node, tensors);
    file.has_padded_tensors = step.is_operator();
    file.step_name = step.prefix;
    file.generation = problem.machine.generation;
    file.defines = defines;
    file.template_arguments = choices.template_arguments;
    if (choices.tiling_key) file.tiling_key = choices.tiling_key;
    for (const CaseArgument& argument : file.arguments) {
      for (const CaseArgument& tensor : argument.members.empty() ? std::span(&argument, 1) : argument.members) {
        if (tensor.expectation) preparation.goldens.push_back(tensor.expectation);
      }
    }
    const BoundLaunch& launch = preparation.launches.emplace_back(std::move(file), step.prefix, shelf_);
    std::ranges::copy(launch.keys(), std::back_inserter(preparation.keys));
    for (const auto& [name, value] : launch.compiled_keys()) {
      preparation.keys.push_back({.name = step.prefix + name, .type = KeySpec::Type::Text});
      preparation.compiled_keys.emplace_back(step.prefix + name, value);
    }
    for (const auto& [name, value] : launch.loaded().alternatives.template_arguments)
      preparation.template_keys.insert(step.prefix + name);
  }

  // A study plans the same problem again and again.
  const Preparation& prepared(const Problem& problem, const Assignments& compiled) const {
    std::string subject = fmt::format("{}\n{}\n{}", problem.machine.architecture().name, problem.params.text(),
                                      assignments_text(compiled));
    if (std::ranges::any_of(steps_, &Step::is_operator)) {
      subject += host::platform_of(problem.machine, 0);
      for (const auto& [name, bytes] : problem.inputs) {
        subject += compiler::digest({name, {reinterpret_cast<const char*>(bytes.data()), bytes.size()}});
      }
    }
    if (preparations_.contains(subject)) return preparations_.at(subject);
    Preparation preparation;
    SharedTensors tensors(folder_);
    for (const Step& step : steps_)
      add_launch(step, problem, choices_of(step, problem, compiled), tensors, preparation);
    if (preparations_.size() == most_kept_preparations) preparations_.clear();
    return preparations_[subject] = std::move(preparation);
  }

  TilingSpace checked_tuning_space(const std::vector<KeySpec>& keys) const {
    TilingSpace space = tune_;
    for (std::size_t i = 0; i < space.size(); ++i) {
      try {
        space[i].key = find_spec(keys, space[i].key, "tiling key").name;
        for (const std::string& value : space[i].values) Settings::resolve(keys, {{space[i].key, value}}, "tiling key");
      } catch (const InputError& error) {
        root_.at("tune").entries()[i].fail(error.what());
      }
    }
    return space;
  }

  YamlNode root_;
  fs::path path_;
  fs::path folder_;
  std::vector<Step> steps_;
  Assignments defines_;
  TilingSpace tune_;
  KernelInfo info_;
  mutable std::map<std::tuple<std::string, Assignments, Generation>, Operator> operators_;
  mutable KernelShelf shelf_;
  mutable std::map<std::string, Preparation> preparations_;
};

}  // namespace
}  // namespace npusim::cases

std::shared_ptr<const npusim::Kernel> npusim::load_case(const std::filesystem::path& path,
                                                        const CaseOverrides& overrides) {
  return std::make_shared<cases::CaseKernel>(YamlNode::load(path), path, overrides);
}

std::shared_ptr<const npusim::Kernel> npusim::load_case(const YamlNode& root, const std::string& name,
                                                        Generation generation) {
  return std::make_shared<cases::CaseKernel>(root, name, CaseOverrides{.generation = generation});
}

npusim::OperatorNames npusim::names_of_operator(const YamlNode& root, Generation generation) {
  const cases::Operator loaded(root, std::filesystem::current_path(), {}, generation);
  OperatorNames names;
  for (const auto& input : loaded.definition().inputs) names.inputs.push_back(input.name);
  for (const auto& output : loaded.definition().outputs) names.outputs.push_back(output.name);
  for (const auto& attribute : loaded.definition().attributes) names.attributes.push_back(attribute.name);
  return names;
}
