#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "analysis/metrics.h"
#include "base/text.h"
#include "report/format.h"
#include "report/graph_parts.h"
#include "report/graph_views.h"
#include "report/page.h"

namespace npusim {
namespace {

using mapping::cycles_of;
using mapping::TimedStep;
using mapping::TimedSteps;
using model::ImportedNode;
using model::ModelRun;

struct OperatorTotal {
  std::string op;
  std::int64_t nodes = 0;
  std::int64_t launches = 0;
  Cycles cycles = 0;
};

std::vector<OperatorTotal> operator_totals(const ModelRun& run) {
  std::map<std::string, OperatorTotal> by_op;
  for (const ImportedNode& node : run.import.nodes) {
    if (!node.skipped.empty()) continue;
    OperatorTotal& total = by_op.try_emplace(node.op, OperatorTotal{node.op}).first->second;
    const TimedSteps launches = run.launches_of(node);
    ++total.nodes;
    total.launches += std::ssize(launches);
    total.cycles += cycles_of(launches);
  }
  std::vector<OperatorTotal> totals;
  totals.reserve(by_op.size());
  for (const auto& [op, total] : by_op) totals.push_back(total);
  std::ranges::stable_sort(totals, std::greater(), &OperatorTotal::cycles);
  return totals;
}

std::int64_t launch_count(const ModelRun& run) {
  return std::ranges::count_if(run.steps, [](const TimedStep& step) { return step.launch != nullptr; });
}

bool passed(const ModelRun& run) { return !has_error(run.diagnostics) && mapping::failure_of(run.steps).empty(); }

std::vector<std::string> limits_of(const ModelRun& run) {
  std::vector<std::string> limits = run.limits;
  limits.emplace_back(
      "launches follow each other with no gap, and L2 carries whole tensors between them; no whole model was compared "
      "with hardware");
  const auto has_indices = [](const TimedStep& step) {
    return step.launch != nullptr && step.launch->case_file.empty() &&
           std::ranges::count(step.launch->tensors, "index", &TensorSpec::name) > 0;
  };
  if (std::ranges::any_of(run.steps, has_indices))
    limits.emplace_back("gathers and scatters are timed with scattered indices, whatever the data");
  return limits;
}

const TimedStep& longest_of(const TimedSteps& launches) {
  return *std::ranges::max_element(launches, {}, [](const TimedStep& step) { return step.run->cycles; });
}

// In the model's order; if there are too many, the longest.
std::string nodes_text(const ModelRun& run, std::int64_t rows) {
  std::vector<const ImportedNode*> nodes;
  for (const ImportedNode& node : run.import.nodes) {
    if (!run.launches_of(node).empty()) nodes.push_back(&node);
  }
  const std::int64_t left_out = std::max<std::int64_t>(std::ssize(nodes) - rows, 0);
  std::ranges::stable_sort(nodes, std::greater(),
                           [&](const ImportedNode* node) { return cycles_of(run.launches_of(*node)); });
  nodes.resize(nodes.size() - left_out);
  std::ranges::sort(nodes);

  const auto total = static_cast<double>(cycles_of(run.steps));
  TextTable table({"node", "operator", "output", ">cycles", ">us", ">share", ">L2 hits", "bound by"});
  for (const ImportedNode* node : nodes) {
    const TimedSteps launches = run.launches_of(*node);
    const RunSummary& longest = *longest_of(launches).run;
    table.add({shortened(node->name),
               launches.size() > 1 ? fmt::format("{} ({} launches)", node->op, launches.size()) : node->op,
               node->outputs.empty() ? "" : node->outputs.front().text(), count_text(cycles_of(launches)),
               fmt::format("{:.2f}", mapping::time_us_of(launches)), percent_text(share_of(cycles_of(launches), total)),
               percent_text(longest.l2_hit_rate), longest.ran() ? longest.bottleneck : "failed"});
  }
  return (table.empty() ? "" : "\n" + table.text(2)) +
         (left_out > 0 ? fmt::format("  and {} shorter nodes; --rows lists more\n", count_text(left_out)) : "");
}

std::string model_text(const Machine& machine, const ModelRun& run, std::int64_t rows) {
  const Cycles cycles = cycles_of(run.steps);
  std::string text =
      fmt::format("{} on {}: {} cycles, {:.2f} us{}\n{} nodes, {} launches, {} simulated; nodes are not fused\n",
                  run.path, machine.name, count_text(cycles), machine.microseconds(cycles),
                  run.import.missing.empty() ? "" : ", without the skipped nodes",
                  count_text(std::ssize(run.import.nodes)), count_text(launch_count(run)), count_text(run.simulations));
  text += nodes_text(run, rows);
  TextTable operators({"operator", ">nodes", ">launches", ">cycles", ">share", ""});
  for (const OperatorTotal& total : operator_totals(run)) {
    const double share = share_of(total.cycles, cycles);
    operators.add({total.op, count_text(total.nodes), count_text(total.launches), count_text(total.cycles),
                   percent_text(share), bar_text(share, 20)});
  }
  if (!operators.empty()) text += "\n" + operators.text(2);
  if (!run.import.missing.empty()) text += "\nMissing from the total:\n" + model::missing_text(run.import.missing);
  text += limits_text(limits_of(run));
  if (!run.checks) return text;
  text += fmt::format("\ncheck {}\n", passed(run) ? "passed" : "FAILED");
  for (const auto& [comparison, relative, absolute] : *run.checks) {
    text += fmt::format("  {}: {} of {} elements wrong, largest error {:.3g} (allowed: {:.3g} + {:.3g} of the value)\n",
                        comparison.tensor, count_text(comparison.wrong), count_text(comparison.elements),
                        comparison.max_error, absolute, relative);
  }
  return text;
}

Json values_json(const std::vector<model::NamedValue>& values) {
  Json json = Json::array();
  for (const auto& [name, value] : values) {
    Json& entry = json.emplace_back(Json{{"name", name}});
    if (!value) continue;
    entry["dtype"] = name_of(value->type.dtype);
    entry["shape"] = value->type.shape;
  }
  return json;
}

Json nodes_json(const Machine& machine, const ModelRun& run) {
  Json json = Json::array();
  Cycles start = 0;
  for (const ImportedNode& node : run.import.nodes) {
    const TimedSteps launches = run.launches_of(node);
    Json& entry = json.emplace_back(Json{{"name", node.name},
                                         {"op", node.op},
                                         {"inputs", types_json(node.inputs)},
                                         {"outputs", types_json(node.outputs)},
                                         {"start_us", machine.microseconds(start)},
                                         {"cycles", cycles_of(launches)},
                                         {"time_us", machine.microseconds(cycles_of(launches))},
                                         {"launches", Json::array()}});
    for (const TimedStep& step : launches) entry["launches"].push_back(launch_json(step));
    if (!node.skipped.empty()) entry["skipped"] = node.skipped;
    start += cycles_of(launches);
  }
  return json;
}

Json check_json(const ModelRun& run) {
  Json json = {{"passed", passed(run)}, {"tensors", Json::array()}};
  for (const auto& [comparison, relative, absolute] : *run.checks) {
    json["tensors"].push_back({{"name", comparison.tensor},
                               {"elements", comparison.elements},
                               {"wrong", comparison.wrong},
                               {"max_error", comparison.max_error},
                               {"relative_tolerance", relative},
                               {"absolute_tolerance", absolute}});
  }
  return json;
}

Json model_json(const Machine& machine, const ModelRun& run) {
  Json json = graph_header_json(machine);
  json["model"] = run.path;
  json["opset"] = run.opset;
  json["dims"] = run.import.dims;
  json["l2"]["state"] = run.l2 == L2State::Warm ? "warm" : "cold";
  json["inputs"] = values_json(run.import.inputs);
  json["outputs"] = values_json(run.import.outputs);
  json["cycles"] = cycles_of(run.steps);
  json["time_us"] = machine.microseconds(cycles_of(run.steps));
  json["launch_count"] = launch_count(run);
  json["simulations"] = run.simulations;
  json["operators"] = json["unsupported"] = Json::array();
  for (const OperatorTotal& total : operator_totals(run)) {
    json["operators"].push_back({{"op", total.op},
                                 {"nodes", total.nodes},
                                 {"launches", total.launches},
                                 {"cycles", total.cycles},
                                 {"time_us", machine.microseconds(total.cycles)}});
  }
  for (const auto& [op, reason, nodes] : run.import.missing) {
    json["unsupported"].push_back({{"op", op}, {"reason", reason}, {"nodes", nodes}});
  }
  json["nodes"] = nodes_json(machine, run);
  if (run.checks) json["check"] = check_json(run);
  json["notes"] = run.import.notes;
  json["limits"] = limits_json(limits_of(run));
  json["diagnostics"] = diagnostics_json(run.diagnostics);
  return json;
}

void write_counters(TraceWriter& trace, const std::string& process, double time_us, const RunSummary& run) {
  trace.counter(process, "HBM GB/s", time_us, run.gb_per_s(run.traffic("hbm_read") + run.traffic("hbm_write")));
  trace.counter(process, "L2 hit rate", time_us, run.l2_hit_rate);
  for (const char* pipe : {"aic_cube", "aiv_vector"}) {
    trace.counter(process, fmt::format("{} busy", pipe), time_us, share_of(run.busy(pipe), run.cycles));
  }
}

void write_model_trace(const Machine& machine, const ModelRun& run, std::ostream& out) {
  TraceWriter trace(out);
  const TraceWriter::Lane nodes(machine.name, "nodes");
  const TraceWriter::Lane kernels(machine.name, "kernels");
  trace.order_lane(nodes, 0);
  trace.order_lane(kernels, 1);
  Cycles now = 0;
  for (const ImportedNode& node : run.import.nodes) {
    const TimedSteps launches = run.launches_of(node);
    if (launches.empty()) continue;
    trace.slice(nodes, node.name, machine.microseconds(now), machine.microseconds(now + cycles_of(launches)),
                TraceArgs().text("op", node.op));
    for (const TimedStep& step : launches) {
      const double start_us = machine.microseconds(now);
      now += step.run->cycles;
      trace.slice(kernels, step.launch->kernel(), start_us, machine.microseconds(now), launch_args(step));
      write_counters(trace, machine.name, start_us, *step.run);
    }
  }
  write_counters(trace, machine.name, machine.microseconds(now), {});
  trace.finish(TraceArgs().text("model", run.path));
}

}  // namespace

GraphViews model_views(const Machine& machine, const ModelRun& run, std::int64_t rows) {
  return {[&, rows] { return model_text(machine, run, rows); }, [&] { return model_json(machine, run); },
          [&] { return html_page("npusim onnx: " + run.path, model_json(machine, run), {"onnx.js"}); },
          [&](std::ostream& out) { write_model_trace(machine, run, out); }};
}

}  // namespace npusim
