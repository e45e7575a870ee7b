#include <nlohmann/json.hpp>

#include "base/version.h"
#include "report/page.h"
#include "report/summary_json.h"
#include "report/validation.h"

namespace npusim {
namespace {

Json errors_json(const ErrorSummary& errors) {
  Json json;
  json["rows"] = errors.rows;
  if (errors.rows == 0) return json;
  json["mean_error"] = errors.mean;
  json["median_error"] = errors.median;
  json["max_error"] = errors.max;
  json["bias"] = errors.bias;
  json["worst"] = errors.worst_id;
  return json;
}

Json parts_json(const std::vector<ErrorSummary>& parts) {
  Json json = Json::object();
  for (const ErrorSummary& errors : parts) json[errors.name] = errors_json(errors);
  return json;
}

Json row_json(const ComparedRow& row) {
  const Measurement& measured = row.measured;
  Json json;
  json["id"] = measured.id;
  json["source"] = measured.source;
  json["schedule"] = schedule_names[index_of(measured.schedule)];
  json["group"] = measured.group;
  json["chip"] = measured.chip();
  json["kernel"] = measured.kernel_name();
  json["params"] = tiling_json(assignments_text(measured.workload.params));
  json["measured_us"] = measured.time_us;
  if (!row.simulated.ran()) {
    json["failure"] = row.simulated.failure;
    return json;
  }
  json["simulated_us"] = row.simulated.time_us;
  json["error"] = row.error();
  json["pipes"] = Json::object();
  for (std::size_t pipe = 0; pipe < measured_pipe_names.size(); ++pipe) {
    if (!measured.pipe_us[pipe]) continue;
    Json& entry = json["pipes"][std::string(measured_pipe_names[pipe])];
    entry["measured_us"] = *measured.pipe_us[pipe];
    entry["simulated_us"] = row.simulated_pipe_us(pipe);
    if (const auto error = row.pipe_error(pipe)) entry["error"] = *error;
  }
  json["run"] = summary_json(row.simulated);
  return json;
}

Json figures_json(const Validation& validation) {
  Json json;
  json["overall"] = errors_json(validation.overall);
  json["schedules"] = Json::object();
  for (const ScheduleErrors& schedule : validation.schedules) {
    Json& entry = json["schedules"][schedule.all.name] = errors_json(schedule.all);
    entry["kernels"] = parts_json(schedule.by_kernel);
    entry["sources"] = parts_json(schedule.by_source);
    entry["chips"] = parts_json(schedule.by_chip);
    entry["pipes"] = parts_json(schedule.by_pipe);
    entry["busy_pipes"] = errors_json(schedule.busy_pipes);
  }
  json["groups"] = Json::array();
  for (const GroupRanking& group : validation.groups) {
    Json& entry = json["groups"].emplace_back();
    entry["name"] = group.name;
    entry["rows"] = group.rows;
    entry["correlation"] = group.correlation ? Json(*group.correlation) : Json();
    entry["pick"] = group.pick_id;
    entry["best"] = group.best_id;
    entry["pick_loss"] = group.pick_loss;
  }
  return json;
}

Json change_json(const BeforeAndAfter& part) {
  Json json;
  json["ids"] = Json::array();
  for (const ComparedRow& row : part.after.rows) json["ids"].push_back(row.measured.id);
  json["before"] = figures_json(part.before);
  json["after"] = figures_json(part.after);
  return json;
}

}  // namespace

Json validation_json(const Validation& validation) {
  Json json;
  json["schema"] = json_schema;
  json["npusim_version"] = version();
  json.update(figures_json(validation));
  json["rows"] = Json::array();
  for (const ComparedRow& row : validation.rows) json["rows"].push_back(row_json(row));
  return json;
}

Json calibration_json(const Calibration& calibration) {
  Json json;
  json["schema"] = json_schema;
  json["npusim_version"] = version();
  for (const FittedKey& key : calibration.keys) {
    Json& entry = json["keys"][key.key];
    entry["before"] = key.before;
    entry["after"] = key.after;
    entry["min"] = key.min;
    entry["max"] = key.max;
    entry["has_effect"] = key.has_effect;
  }
  json["fitted"] = change_json(calibration.fitted);
  json["held_out"] = change_json(calibration.held_out);
  for (const auto& [source, values] : calibration.values_without) {
    for (std::size_t k = 0; k < values.size(); ++k)
      json["keys"][calibration.keys[k].key]["without"][source] = values[k];
  }
  json["rounds"] = calibration.rounds;
  json["converged"] = calibration.converged;
  json["simulations"] = calibration.simulations;
  return json;
}

std::string validation_page(const Validation& validation, const std::string& table_name) {
  Json data = validation_json(validation);
  data["table"] = table_name;
  return html_page("npusim against " + table_name, data, {"validate.js"});
}

}  // namespace npusim
