#pragma once

// What becomes of each message that the caller feeds, however it is copied, batched and split on its way.

#include <array>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "flow/graph.h"

namespace npusim::flow {

enum class DropReason : std::uint8_t { QueueFull, BatchError, Remainder, AlignDropout, Incomplete, Error, Exception };
inline constexpr std::array<std::string_view, 7> drop_reason_names = {
    "queue_full", "batch_error", "drop_remainder", "align_dropout", "incomplete", "error", "exception"};

using DropCounts = std::array<std::int64_t, drop_reason_names.size()>;

// A fed message is still queued if any part of it is, else dropped if any part was, else delivered.
struct Ledger {
  std::int64_t fed = 0;
  std::int64_t delivered = 0;
  std::int64_t queued = 0;
  DropCounts dropped{};
  std::vector<Nanoseconds> latencies;  // of each delivered message, until its last part left the graph
};

// The fed messages that a message stems from. What happens to it is passed up once nothing refers to it any more,
// so memory follows the messages under way.
class Lineage {
 public:
  using Ptr = std::shared_ptr<Lineage>;

  Lineage(Ledger& ledger, Nanoseconds fed_at) : ledger_(&ledger), fed_at_(fed_at) { ++ledger.fed; }
  explicit Lineage(std::vector<Ptr> parents) : parents_(std::move(parents)) {}
  Lineage(const Lineage&) = delete;
  Lineage& operator=(const Lineage&) = delete;
  ~Lineage();

  // Null parents are left out.
  static Ptr join(std::vector<Ptr> parents);

  void deliver(Nanoseconds time);
  void drop(DropReason reason);
  void leave_queued() { is_queued_ = true; }

 private:
  Ledger* ledger_ = nullptr;
  Nanoseconds fed_at_ = 0;
  std::vector<Ptr> parents_;
  std::optional<Nanoseconds> delivered_at_;
  std::optional<DropReason> dropped_;
  bool is_queued_ = false;
};

}  // namespace npusim::flow
