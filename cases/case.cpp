#include "cases/case.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "cases/binding.h"
#include "cases/build.h"
#include "compiler/cache.h"
#include "kernels/common/planning.h"

namespace npusim::cases {
namespace {

EntryLayout layout_of(const CaseFile& file, const compiler::Unit& unit, const CompiledKernel& kernel) {
  const compiler::DeviceCode& code = unit.side(kernel.shape().vectors > 0 ? CoreKind::Vector : CoreKind::Cube);
  EntryLayout layout{code.types.at(parameters_symbol)};
  for (const CaseArgument& argument : file.arguments) {
    if (argument.kind != CaseArgument::Kind::Struct) continue;
    const compiler::TypeLayout& type = code.types.at(struct_symbol(argument)).front();
    // As aligned as any struct asks.
    struct alignas(512) Block {
      std::array<char, 512> bytes;
    };
    std::vector<Block> memory(type.outline.bytes / sizeof(Block) + 1);
    reinterpret_cast<void (*)(void*)>(kernel.any_library().symbol(struct_symbol(argument)))(memory.data());
    layout.structs.push_back({type, std::string(reinterpret_cast<const char*>(memory.data()), type.outline.bytes)});
  }
  layout.splits_workspace = std::ranges::any_of(unit.sides, [](const compiler::DeviceCode& side) {
    return !side.kernels.empty() && side.kernels.front().reach.uses.contains("workspace");
  });
  return layout;
}

class CaseKernel : public Kernel {
 public:
  CaseKernel(CaseFile file, const compiler::Unit& unit)
      : file_(std::move(file)),
        kernel_(unit, case_symbol, {}, file_.core),
        binding_(file_, layout_of(file_, unit, kernel_)),
        info_{.name = file_.entry_name(),
              .summary = fmt::format("{} from {} ({})", file_.entry, file_.source.string(),
                                     compiler::digest({unit.sides[0].object, unit.sides[1].object})),
              .tiling_keys = binding_.keys()} {
    const auto typed =
        std::ranges::find_if(file_.arguments, [](const CaseArgument& each) { return each.dtype.has_value(); });
    if (typed != file_.arguments.end()) info_.dtypes = {*typed->dtype};
    check_tuning_space();
  }

  const KernelInfo& info() const override { return info_; }

  Plan plan(const Problem& /*problem*/, Settings tiling) const override {
    Plan plan{.tiling = std::move(tiling), .needs_data = !file_.marks_control, .strict_control = true};
    const LaunchArguments arguments = binding_.apply(plan);
    plan.launches = {kernel_.launch(plan.tiling.integer("blocks"), arguments, file_.patience)};
    plan.launches.front().auto_sync = file_.auto_sync;
    plan.launches.front().name = info_.name;
    std::vector<std::function<Expectation()>> goldens;
    for (const CaseArgument& argument : file_.arguments) {
      if (argument.expectation) goldens.push_back(argument.expectation);
    }
    plan.reference = [goldens](const TensorBytes& /*inputs*/) {
      std::vector<Expectation> expected(goldens.size());
      std::ranges::transform(goldens, expected.begin(), [](const auto& golden) { return golden(); });
      return expected;
    };
    plan.details = {{"case"}};
    plan.details.front().facts.set("core", kernel_.shape().name());
    return plan;
  }

  // Halving or doubling the blocks keeps an even split even.
  TilingSpace tiling_space(const Problem& problem) const override {
    if (!file_.tune.empty()) return file_.tune;
    const std::int64_t cores = kernel_.shape().has_cube ? problem.machine.cube_cores : problem.machine.vector_cores;
    std::vector<std::int64_t> counts = {file_.blocks};
    for (std::int64_t blocks = file_.blocks >> std::countr_zero(static_cast<std::uint64_t>(file_.blocks));
         blocks <= cores; blocks *= 2) {
      counts.push_back(blocks);
    }
    return {integer_axis("blocks", counts)};
  }

 private:
  void check_tuning_space() const {
    for (const TilingAxis& axis : file_.tune) {
      try {
        for (const std::string& value : axis.values)
          Settings::resolve(info_.tiling_keys, {{axis.key, value}}, "tiling key");
      } catch (const InputError& error) {
        file_.root.at("tune").at(axis.key).fail(error.what());
      }
    }
  }

  CaseFile file_;
  CompiledKernel kernel_;
  Binding binding_;
  KernelInfo info_;
};

}  // namespace
}  // namespace npusim::cases

std::shared_ptr<const npusim::Kernel> npusim::load_case(const std::filesystem::path& path) {
  cases::CaseFile file = cases::read_case_file(path);
  const compiler::Unit unit = cases::build_case(file);
  return std::make_shared<cases::CaseKernel>(std::move(file), unit);
}
