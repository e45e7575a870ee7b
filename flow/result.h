#pragma once

#include <map>

#include "flow/lineage.h"

namespace npusim::flow {

struct Distribution {
  std::int64_t count = 0;
  double mean = 0;
  Nanoseconds min = 0;
  Nanoseconds p50 = 0;
  Nanoseconds p90 = 0;
  Nanoseconds p95 = 0;
  Nanoseconds p99 = 0;
  Nanoseconds p999 = 0;
  Nanoseconds max = 0;
};

// One call of a function that took time on a device.
struct Call {
  Nanoseconds ready = 0;  // its inputs were in its queues
  Nanoseconds start = 0;
  Nanoseconds end = 0;
  std::int32_t batch = 0;
  std::int32_t padding = 0;
  std::int32_t function = 0;
  std::int32_t replica = 0;
  std::int64_t transaction = 0;
  std::int32_t shape = 0;  // among NodeResult::shapes
};

// The calls of one function on one set of input types.
struct ShapeResult {
  std::size_t function = 0;
  std::vector<TensorType> inputs;
  Nanoseconds service = 0;
  std::int64_t calls = 0;
};

struct NodeResult {
  std::string name;
  std::vector<std::string> functions;
  std::vector<DeviceId> devices;
  std::vector<Call> calls;  // the first ones
  std::vector<ShapeResult> shapes;
  std::int64_t call_count = 0;
  std::int64_t messages = 0;  // the sum of the calls' batches
  std::int64_t padding = 0;
  double busy = 0;
  double waiting = 0;                // from ready to start, summed
  std::optional<double> batch_fill;  // of its count batches
  std::int64_t timed_out_batches = 0;
  std::int64_t errors = 0;           // calls that only passed an error on
  std::int64_t exceptions_told = 0;  // raised by other nodes
  DropCounts drops{};                // of the messages on its edges, not of fed ones
};

struct QueueResult {
  std::string name;
  std::int64_t capacity = 0;
  std::int64_t max_depth = 0;
  double mean_depth = 0;
  std::int64_t left = 0;
  std::int64_t passed = 0;
  std::vector<std::pair<Nanoseconds, std::int64_t>> depths;  // the first changes
};

struct DeviceResult {
  double busy = 0;
  std::int64_t calls = 0;
};

struct Transfer {
  Nanoseconds start = 0;
  Nanoseconds sent = 0;
  Bytes bytes = 0;
};

struct LinkResult {
  double busy = 0;
  double bytes = 0;
  std::int64_t transfer_count = 0;
  std::vector<Transfer> transfers;  // the first ones
  bool is_guessed = false;          // the graph leaves its latency or its bandwidth at the default
};

struct Delivery {
  Nanoseconds at = 0;
  std::int64_t transaction = 0;
  std::int64_t data_label = 0;
  std::int64_t route_label = 0;
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::int64_t return_code = 0;
  Flags flags;
  std::optional<TensorType> tensor;
};

struct OutputResult {
  std::string name;
  std::int64_t results = 0;  // errors and empty messages included
  std::int64_t errors = 0;
  std::int64_t out_of_order = 0;     // came after a result of a later transaction
  std::vector<Delivery> deliveries;  // the first ones
};

struct Exception {
  std::string function;
  Nanoseconds at = 0;
  std::int64_t transaction = 0;
  std::int64_t code = 0;
  std::int64_t context = 0;
};

struct Result {
  Nanoseconds first_arrival = 0;
  Nanoseconds end = 0;  // when the last message moved, or `until_ms` if the run was cut off
  bool n_mapping = false;
  std::int64_t fed = 0;
  std::int64_t delivered = 0;
  std::int64_t queued = 0;
  DropCounts dropped{};
  Distribution latency;
  std::vector<NodeResult> nodes;
  std::vector<QueueResult> queues;
  std::map<DeviceId, DeviceResult> devices;
  std::map<std::pair<DeviceId, DeviceId>, LinkResult> links;
  std::vector<OutputResult> outputs;
  std::int64_t exception_count = 0;
  std::vector<Exception> exceptions;  // the first ones
  bool has_cut_records = false;
  std::vector<std::string> warnings;
  std::vector<std::string> limits;  // that its kernels met

  Nanoseconds span() const { return end - first_arrival; }
  double share_of_span(double time) const { return span() > 0 ? time / static_cast<double>(span()) : 0; }
  double throughput_per_s() const { return share_of_span(static_cast<double>(delivered)) * 1e9; }
  std::int64_t dropped_total() const;
  std::optional<double> least_batch_fill() const;
  double most_device_use() const;  // the host aside
};

}  // namespace npusim::flow
