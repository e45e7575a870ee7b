#pragma once

#include <functional>
#include <map>

#include "flow/lineage.h"

namespace npusim::flow {

// The original's return codes.
inline constexpr std::int64_t invalid_message_code = 164000;
inline constexpr std::int64_t missing_input_code = 364000;

// A tensor type that messages share, so that passing one on copies no shape.
struct Payload {
  TensorType type;
  Bytes bytes = 0;
};

class PayloadTable {
 public:
  // Equal types give the same pointer, which lasts as long as the table.
  const Payload* intern(const TensorType& type) {
    const auto found = payloads_.find(type);
    if (found != payloads_.end()) return &found->second;
    return &payloads_.emplace(type, Payload{type, type.bytes()}).first->second;
  }

 private:
  std::map<TensorType, Payload> payloads_;
};

struct Message {
  const Payload* tensor = nullptr;
  std::int64_t transaction = 0;
  std::int64_t data_label = 0;
  std::int64_t route_label = 0;
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::int64_t return_code = 0;
  Flags flags;

  // The simulator's own notes.
  bool is_placeholder = false;  // an aligner put it in for a missing input
  std::int32_t batch = 1;       // the messages that a batcher put into this one
  std::int32_t padding = 0;
  std::int64_t ticket = -1;  // its turn among the results of a replicated function
  Nanoseconds queued_at = 0;
  Lineage::Ptr lineage;

  // An empty message of the same transaction.
  Message error(std::int64_t code) const {
    return {.transaction = transaction, .data_label = data_label, .route_label = route_label, .return_code = code};
  }
};

using MessageVisitor = std::function<void(const Message&)>;
using DropHandler = std::function<void(const Message&, DropReason)>;

}  // namespace npusim::flow
