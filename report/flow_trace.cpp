#include <fmt/format.h>

#include "analysis/trace_writer.h"
#include "report/flow_parts.h"

namespace npusim {
namespace {

double microseconds(flow::Nanoseconds time) { return static_cast<double>(time) / 1e3; }

void write_calls(TraceWriter& trace, const flow::NodeResult& node) {
  for (const flow::Call& call : node.calls) {
    const flow::DeviceId device = node.devices[call.replica];
    const std::string& function = node.functions[call.function];
    const TraceWriter::Lane lane(device == flow::host ? "host" : fmt::format("device {}", device),
                                 node.devices.size() > 1 ? fmt::format("{}[{}]", function, call.replica) : function);
    TraceArgs args;
    args.number("batch", call.batch)
        .number("padding", call.padding)
        .number("waited_us", microseconds(call.start - call.ready));
    args.text("transaction", std::to_string(call.transaction))
        .text("input", node.shapes[call.shape].inputs.front().text());
    trace.slice(lane, function, microseconds(call.start), microseconds(call.end), args);
  }
}

}  // namespace

void write_flow_trace(const flow::Result& result, std::ostream& out) {
  TraceWriter trace(out);
  for (const flow::NodeResult& node : result.nodes) write_calls(trace, node);
  for (const auto& [ends, link] : result.links) {
    const TraceWriter::Lane lane("links", device_name(ends.first) + " to " + device_name(ends.second));
    for (const auto& [start, sent, bytes] : link.transfers) {
      trace.slice(lane, "transfer", microseconds(start), microseconds(sent),
                  TraceArgs().number("bytes", static_cast<double>(bytes)));
    }
  }
  for (const flow::QueueResult& queue : result.queues) {
    for (const auto& [time, depth] : queue.depths)
      trace.counter("queues", queue.name, microseconds(time), static_cast<double>(depth));
  }
  for (const flow::OutputResult& output : result.outputs) {
    const TraceWriter::Lane lane("outputs", output.name);
    for (const flow::Delivery& delivery : output.deliveries) {
      trace.slice(lane, delivery.return_code != 0 ? "error" : "result", microseconds(delivery.at),
                  microseconds(delivery.at), TraceArgs().text("transaction", std::to_string(delivery.transaction)));
    }
  }
  for (const flow::Exception& exception : result.exceptions) {
    trace.slice({"outputs", "exceptions"}, exception.function, microseconds(exception.at), microseconds(exception.at),
                TraceArgs()
                    .text("transaction", std::to_string(exception.transaction))
                    .text("code", std::to_string(exception.code)));
  }
  trace.finish();
}

}  // namespace npusim
