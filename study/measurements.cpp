#include "study/measurements.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <iomanip>
#include <set>
#include <sstream>

#include "base/csv.h"
#include "base/error.h"
#include "base/text.h"
#include "sim/config/config.h"

namespace npusim {
namespace {

constexpr double shortest_time_us = 1e-3;
constexpr double longest_time_us = 1e10;
constexpr double newest_version = 1;
constexpr double last_launch = 1e9;

class TableReader {
 public:
  explicit TableReader(const std::filesystem::path& path)
      : table_(CsvTable::load(path, {time_names_, {"kernel", "case", "program"}})), folder_(path.parent_path()) {
    for (const char* name : {"version", "id", "source", "schedule", "group", "config", "l2", "kernel", "case", "dtype",
                             "params", "tiling"}) {
      columns_[name] = table_.column({name});
    }
    for (const char* name : {"schedule", "group", "config", "dtype", "params", "tiling"}) refuse_near_miss(name, path);
    find_source_columns(path);
    time_ = table_.column(time_names_);
    for (const std::string_view pipe : measured_pipe_names)
      pipes_.push_back(table_.column({fmt::format("{}_us", pipe)}));
    std::set<CsvColumn> known(pipes_.begin(), pipes_.end());
    for (const auto& [name, column] : columns_) known.insert(column);
    for (std::size_t column = 0; column < table_.header().size(); ++column) {
      if (!known.contains(column) && column != time_ && !trimmed(table_.header()[column]).empty())
        unread_.push_back(column);
    }
    if (table_.row_count() == 0) throw InputError(fmt::format("{}: the table has no rows", path.string()));
    if (table_.row_count() > max_measurements) {
      table_.fail(max_measurements, fmt::format("more than the limit of {} measurements", max_measurements));
    }
  }

  MeasurementTable read() const {
    MeasurementTable result;
    std::map<std::string, int> lines_by_id;
    for (std::size_t row = 0; row < table_.row_count(); ++row) {
      table_.real(row, columns_.at("version"), 1, newest_version);
      Measurement& measured = result.rows.emplace_back(text(row, "id", fmt::format("row{}", row + 1)),
                                                       text(row, "source"), text(row, "group"));
      try {
        read_row(row, measured);
        if (const auto [first, is_new] = lines_by_id.emplace(measured.id, table_.line(row)); !is_new)
          table_.fail(row, fmt::format("id {} repeats line {}", in_quotes(measured.id), first->second));
      } catch (const InputError& error) {
        std::string& fault = measured.workload.fault = error.what();
        if (const std::string place = table_.place(row) + ": "; fault.starts_with(place)) fault.erase(0, place.size());
      }
    }
    for (const std::size_t column : unread_) result.unread_columns.push_back(in_quotes(table_.header()[column]));
    return result;
  }

 private:
  // In a table of built-in kernels these names are the author's own, for notes.
  void find_source_columns(const std::filesystem::path& path) {
    bool has_cases = false;
    bool has_programs = false;
    for (std::size_t row = 0; row < table_.row_count(); ++row) {
      if (text(row, "kernel").empty()) (text(row, "case").empty() ? has_programs : has_cases) = true;
    }
    has_programs = has_programs && table_.column({"program"});
    for (const std::string_view name : {"program", "args", "launch", "folder", "defines"}) {
      const bool is_read = has_programs || (has_cases && name == "defines");
      columns_[name] = is_read ? table_.column({std::string(name)}) : std::nullopt;
      if (is_read) refuse_near_miss(std::string(name), path);
    }
  }

  // A misspelt column would have every row simulated with the defaults.
  void refuse_near_miss(const std::string& column, const std::filesystem::path& path) const {
    if (columns_.at(column)) return;
    for (const std::string& heading : table_.header()) {
      const std::string word = lower_case(trimmed(heading));
      if (!suggestion(word, {column}).starts_with("did you mean") && !(column == "params" && word == "parameters") &&
          !(column == "args" && word == "arguments"))
        continue;
      throw InputError(fmt::format("{}: the header has {} but no '{}'; rename it, or add an empty '{}' column",
                                   path.string(), in_quotes(heading), column, column));
    }
  }

  std::string text(std::size_t row, const char* column, std::string_view fallback = "") const {
    const std::string_view cell = table_.text(row, columns_.at(column));
    return std::string(cell.empty() ? fallback : cell);
  }

  // A column that seems to describe the launch must not leave the row to run with a default.
  void refuse_lost_settings(std::size_t row, const Workload& workload) const {
    std::vector<std::string> ways_out;
    for (const std::size_t column : unread_) {
      if (table_.text(row, column).empty()) continue;
      const std::string name = lower_case(trimmed(table_.header()[column]));
      const auto look_in = [&](const std::vector<KeySpec>& keys, const Assignments& given, const char* home) {
        if (std::ranges::any_of(keys, [&](const KeySpec& key) { return lower_case(key.name) == name; }) &&
            std::ranges::none_of(given, [&](const auto& each) { return lower_case(each.first) == name; }))
          ways_out.push_back(fmt::format("{} belongs in '{}'", in_quotes(name), home));
      };
      if (!workload.kernel.empty()) {
        const KernelInfo& info = find_kernel(workload.kernel)->info();
        look_in(info.params, workload.params, "params");
        look_in(info.tiling_keys, workload.tiling, "tiling");
      }
      if (matches_any({"chip", "soc", "soc?version"}, name) && text(row, "config").empty())
        ways_out.push_back(in_quotes(name) + " belongs in 'config'");
      if (matches_any({"datatype", "data?type", "precision"}, name) && !workload.dtype)
        ways_out.push_back(in_quotes(name) + " belongs in 'dtype'");
    }
    if (!ways_out.empty())
      table_.fail(row,
                  "the row would run with defaults in place of columns that are not read: " + joined(ways_out, ", "));
  }

  // A word with spaces stands in double quotes.
  std::vector<std::string> words(std::size_t row, const char* column) const {
    std::istringstream stream(text(row, column));
    std::vector<std::string> found;
    for (std::string word; stream >> std::quoted(word);) found.push_back(word);
    return found;
  }

  std::vector<std::string> defines(std::size_t row) const {
    std::vector<std::string> defines = words(row, "defines");
    for (std::string& define : defines) {
      if (define.starts_with("-D")) define.erase(0, 2);
      if (define.empty() || define.starts_with('-'))
        table_.fail(row, fmt::format("'defines' has {}; expected NAME=VALUE", in_quotes(define)));
    }
    return defines;
  }

  void refuse_filled(std::size_t row, std::initializer_list<const char*> columns, std::string_view kind) const {
    for (const char* column : columns) {
      if (!text(row, column).empty()) table_.fail(row, fmt::format("{} takes no '{}'; leave it empty", kind, column));
    }
  }

  ProgramLaunch read_program(std::size_t row) const {
    refuse_filled(row, {"dtype", "params", "tiling"}, "a program");
    const double number = table_.real(row, columns_.at("launch"), 0, last_launch).value_or(0);
    if (number != std::floor(number)) table_.fail(row, fmt::format("'launch' is {}; expected a whole number", number));
    const auto beside_table = [&](const char* column) {
      return absolute(folder_ / text(row, column, ".")).lexically_normal();
    };
    return {beside_table("program"), defines(row), words(row, "args"), beside_table("folder"),
            static_cast<std::int64_t>(number)};
  }

  void read_workload(std::size_t row, Measurement& result) const {
    Workload& workload = result.workload;
    const std::string place = table_.place(row);
    workload = {.place = place,
                .config = locate_config(text(row, "config", default_config), folder_),
                .kernel = lower_case(text(row, "kernel"))};
    if (std::ranges::count_if(std::array{"kernel", "case", "program"},
                              [&](const char* column) { return !text(row, column).empty(); }) != 1)
      table_.fail(row, "give either a 'kernel' or a 'case' or a 'program'");
    const bool is_program = !text(row, "program").empty();
    workload.l2 = l2_state_at(text(row, "l2", is_program ? "warm" : "cold"), place);
    if (is_program) {
      result.program = read_program(row);
      return;
    }
    refuse_filled(row, {"args", "launch", "folder"}, "a kernel or a case");
    if (workload.kernel.empty()) workload.case_file = folder_ / text(row, "case");
    if (!workload.kernel.empty()) refuse_filled(row, {"defines"}, "a built-in kernel");
    workload.params = parse_assignments(text(row, "params"), place);
    workload.tiling = parse_assignments(text(row, "tiling"), place);
    for (const std::string& define : defines(row)) {
      const std::size_t equals = define.find('=');
      workload.defines.emplace_back(define.substr(0, equals),
                                    equals == std::string::npos ? "1" : define.substr(equals + 1));
    }
    if (!text(row, "dtype").empty()) workload.dtype = dtype_at(text(row, "dtype"), place);
  }

  Schedule schedule(std::size_t row, const Workload& workload) const {
    const bool is_spelled = !workload.tiling.empty() || workload.kernel.empty();
    const std::string word = text(row, "schedule", is_spelled ? "known" : "vendor");
    const auto* found = std::ranges::find(schedule_names, lower_case(word));
    if (found == schedule_names.end()) {
      table_.fail(row, fmt::format("'schedule' is {}; expected known, vendor or rank", in_quotes(word)));
    }
    return static_cast<Schedule>(found - schedule_names.begin());
  }

  void read_row(std::size_t row, Measurement& result) const {
    read_workload(row, result);
    result.schedule = schedule(row, result.workload);
    if (result.schedule == Schedule::Rank && result.group.empty()) {
      table_.fail(row, "a 'rank' row needs a 'group' to be ranked in");
    }
    const auto time = table_.real(row, time_, shortest_time_us, longest_time_us);
    if (!time) table_.fail(row, "'time_us' is empty; expected the measured time in microseconds");
    result.time_us = *time;
    for (std::size_t pipe = 0; pipe < pipes_.size(); ++pipe) {
      result.pipe_us[pipe] = table_.real(row, pipes_[pipe], 0, longest_time_us);
    }
    refuse_lost_settings(row, result.workload);
  }

  const CsvNames time_names_ = {"time_us", "task_duration_us"};
  CsvTable table_;
  std::filesystem::path folder_;
  std::map<std::string_view, CsvColumn> columns_;
  CsvColumn time_;
  std::vector<std::size_t> unread_;
  std::vector<CsvColumn> pipes_;
};

struct Criterion {
  std::string_view option;
  const std::vector<std::string>& patterns;
  std::function<std::string(const Measurement&)> field;
  bool keeps = true;
};

// A misspelt name would otherwise drop rows in silence.
void check_patterns(const std::vector<Measurement>& rows, const Criterion& criterion) {
  std::set<std::string> values;
  for (const Measurement& row : rows) values.insert(criterion.field(row));
  for (const std::string& pattern : criterion.patterns) {
    if (std::ranges::any_of(values, [&](const std::string& value) { return matches_any({pattern}, value); })) continue;
    values.erase("");
    throw InputError(
        fmt::format("{}: no row has {}; {}", criterion.option, in_quotes(pattern),
                    values.empty() ? "the column is empty" : suggestion(pattern, {values.begin(), values.end()})));
  }
}

}  // namespace

std::string Measurement::chip() const { return lower_case(std::filesystem::path(workload.config).stem().string()); }

MeasurementTable load_measurements(const std::filesystem::path& path) { return TableReader(path).read(); }

void check_sources(const std::vector<Measurement>& rows, std::string_view option,
                   const std::vector<std::string>& patterns) {
  check_patterns(rows, {option, patterns, &Measurement::source});
}

std::vector<Measurement> select_measurements(std::vector<Measurement> rows, const MeasurementFilter& filter) {
  const auto schedule_of = [](const Measurement& row) { return std::string(schedule_names[index_of(row.schedule)]); };
  const std::vector<Criterion> criteria = {
      {"--id", filter.ids, &Measurement::id},
      {"--kernel", filter.kernels, &Measurement::kernel_name},
      {"--schedule", filter.schedules, schedule_of},
      {"--source", filter.sources, &Measurement::source},
      {"--group", filter.groups, &Measurement::group},
      {"--chip", filter.chips, &Measurement::chip},
      {"--exclude", filter.excluded_ids, &Measurement::id, false},
  };
  for (const Criterion& criterion : criteria) check_patterns(rows, criterion);
  std::erase_if(rows, [&](const Measurement& row) {
    return row.time_us > filter.max_time_us || std::ranges::any_of(criteria, [&](const Criterion& criterion) {
             return !criterion.patterns.empty() &&
                    matches_any(criterion.patterns, criterion.field(row)) != criterion.keeps;
           });
  });
  if (rows.empty()) throw InputError("no row of the table passes all the filters");
  return rows;
}

}  // namespace npusim
