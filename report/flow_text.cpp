#include <fmt/format.h>

#include "base/text.h"
#include "report/flow_parts.h"
#include "report/format.h"

namespace npusim {
namespace {

using flow::Result;

std::string ms_text(double time) { return fmt::format("{:.3f}", flow::milliseconds(time)); }

std::string fill_text(std::optional<double> fill) { return fill ? percent_text(*fill) : ""; }

std::string summary_text(const Result& result) {
  std::vector<std::string> reasons;
  for (std::size_t i = 0; i < result.dropped.size(); ++i) {
    if (result.dropped[i] > 0)
      reasons.push_back(fmt::format("{} {}", flow::drop_reason_names[i], count_text(result.dropped[i])));
  }
  TextTable table({"", ""});
  table.add(
      {"messages", fmt::format("{} fed: {} delivered, {} dropped{}, {} still queued", count_text(result.fed),
                               count_text(result.delivered), count_text(result.dropped_total()),
                               reasons.empty() ? "" : " (" + joined(reasons, ", ") + ")", count_text(result.queued))});
  table.add(
      {"throughput", fmt::format("{:.1f} messages/s over {} ms", result.throughput_per_s(), ms_text(result.span()))});
  const flow::Distribution& latency = result.latency;
  if (latency.count > 0) {
    table.add({"latency ms",
               fmt::format("mean {}, p50 {}, p90 {}, p99 {}, max {}", ms_text(latency.mean), ms_text(latency.p50),
                           ms_text(latency.p90), ms_text(latency.p99), ms_text(latency.max))});
  }
  if (result.exception_count > 0) table.add({"exceptions", count_text(result.exception_count)});
  return table.text(2);
}

std::string parts_text(const Result& result) {
  TextTable nodes(
      {"node", ">replicas", ">calls", ">mean batch", ">fill", ">timed out", ">service ms", ">wait ms", ">errors"});
  for (const flow::NodeResult& node : result.nodes) {
    nodes.add({node.name, count_text(std::ssize(node.devices)), count_text(node.call_count),
               fmt::format("{:.2f}", share_of(node.messages, node.call_count)), fill_text(node.batch_fill),
               node.batch_fill ? count_text(node.timed_out_batches) : "", ms_text(share_of(node.busy, node.call_count)),
               ms_text(share_of(node.waiting, node.call_count)), count_text(node.errors)});
  }
  TextTable queues({"queue", ">capacity", ">mean depth", ">most", ">left"});
  for (const flow::QueueResult& queue : result.queues) {
    queues.add({queue.name, count_text(queue.capacity), fmt::format("{:.2f}", queue.mean_depth),
                count_text(queue.max_depth), count_text(queue.left)});
  }
  TextTable use({"device or link", ">busy", "", "work"});
  for (const auto& [id, device] : result.devices) {
    const double busy = result.share_of_span(device.busy);
    use.add(
        {device_name(id), percent_text(busy), bar_text(std::min(busy, 1.0), 20), count_text(device.calls) + " calls"});
  }
  for (const auto& [ends, link] : result.links) {
    const double busy = result.share_of_span(link.busy);
    use.add({device_name(ends.first) + " to " + device_name(ends.second), percent_text(busy),
             bar_text(std::min(busy, 1.0), 20),
             fmt::format("{} transfers, {}", count_text(link.transfer_count),
                         bytes_text(static_cast<Bytes>(std::min(link.bytes, 1e18))))});
  }
  TextTable outputs({"output", ">results", ">errors", ">out of order"});
  for (const flow::OutputResult& output : result.outputs) {
    outputs.add({output.name, count_text(output.results), count_text(output.errors), count_text(output.out_of_order)});
  }
  std::string text;
  for (const TextTable* table : {&nodes, &queues, &use, &outputs}) text += table->empty() ? "" : "\n" + table->text(2);
  return text;
}

std::string sweep_text(const std::vector<flow::SweepPoint>& sweep) {
  std::vector<std::string> headings;
  for (const auto& [key, value] : sweep.front().settings) headings.push_back(">" + key);
  headings.insert(headings.end(),
                  {">messages/s", ">p50 ms", ">p99 ms", ">fill", ">busiest device", ">dropped", ">queued"});
  TextTable table(headings);
  for (const auto& [settings, result] : sweep) {
    std::vector<std::string> cells;
    cells.reserve(headings.size());
    for (const auto& [key, value] : settings) cells.push_back(fmt::format("{}", value));
    const auto latency = [&count = result.latency.count](double time) { return count > 0 ? ms_text(time) : ""; };
    cells.insert(cells.end(), {fmt::format("{:.1f}", result.throughput_per_s()), latency(result.latency.p50),
                               latency(result.latency.p99), fill_text(result.least_batch_fill()),
                               percent_text(result.most_device_use()), count_text(result.dropped_total()),
                               count_text(result.queued)});
    table.add(std::move(cells));
  }
  return "\nSweep:\n" + table.text(2);
}

}  // namespace

std::string flow_text(const std::string& title, const Result& result, const std::vector<flow::SweepPoint>& sweep) {
  return title + "\n" + summary_text(result) + parts_text(result) + (sweep.empty() ? "" : sweep_text(sweep));
}

}  // namespace npusim
