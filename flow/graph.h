#pragma once

// A DataFlow graph as its file describes it. docs/flow.md explains each field.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernels/tensor_type.h"

namespace npusim::flow {

using Nanoseconds = std::int64_t;

constexpr double milliseconds(double time) { return time / 1e6; }

inline constexpr Nanoseconds end_of_time = 1'000'000'000'000'000'000;
inline constexpr std::int64_t max_nodes = 1024;
inline constexpr std::int64_t max_ports = 256;
inline constexpr std::int64_t max_devices = 1024;
inline constexpr std::int64_t max_functions = 16384;  // replicas included
inline constexpr std::int64_t max_queues = 65536;
inline constexpr std::int64_t max_batch_size = 65536;
inline constexpr std::int64_t max_balance_cells = 65536;
inline constexpr std::int64_t max_call_results = 1 << 20;
inline constexpr std::int64_t max_messages = 20'000'000;  // of all inputs
inline constexpr std::int64_t max_hops = 200'000'000;     // messages, summed over all edges

using DeviceId = int;
inline constexpr DeviceId host = -1;      // runs any number of calls at once
inline constexpr DeviceId anywhere = -2;  // a transfer from or to here is free

struct Flags {
  bool eos = false;
  bool seg = false;
};

// One message that the caller feeds.
struct Arrival {
  Nanoseconds at = 0;
  std::optional<TensorType> tensor;
  std::optional<std::int64_t> transaction;
  std::int64_t data_label = 0;
  std::int64_t start = 0;
  std::int64_t end = 0;
  Flags flags;
  std::int64_t return_code = 0;
};

struct Input {
  std::string name;
  std::string place;  // "file:line"
  DeviceId device = anywhere;
  bool drops_when_full = false;

  // Either listed one by one, or made from the fields that follow.
  std::vector<Arrival> listed;

  std::int64_t count = 0;
  std::vector<Nanoseconds> times;  // else they follow from the rate
  double rate_per_s = 0;
  bool is_poisson = false;
  Nanoseconds first_at = 0;
  std::vector<TensorType> types;  // taken in turn
  std::int64_t span = 1;
  std::int64_t seg_every = 0;
  bool ends_with_eos = false;
};

struct CountBatch {
  std::int64_t batch_size = 1;
  std::int64_t slide_stride = 0;
  Nanoseconds timeout = 0;  // 0 waits for ever
  bool padding = false;
};

struct TimeBatch {
  std::int64_t window = -1;
  std::int64_t dim = -1;
  bool drop_remainder = false;
};

struct Alignment {
  std::int64_t max_cache_num = 0;  // 0 pairs inputs by queue order
  std::optional<Nanoseconds> timeout;
  bool dropout = false;
};

// A graph input, or an output port of a node.
struct Producer {
  std::string text;  // as typed
  std::string place;
  bool is_input = false;
  std::size_t index = 0;  // among the inputs or the nodes
  std::size_t port = 0;
};

struct NodeInput {
  Producer from;
  std::int64_t queue_depth = 0;
  std::optional<CountBatch> count_batch;
  std::optional<TimeBatch> time_batch;
};

// Something that takes time on a device.
struct Work {
  enum class Kind : std::uint8_t { Fixed, Kernel, Onnx, Case };

  Kind kind = Kind::Fixed;
  std::string place;
  std::string target;  // the kernel's name or the file's path
  std::optional<DType> dtype;
  Assignments params;
  Assignments tiling;
  Assignments dims;
  bool skip_unsupported = false;
  bool is_warm = false;  // L2 holds what the last call left
  Nanoseconds fixed = 0;
  Nanoseconds per_message = 0;
};

enum class Affinity : std::uint8_t { None, Row, Column };

struct Balance {
  std::int64_t rows = 1;
  std::int64_t cols = 1;
  Affinity policy = Affinity::None;
  std::vector<std::int64_t> cells;  // row * cols + col; empty leaves the choice to the function

  std::int64_t cell_count() const { return cells.empty() ? rows * cols : std::ssize(cells); }
  std::int64_t data_label(std::int64_t cell) const { return cell + 1; }
  std::int64_t route_label(std::int64_t cell) const {
    return 1 + (policy == Affinity::None ? cell : policy == Affinity::Row ? cell / cols : cell % cols);
  }
};

struct Raise {
  std::int64_t transaction = 0;
  std::int64_t every = 0;  // if not 0, every transaction whose id is a multiple
  std::int64_t code = 0;
  std::int64_t context = 0;
};

struct Function {
  std::string name;
  std::string place;
  std::vector<std::size_t> inputs;  // the node's ports
  std::vector<std::size_t> outputs;
  bool stream_input = false;
  std::vector<std::size_t> works;  // of Graph::works: its own, then the subgraphs that it invokes
  std::optional<TensorType> output;
  std::int64_t collect = 1;
  std::int64_t emit = 1;
  std::optional<Balance> balance;
  std::vector<Raise> raises;
};

struct Node {
  std::string name;
  std::string place;
  std::vector<DeviceId> devices;         // one for each replica
  std::vector<DeviceId> listed_devices;  // if the file lists them, which the replicas take in turn
  std::vector<NodeInput> inputs;
  std::size_t output_count = 1;
  std::vector<Function> functions;  // of all its process points
  bool balance_scatter = false;
  bool balance_gather = false;

  // Without a list, on consecutive devices from its first.
  void set_replicas(std::int64_t count);
};

struct LinkRate {
  Nanoseconds latency = 10'000;
  double gb_per_s = 25;
  bool is_stated = false;  // else one of those is the default
};

struct Graph {
  std::string file;
  std::vector<Input> inputs;
  std::vector<Node> nodes;
  std::vector<Producer> outputs;
  std::vector<Work> works;

  bool n_mapping = false;  // as declared, or as a node implies
  bool exception_catch = false;
  Alignment alignment;
  LinkRate link;
  LinkRate host_link;
  std::int64_t queue_depth = 128;
  Nanoseconds until = end_of_time;
  std::uint64_t seed = 1;
  std::vector<std::string> warnings;
};

// Throws InputError for an illegal combination, a cycle, or a graph past the limits.
void check_graph(const Graph& graph);

}  // namespace npusim::flow
