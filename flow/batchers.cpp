#include "flow/batchers.h"

#include <algorithm>

namespace npusim::flow {
namespace {

TensorType stacked(TensorType type, std::int64_t count) {
  type.shape.insert(type.shape.begin(), count);
  return type;
}

}  // namespace

void Batcher::discard_cache(DropReason reason) {
  for (const Message& message : cache_) drop_(message, reason);
  cache_.clear();
}

Message Batcher::reject(const Message& bad) {
  discard_cache(DropReason::BatchError);
  drop_(bad, DropReason::BatchError);
  return bad.error(bad.return_code != 0 ? bad.return_code : invalid_message_code);
}

Message Batcher::merged(const TensorType& type, std::size_t first_new) {
  std::vector<Lineage::Ptr> parents;
  for (std::size_t i = first_new; i < cache_.size(); ++i) parents.push_back(std::move(cache_[i].lineage));
  Message batch = cache_.back();
  batch.tensor = payloads_.intern(type);
  batch.start = cache_.front().start;
  batch.batch = static_cast<std::int32_t>(cache_.size());
  batch.lineage = Lineage::join(std::move(parents));
  return batch;
}

std::optional<Message> CountBatcher::add(Message message, Nanoseconds now) {
  if (message.return_code != 0 || message.tensor == nullptr ||
      (!cache_.empty() && message.tensor != cache_.front().tensor)) {
    emitted_ = 0;
    return reject(message);
  }
  if (rule_.timeout > 0 && arrival_starts_timer_) deadline_ = now + rule_.timeout;
  cache_.push_back(std::move(message));
  arrival_starts_timer_ = std::ssize(cache_) == rule_.batch_size;
  if (!arrival_starts_timer_) return std::nullopt;
  return emit();
}

std::optional<Message> CountBatcher::expire(Nanoseconds now) {
  if (cache_.empty()) {
    deadline_.reset();
    arrival_starts_timer_ = true;
    return std::nullopt;
  }
  deadline_ = now + rule_.timeout;
  return emit();
}

Message CountBatcher::emit() {
  const std::int64_t held = std::ssize(cache_);
  const std::int64_t rows = rule_.padding ? rule_.batch_size : held;
  Message batch = merged(stacked(cache_.front().tensor->type, rows), emitted_);
  batch.padding = static_cast<std::int32_t>(rows - held);
  cache_.erase(cache_.begin(), cache_.begin() + (rule_.slide_stride == 0 ? held : std::min(rule_.slide_stride, held)));
  emitted_ = cache_.size();
  return batch;
}

std::optional<Message> TimeBatcher::add(Message message, Nanoseconds /*now*/) {
  if (message.return_code != 0) return reject(message);
  if (message.tensor == nullptr) {
    if (!message.flags.eos) return reject(message);
    if (cache_.empty()) return message;
    std::optional<Message> closed = close_short(message);
    closed->lineage = Lineage::join({closed->lineage, message.lineage});
    return closed;
  }
  if (!fits(message)) return reject(message);

  const std::int64_t span = message.end - (cache_.empty() ? message : cache_.front()).start;
  if (rule_.window > 0 && span > rule_.window) return reject(message);
  cache_.push_back(message);
  if (span == rule_.window) return emit();
  if (message.flags.eos || message.flags.seg) return close_short(message);
  return std::nullopt;
}

bool TimeBatcher::fits(const Message& message) const {
  const TensorType& type = message.tensor->type;
  if (message.start > message.end || message.tensor->bytes == 0 || rule_.dim >= type.rank()) return false;
  if (cache_.empty()) return true;
  if (message.start < cache_.back().end) return false;
  if (message.tensor == cache_.front().tensor) return true;

  TensorType first = cache_.front().tensor->type;
  if (rule_.dim >= 0) first.shape[rule_.dim] = type.shape[rule_.dim];
  return first == type;
}

std::optional<Message> TimeBatcher::close_short(const Message& closer) {
  Message closed = closer.error(0);
  if (rule_.drop_remainder && rule_.window > 0) {
    discard_cache(DropReason::Remainder);
    if (!closer.flags.eos) return std::nullopt;
  } else {
    closed = emit();
  }
  closed.flags = closer.flags;
  return closed;
}

Message TimeBatcher::emit() {
  TensorType type = cache_.front().tensor->type;
  if (rule_.dim < 0) {
    type = stacked(type, std::ssize(cache_));
  } else {
    type.shape[rule_.dim] = 0;
    // Held just past the limit, which interning then refuses, so that the sum cannot overflow.
    for (const Message& message : cache_) {
      type.shape[rule_.dim] = std::min(type.shape[rule_.dim] + message.tensor->type.shape[rule_.dim], max_elements + 1);
    }
  }
  Message batch = merged(type, 0);
  cache_.clear();
  return batch;
}

}  // namespace npusim::flow
