#pragma once

// The simulator's side of one host program: it answers the requests of protocol.h from a runtime.

#include <deque>
#include <functional>
#include <map>

#include "host/protocol.h"
#include "host/stream_order.h"
#include "runtime/compiled_kernel.h"
#include "runtime/runtime.h"

namespace npusim::host {

// Thrown by a session that keeps only small allocations' bytes, when the program asks for others.
struct NeedsData {};

struct SessionOptions {
  bool checks = false;
  // If set, larger allocations have no bytes and nothing is computed from them, which is enough to time most kernels.
  std::optional<Bytes> largest_with_data;
  bool empties_l2 = false;                  // before each launch
  std::optional<std::int64_t> only_launch;  // the one that is recorded and observed
  double patience = default_patience;
  std::vector<Observer*> observers;
  Observer* onlooker = nullptr;  // it sees every launch, observed or not
  std::function<void(std::int64_t number, const Launch&, const LaunchOutcome&)> launched;
  std::function<void(const Diagnostic&)> found;  // outside the checker
  // The blocks to launch in place of those that the program asks for.
  std::function<std::int64_t(const CompiledKernel&, std::int64_t asked)> blocks;
  std::function<void(Runtime&, const Address&, Bytes)> read_back;  // for each copy to the host
};

struct Message {
  Request request;
  std::string stack;
  std::string payload;
};

class Session {
 public:
  Session(const Machine& machine, SessionOptions options);

  // `payload` becomes the reply's.
  Reply answer(const Message& message, std::string& payload);
  // That the host's code has run too long; the signal that stops it comes next.
  void expect_timeout(double seconds) { timeout_seconds_ = seconds; }
  // `signal` is 0 if the program exited.
  void program_ended(int signal);

  Runtime& runtime() { return runtime_; }

 private:
  struct Allocation {
    Bytes bytes = 0;  // as asked for
    std::string stack;
  };
  // A call that fails. The program goes on.
  struct Refusal {
    int status;
    std::string reason;
    Severity severity = Severity::Error;
    std::string allocation_stack;
  };

  Reply dispatch(const Message& message, std::string& payload);
  std::uint64_t allocate(const Message& message);
  void free(std::uint64_t pointer);
  Address locate(std::uint64_t pointer, std::uint64_t bytes, std::string_view role);
  bool has_bytes(std::uint64_t pointer);
  // Each reports the earlier work that this may meet on a chip.
  void order(const Message& message, const Extents& extents);
  void order_copy(const Message& message, const Address& address, std::uint64_t bytes, bool writes);
  void transfer(const Message& message, std::string& payload);
  const CompiledKernel& kernel(std::uint64_t unit, const std::string& symbol);
  std::vector<TensorId> name_tensors(const CompiledKernel& kernel, const Message& message, std::string_view arguments);
  int launch(const Message& message, std::string& printed);
  void report_signal(int signal, std::uint64_t address, const std::string& stack);
  void report(FaultKind kind, Severity severity, std::string text, const std::string& stack,
              const std::string& other_stack = "");
  void state_limit(std::string text, const std::string& stack) {
    report(FaultKind::Unmodelled, Severity::Warning, std::move(text), stack);
  }
  const std::vector<Location>& lines_of(const std::string& stack);

  SessionOptions options_;
  Runtime runtime_;
  Cycles elapsed_ = 0;
  std::int64_t allocations_made_ = 0;
  std::map<TensorId, Allocation> allocations_;
  StreamOrder streams_;
  std::deque<compiler::Unit> units_;
  std::map<std::pair<std::uint64_t, std::string>, CompiledKernel> kernels_;
  std::map<std::string, std::vector<Location>> known_lines_;  // by stack
  std::optional<double> timeout_seconds_;
  bool has_reported_signal_ = false;
};

}  // namespace npusim::host
