#include <nlohmann/json.hpp>

#include "analysis/quantities.h"
#include "report/flow_parts.h"
#include "report/graph_parts.h"
#include "report/graph_views.h"
#include "report/page.h"

namespace npusim {
namespace {

using flow::milliseconds;
using flow::Result;

// Enough to draw, and few enough for a browser.
constexpr std::size_t page_records = 2000;

Json drops_json(const flow::DropCounts& counts) {
  Json json = Json::object();
  for (std::size_t i = 0; i < counts.size(); ++i) json[flow::drop_reason_names[i]] = counts[i];
  return json;
}

Json fill_json(std::optional<double> fill) { return fill ? Json(*fill) : Json(); }

Json figures_json(const Result& result) {
  const flow::Distribution& latency = result.latency;
  Json json;
  json["messages"] = {{"fed", result.fed},
                      {"delivered", result.delivered},
                      {"dropped", result.dropped_total()},
                      {"queued", result.queued}};
  json["drops"] = drops_json(result.dropped);
  json["start_ms"] = milliseconds(result.first_arrival);
  json["end_ms"] = milliseconds(result.end);
  json["throughput_per_s"] = result.throughput_per_s();
  const std::vector<std::pair<const char*, double>> figures = {
      {"mean", latency.mean}, {"min", latency.min}, {"p50", latency.p50},   {"p90", latency.p90},
      {"p95", latency.p95},   {"p99", latency.p99}, {"p999", latency.p999}, {"max", latency.max}};
  for (const auto& [name, time] : figures)
    json["latency_ms"][name] = latency.count > 0 ? Json(milliseconds(time)) : Json();
  json["batch_fill"] = fill_json(result.least_batch_fill());
  json["device_use"] = result.most_device_use();
  return json;
}

template <class Record>
std::span<const Record> first_of(const std::vector<Record>& records, std::size_t count) {
  return {records.data(), std::min(records.size(), count)};
}

Json node_json(const flow::NodeResult& node, std::size_t records) {
  Json json = {{"replicas", node.devices.size()},
               {"calls", node.call_count},
               {"mean_batch", share_of(node.messages, node.call_count)},
               {"batch_fill", fill_json(node.batch_fill)},
               {"timed_out_batches", node.timed_out_batches},
               {"padding", node.padding},
               {"mean_service_ms", milliseconds(share_of(node.busy, node.call_count))},
               {"mean_wait_ms", milliseconds(share_of(node.waiting, node.call_count))},
               {"errors", node.errors},
               {"exceptions_told", node.exceptions_told},
               {"drops", drops_json(node.drops)},
               {"shapes", Json::array()}};
  for (const flow::ShapeResult& shape : node.shapes) {
    json["shapes"].push_back({{"function", node.functions[shape.function]},
                              {"inputs", types_json(shape.inputs)},
                              {"service_ms", milliseconds(shape.service)},
                              {"calls", shape.calls}});
  }
  Json& launches = json["launches"] = Json::array();
  for (const flow::Call& call : first_of(node.calls, records)) {
    launches.push_back({{"ready_ms", milliseconds(call.ready)},
                        {"start_ms", milliseconds(call.start)},
                        {"end_ms", milliseconds(call.end)},
                        {"batch", call.batch},
                        {"padding", call.padding},
                        {"shape", node.shapes[call.shape].inputs.front().shape},
                        {"transaction", call.transaction},
                        {"function", node.functions[call.function]},
                        {"replica", call.replica},
                        {"device", device_name(node.devices[call.replica])}});
  }
  return json;
}

Json output_json(const flow::OutputResult& output, std::size_t records) {
  Json json = {{"results", output.results}, {"errors", output.errors}, {"out_of_order", output.out_of_order}};
  Json& deliveries = json["deliveries"] = Json::array();
  for (const flow::Delivery& each : first_of(output.deliveries, records)) {
    deliveries.push_back({{"at_ms", milliseconds(each.at)},
                          {"transaction", each.transaction},
                          {"data_label", each.data_label},
                          {"route_label", each.route_label},
                          {"start", each.start},
                          {"end", each.end},
                          {"return_code", each.return_code},
                          {"eos", each.flags.eos},
                          {"seg", each.flags.seg},
                          {"shape", each.tensor ? Json(each.tensor->shape) : Json()}});
  }
  return json;
}

std::vector<std::string> limits_of(const Result& result) {
  std::vector<std::string> limits = result.limits;
  limits.emplace_back("the rules are DataFlow's documented ones, never compared with a deployment");
  if (std::ranges::any_of(result.links, [](const auto& link) { return link.second.is_guessed; })) {
    limits.emplace_back(
        "transfers use a default latency or bandwidth, which is a guess; give yours under 'link' or 'host_link'");
  }
  return limits;
}

Json flow_json(const Machine& machine, const std::string& path, const Result& result,
               const std::vector<flow::SweepPoint>& sweep, std::size_t records) {
  Json json = graph_header_json(machine);
  json["graph"] = path;
  json["n_mapping"] = result.n_mapping;
  json.update(figures_json(result));
  json["warnings"] = result.warnings;
  json["limits"] = limits_json(limits_of(result));
  json["queues"] = json["links"] = json["exceptions"] = Json::array();
  json["devices"] = json["nodes"] = json["outputs"] = Json::object();
  for (const auto& [id, device] : result.devices) {
    json["devices"][device_name(id)] = {{"use", result.share_of_span(device.busy)}, {"calls", device.calls}};
  }
  for (const flow::QueueResult& queue : result.queues) {
    json["queues"].push_back({{"name", queue.name},
                              {"capacity", queue.capacity},
                              {"mean_depth", queue.mean_depth},
                              {"max_depth", queue.max_depth},
                              {"passed", queue.passed},
                              {"left", queue.left}});
  }
  for (const auto& [ends, link] : result.links) {
    json["links"].push_back({{"from", device_name(ends.first)},
                             {"to", device_name(ends.second)},
                             {"transfers", link.transfer_count},
                             {"bytes", link.bytes},
                             {"use", result.share_of_span(link.busy)}});
  }
  json["exception_count"] = result.exception_count;
  for (const flow::Exception& each : first_of(result.exceptions, records)) {
    json["exceptions"].push_back({{"at_ms", milliseconds(each.at)},
                                  {"function", each.function},
                                  {"transaction", each.transaction},
                                  {"code", each.code},
                                  {"context", each.context}});
  }
  for (const flow::NodeResult& node : result.nodes) json["nodes"][node.name] = node_json(node, records);
  for (const flow::OutputResult& output : result.outputs) json["outputs"][output.name] = output_json(output, records);
  for (const flow::SweepPoint& point : sweep) {
    Json& entry = json["sweep"].emplace_back();
    for (const auto& [key, value] : point.settings) entry["settings"][key] = value;
    entry.update(figures_json(point.result));
  }
  return json;
}

}  // namespace

GraphViews flow_views(const Machine& machine, const std::string& path, const Result& result,
                      const std::vector<flow::SweepPoint>& sweep) {
  return {[&] { return flow_text(path + " on " + machine.name, result, sweep) + limits_text(limits_of(result)); },
          [&] { return flow_json(machine, path, result, sweep, std::numeric_limits<std::size_t>::max()); },
          [&] {
            return html_page("npusim flow: " + path, flow_json(machine, path, result, sweep, page_records),
                             {"flow.js"});
          },
          [&](std::ostream& out) { write_flow_trace(result, out); }};
}

}  // namespace npusim
