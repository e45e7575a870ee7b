#include "cli/study_options.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/output.h"

namespace npusim::cli {

void declare_list(Options& options, std::string name, std::string value_name, std::vector<std::string>& target,
                  std::string help) {
  const auto store = [&target, name](const std::string& text) {
    std::vector<std::string> values = split(text, ',');
    std::erase(values, "");
    if (values.empty()) throw InputError(fmt::format("{} is empty", name));
    target.insert(target.end(), values.begin(), values.end());
  };
  options.add({.name = std::move(name),
               .value_name = std::move(value_name),
               .help = std::move(help),
               .arity = Options::Arity::Repeated,
               .store = store});
}

void declare_config_changes(Options& options, ConfigChanges& changes) {
  options.add({.name = "--config",
               .value_name = "FILE",
               .help = "Use this chip in place of every config that the file names",
               .store = [&changes](const std::string& name) { changes.config = name; }});
  options.repeated("--set", "KEY=VALUE", changes.overrides, "Override one key of every config; repeatable");
}

void TableOptions::declare(Options& options) {
  options.required("TABLE.csv", "", path, "The measurements");
  options.heading("Which rows (names may have * and ?)");
  declare_list(options, "--kernel", "NAME,...", filter.kernels, "Only these kernels, cases or programs");
  declare_list(options, "--schedule", "KIND,...", filter.schedules, "Only these of known, vendor and rank");
  declare_list(options, "--source", "NAME,...", filter.sources, "Only these sources");
  declare_list(options, "--chip", "NAME,...", filter.chips, "Only these configs, such as ascend910b2");
  declare_list(options, "--group", "NAME,...", filter.groups, "Only these groups");
  declare_list(options, "--id", "ID,...", filter.ids, "Only these rows");
  declare_list(options, "--exclude", "ID,...", filter.excluded_ids, "Not these rows");
  options.real("--max-time-us", filter.max_time_us, 0, 1e12, "Only rows that measured this long or less");
}

std::vector<Measurement> TableOptions::load() const {
  MeasurementTable table = load_measurements(path);
  if (!table.unread_columns.empty())
    print_message(fmt::format("warning: {}: these columns are not read: {}", path, joined(table.unread_columns, ", ")));
  return select_measurements(std::move(table.rows), filter);
}

Parallelism parallelism_of(std::int64_t jobs, ProgressBar& progress) {
  return {static_cast<int>(jobs), [&progress](std::int64_t done, std::int64_t total) { progress.update(done, total); }};
}

ExitStatus exit_status_of(const RunSummary& run) {
  if (run.ran()) return ExitStatus::Success;
  return run.status == RunSummary::Status::Refused ? ExitStatus::BadInput : ExitStatus::Failure;
}

}  // namespace npusim::cli
