#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "report/format.h"
#include "report/validation.h"

namespace npusim {
namespace {

std::string signed_percent(double fraction) { return fmt::format("{:+.1f}%", 100 * fraction); }

std::string pipes_text(const ComparedRow& row) {
  std::vector<std::string> pieces;
  for (std::size_t pipe = 0; pipe < measured_pipe_names.size(); ++pipe) {
    const auto error = row.pipe_error(pipe);
    if (error) pieces.push_back(fmt::format("{} {:+.0f}%", measured_pipe_names[pipe], 100 * *error));
  }
  return joined(pieces, "  ");
}

std::string rows_text(const Validation& validation, std::size_t limit) {
  std::vector<const ComparedRow*> rows;
  for (const ComparedRow& row : validation.rows) {
    if (row.simulated.ran()) rows.push_back(&row);
  }
  if (rows.empty() || limit == 0) return "";
  std::string title = "Rows";
  if (rows.size() > limit) {
    std::ranges::stable_sort(rows, std::greater{}, [](const ComparedRow* row) {
      return std::pair(row->has_absolute_error(), std::abs(row->error()));
    });
    title = fmt::format("The {} rows of largest error, of {}", limit, rows.size());
    rows.resize(limit);
  }
  TextTable table({"id", "schedule", "kernel", ">measured us", ">simulated us", ">error", "bottleneck", "pipe errors"});
  for (const ComparedRow* row : rows) {
    const Measurement& measured = row->measured;
    const std::string error = signed_percent(row->error());
    table.add({measured.id, std::string(schedule_names[index_of(measured.schedule)]), measured.kernel_name(),
               fmt::format("{:.2f}", measured.time_us), fmt::format("{:.2f}", row->simulated.time_us),
               row->has_absolute_error() ? error : "(" + error + ")", row->simulated.bottleneck, pipes_text(*row)});
  }
  return fmt::format("{}\n{}\n", title, table.text(2));
}

std::string errors_text(const Validation& validation) {
  TextTable table({"rows of", ">count", ">mean", ">median", ">max", ">bias", "worst"});
  const auto add = [&](std::string_view prefix, const ErrorSummary& errors) {
    table.add({std::string(prefix) + errors.name, std::to_string(errors.rows), percent_text(errors.mean),
               percent_text(errors.median), percent_text(errors.max), signed_percent(errors.bias), errors.worst_id});
  };
  for (const ScheduleErrors& schedule : validation.schedules) {
    add("", schedule.all);
    for (const ErrorSummary& errors : schedule.by_kernel) add("  kernel ", errors);
    for (const ErrorSummary& errors : schedule.by_source) add("  source ", errors);
    for (const ErrorSummary& errors : schedule.by_chip) add("  chip ", errors);
    for (const ErrorSummary& errors : schedule.by_pipe) add("  pipe ", errors);
    if (schedule.busy_pipes.rows > 0) add("  ", schedule.busy_pipes);
  }
  if (validation.schedules.size() > 1) add("", validation.overall);
  return table.empty() ? "" : "Error (a negative bias means that the model is too fast)\n" + table.text(2) + "\n";
}

std::string correlation_text(const GroupRanking& group) {
  return group.correlation ? fmt::format("{:.2f}", *group.correlation) : "-";
}

std::string groups_text(const Validation& validation) {
  TextTable table({"group", ">count", ">correlation", ">pick loses", "our pick", "measured best"});
  for (const GroupRanking& group : validation.groups) {
    table.add({group.name, std::to_string(group.rows), correlation_text(group), percent_text(group.pick_loss),
               group.pick_id, group.best_id});
  }
  return table.empty() ? "" : "Order within groups\n" + table.text(2) + "\n";
}

std::string note_on(const FittedKey& key) {
  if (!key.has_effect) return "no fitted row depends on it";
  if (key.after != key.min && key.after != key.max) return "";
  return key.after == key.min ? "at its lower bound" : "at its upper bound";
}

void add_change(TextTable& table, const std::string& label, const ErrorSummary& before, const ErrorSummary& after) {
  const auto change = [](double before, double after) { return percent_text(before) + " -> " + percent_text(after); };
  if (after.rows == 0) return;
  table.add({label, std::to_string(after.rows), change(before.mean, after.mean), change(before.median, after.median),
             change(before.max, after.max), after.worst_id});
}

void add_sources(TextTable& table, const BeforeAndAfter& part) {
  for (const ScheduleErrors& schedule : part.after.schedules) {
    const auto before = std::ranges::find(part.before.schedules, schedule.all.name,
                                          [](const ScheduleErrors& each) { return each.all.name; });
    for (const ErrorSummary& after : schedule.by_source) {
      add_change(table, fmt::format("  {} of {}", schedule.all.name, after.name),
                 *std::ranges::find(before->by_source, after.name, &ErrorSummary::name), after);
    }
  }
}

void add_rankings(TextTable& table, const std::string& label, const BeforeAndAfter& part) {
  for (const GroupRanking& after : part.after.groups) {
    const auto before = std::ranges::find(part.before.groups, after.name, &GroupRanking::name);
    if (after.rows < 3) continue;
    table.add(
        {after.name, label, std::to_string(after.rows), correlation_text(*before) + " -> " + correlation_text(after)});
  }
}

}  // namespace

std::string validation_text(const Validation& validation, std::size_t listed_rows) {
  std::string text = rows_text(validation, listed_rows) + errors_text(validation) + groups_text(validation);
  const auto ran = std::ranges::count_if(validation.rows, &RunSummary::ran, &ComparedRow::simulated);
  text += fmt::format("{} of {} rows simulated", ran, validation.rows.size());
  if (const ErrorSummary& all = validation.overall; all.rows > 0) {
    text += fmt::format("; mean error {}, median {}, over the {} that are not rank rows", percent_text(all.mean),
                        percent_text(all.median), all.rows);
  }
  return text + "\n";
}

std::string calibration_text(const Calibration& calibration) {
  TextTable keys({"key", ">before", ">after", "bounds", ""});
  for (const FittedKey& key : calibration.keys) {
    keys.add({key.key, fmt::to_string(key.before), fmt::to_string(key.after), fmt::format("{}:{}", key.min, key.max),
              note_on(key)});
  }
  TextTable errors({"rows", ">count", ">mean error", ">median", ">max", "worst"});
  add_change(errors, "fitted", calibration.fitted.before.overall, calibration.fitted.after.overall);
  add_change(errors, "held out", calibration.held_out.before.overall, calibration.held_out.after.overall);
  if (calibration.holds_out_sources) add_sources(errors, calibration.held_out);
  TextTable groups({"group", "rows", ">count", ">correlation"});
  add_rankings(groups, "fitted", calibration.fitted);
  add_rankings(groups, "held out", calibration.held_out);

  std::string text;
  for (const TextTable* table : {&keys, &errors, &groups}) {
    if (!table->empty()) text += table->text() + "\n";
  }
  if (calibration.held_out.after.rows.empty())
    text += "No row was held out, so nothing shows whether the fit carries over.\n";
  return text + fmt::format("{} after {} rounds and {} simulations.\n",
                            calibration.converged ? "Converged" : "Still improving (raise --rounds)",
                            calibration.rounds, count_text(calibration.simulations));
}

}  // namespace npusim
