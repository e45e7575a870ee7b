#include "cases/bound_launch.h"

#include <fmt/format.h>

#include <algorithm>

#include "cases/prelude.h"
#include "compiler/cache.h"
#include "kernels/common/planning.h"
#include "tiling/knobs.h"

namespace npusim::cases {
namespace {

using Kind = CaseArgument::Kind;

// An operator's tiling argument has the struct that its kernel turned out to read.
CaseFile completed(CaseFile file, const std::string& tiling_struct) {
  if (!file.host) return file;
  CaseArgument& tiling = file.arguments.back();
  tiling.struct_name = tiling_struct;
  if (!tiling_struct.empty()) return file;
  tiling.kind = Kind::Tensor;
  tiling.tensor = struct_tensor(tiling.tensor.name, tiling.struct_bytes);
  return file;
}

EntryLayout layout_of(const CaseFile& file, const compiler::Unit& unit, const CompiledKernel& kernel) {
  const compiler::DeviceCode& code = unit.side(kernel.shape().vectors > 0 ? CoreKind::Vector : CoreKind::Cube);
  EntryLayout layout{code.types.at(parameters_symbol)};
  for (const CaseArgument& argument : file.arguments) {
    if (argument.kind != Kind::Struct) continue;
    const compiler::TypeLayout& type = code.types.at(struct_symbol(argument)).front();
    // As aligned as any struct asks.
    struct alignas(512) Block {
      std::array<char, 512> bytes;
    };
    std::vector<Block> memory(type.outline.bytes / sizeof(Block) + 1);
    reinterpret_cast<void (*)(void*)>(kernel.any_library().symbol(struct_symbol(argument)))(memory.data());
    layout.structs.push_back({type, std::string(reinterpret_cast<const char*>(memory.data()), type.outline.bytes)});
  }
  const auto uses = [&](const std::string& what) {
    return std::ranges::any_of(unit.sides, [&](const compiler::DeviceCode& side) {
      return !side.kernels.empty() && side.kernels.front().reach.uses.contains(what);
    });
  };
  layout.splits_workspace = uses("workspace");
  layout.sends_messages = uses("messages");
  return layout;
}

SourceScan scan_of(const CaseFile& file) {
  std::vector<std::filesystem::path> roots = file.tiling_headers;
  roots.insert(roots.begin(), file.source);
  return scan_sources(roots, file.include_folders);
}

// All that the compile depends on and a problem or a tiling can change.
std::string signature_of(const CaseFile& file) {
  return fmt::format("{}\n{}\n{}\n{}\n{}\n{}", index_of(file.generation), file.step_name, file.entry,
                     assignments_text(file.template_arguments), file.host ? file.host->written_struct : "",
                     definitions(file));
}

}  // namespace

std::shared_ptr<const LoadedKernel> KernelShelf::load(const CaseFile& file) {
  std::shared_ptr<const LoadedKernel>& loaded = kernels_[signature_of(file)];
  if (loaded) return loaded;
  const BuiltCase built = build_case(file);
  const CompiledKernel kernel(built.unit, case_symbol, {}, built.core);
  loaded = std::make_shared<LoadedKernel>(LoadedKernel{
      kernel, layout_of(completed(file, built.tiling_struct), built.unit, kernel), built.tiling_struct,
      compiler::digest({built.unit.sides[0].object, built.unit.sides[1].object}), built.alternatives, scan_of(file)});
  return loaded;
}

BoundLaunch::BoundLaunch(CaseFile file, const std::string& prefix, KernelShelf& shelf)
    : loaded_(shelf.load(file)),
      file_(completed(std::move(file), loaded_->tiling_struct)),
      prefix_(prefix),
      binding_(file_, loaded_->layout, prefix) {}

Assignments BoundLaunch::compiled_keys() const {
  Assignments values;
  for (const Assignments& more : {Assignments{{"tiling_key", std::to_string(file_.tiling_key.value_or(0))}},
                                  file_.defines, loaded_->alternatives.template_arguments, loaded_->scan.open_macros}) {
    for (const auto& [name, value] : more) {
      if (std::ranges::count(keys(), prefix_ + name, &KeySpec::name) == 0 &&
          std::ranges::count(values, name, &Assignments::value_type::first) == 0) {
        values.emplace_back(name, value);
      }
    }
  }
  return values;
}

// An operator's host code has split the work among its blocks, and has chosen the key that suits the problem.
TilingSpace BoundLaunch::likely_space(const Machine& machine) const {
  const std::int64_t cores = loaded_->kernel.shape().has_cube ? machine.cube_cores : machine.vector_cores;
  TilingSpace space = {file_.host ? integer_axis(prefix_ + "blocks", {file_.blocks, cores})
                                  : block_counts(prefix_ + "blocks", file_.blocks, cores)};
  Plan usual;
  binding_.apply(usual);
  Assignments values = usual.tiling.assignments();
  for (const auto& [name, value] : compiled_keys()) values.emplace_back(prefix_ + name, value);
  std::ranges::move(knobs_among(values), std::back_inserter(space));
  const std::set<std::uint64_t>& tested = loaded_->alternatives.tiling_keys;
  if (file_.host || tested.size() < 2) return space;
  TilingAxis& axis = space.emplace_back(TilingAxis{prefix_ + "tiling_key"});
  for (const std::uint64_t key : tested) axis.values.push_back(std::to_string(key));
  return space;
}

void BoundLaunch::add_to(Plan& plan) const {
  const LaunchArguments arguments = binding_.apply(plan);
  Launch& launch = plan.launches.emplace_back(
      loaded_->kernel.launch(plan.tiling.choose(prefix_ + "blocks", file_.blocks), arguments, file_.patience));
  launch.name = file_.entry_name();
  launch.auto_sync = file_.auto_sync;
  launch.has_padded_tensors = file_.has_padded_tensors;
  Settings& facts = plan.details.emplace_back(FactGroup{prefix_ + "case"}).facts;
  facts.set("core", loaded_->kernel.shape().name());
  if (!file_.host) return;
  for (const std::string& limit : file_.host->limits)
    plan.warnings.push_back({FaultKind::Unmodelled, limit, {}, Severity::Warning});
  const std::uint64_t key = file_.tiling_key.value_or(0);
  if (!plan.tiling.has(prefix_ + "tiling_key")) {
    plan.tiling.set(prefix_ + "tiling_key",
                    key <= INT64_MAX ? Settings::Value(static_cast<std::int64_t>(key)) : std::to_string(key));
  }
  facts.set("operator", file_.host->operator_type);
  facts.set("workspace_bytes", file_.host->workspace_bytes);
  facts.set("tiling_bytes", std::ssize(file_.arguments.back().struct_bytes));
  if (!loaded_->tiling_struct.empty()) facts.set("struct", loaded_->tiling_struct);
  if (!binding_.arrays().entries().empty()) plan.details.push_back({prefix_ + "tiling_arrays", binding_.arrays()});
}

}  // namespace npusim::cases
