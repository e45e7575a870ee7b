#include "cases/case.h"

#include <fmt/format.h>

#include <algorithm>

#include "ascendc/api/system.h"
#include "ascendc/device_entry.h"
#include "base/error.h"
#include "cases/binding.h"
#include "cases/build.h"
#include "cases/guard.h"
#include "kernels/common/planning.h"

namespace npusim::source {
namespace {

std::shared_ptr<const Library> load(const Build& build, CoreKind kind, bool is_used) {
  return is_used ? std::make_shared<const Library>(build.library(kind)) : nullptr;
}

KernelEntry entry_of(std::shared_ptr<const Library> library, const std::vector<PassedValue>& passed,
                     std::optional<std::size_t> workspace, double timeout_seconds) {
  if (!library) return {};
  return device_entry([library = std::move(library), passed, workspace, timeout_seconds](KernelArguments tensors) {
    // On the stack, which is abandoned if the launch ends early.
    std::array<const void*, max_arguments> values{};
    std::ranges::transform(passed, values.begin(), [&](const PassedValue& value) {
      return value.tensor ? static_cast<const void*>(&tensors[*value.tensor]) : value.bytes.data();
    });
    if (workspace) AscendC::SetSysWorkspace(tensors[*workspace]);
    run_guarded(*library, values.data(), timeout_seconds);
  });
}

class CaseKernel : public Kernel {
 public:
  CaseKernel(CaseFile file, const Build& build)
      : file_(std::move(file)),
        shape_(build.shape),
        cube_(load(build, CoreKind::Cube, shape_.has_cube)),
        vector_(load(build, CoreKind::Vector, shape_.vectors > 0)),
        binding_(file_, (vector_ ? vector_ : cube_)->layout()),
        info_{.name = file_.entry_name(),
              .summary =
                  fmt::format("{} from {} ({})", file_.entry, file_.source.string(), build.folder.filename().string()),
              .tiling_keys = binding_.keys()} {
    const auto typed =
        std::ranges::find_if(file_.arguments, [](const CaseArgument& each) { return each.dtype.has_value(); });
    if (typed != file_.arguments.end()) info_.dtypes = {*typed->dtype};
    check_tuning_space();
  }

  const KernelInfo& info() const override { return info_; }

  Plan plan(const Problem& /*problem*/, Settings tiling) const override {
    Plan plan{.tiling = std::move(tiling), .needs_data = !file_.marks_control, .strict_control = true};
    const std::vector<PassedValue> passed = binding_.apply(plan);
    std::optional<std::size_t> workspace;
    for (std::size_t i = 0; i < plan.tensors.size(); ++i) {
      if (plan.tensors[i].role == TensorRole::Workspace || plan.tensors[i].name == "workspace") workspace = i;
    }
    plan.launches = {{info_.name, plan.tiling.integer("blocks"),
                      entry_of(cube_, passed, workspace, file_.timeout_seconds),
                      entry_of(vector_, passed, workspace, file_.timeout_seconds), shape_.vectors}};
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
    plan.details.front().facts.set("core", shape_.name());
    return plan;
  }

  // Halving or doubling the blocks keeps an even split even.
  TilingSpace tiling_space(const Problem& problem) const override {
    if (!file_.tune.empty()) return file_.tune;
    const std::int64_t cores = shape_.has_cube ? problem.machine.cube_cores : problem.machine.vector_cores;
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
  BlockShape shape_;
  std::shared_ptr<const Library> cube_;
  std::shared_ptr<const Library> vector_;
  Binding binding_;
  KernelInfo info_;
};

}  // namespace
}  // namespace npusim::source

std::shared_ptr<const npusim::Kernel> npusim::load_case(const std::filesystem::path& path) {
  source::CaseFile file = source::read_case_file(path);
  const source::Build build = source::build_case(file);
  source::catch_fatal_signals();
  return std::make_shared<source::CaseKernel>(std::move(file), build);
}
