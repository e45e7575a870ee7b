#pragma once

#include <deque>

#include "flow/message.h"

namespace npusim::flow {

// The rules of a built-in batching node. Each call returns the message that it emits, if any.
class Batcher {
 public:
  Batcher(PayloadTable& payloads, DropHandler drop) : payloads_(payloads), drop_(std::move(drop)) {}
  virtual ~Batcher() = default;

  virtual std::optional<Message> add(Message message, Nanoseconds now) = 0;
  virtual std::optional<Nanoseconds> deadline() const { return std::nullopt; }
  virtual std::optional<Message> expire(Nanoseconds /*now*/) { return std::nullopt; }

  const std::deque<Message>& cache() const { return cache_; }

 protected:
  void discard_cache(DropReason reason);
  // Discards the cache along with the bad message, and returns the error that takes their place.
  Message reject(const Message& bad);
  // The cache as one message. It takes over the lineage of the entries from `first_new` on.
  Message merged(const TensorType& type, std::size_t first_new);

  std::deque<Message> cache_;

 private:
  PayloadTable& payloads_;
  DropHandler drop_;
};

class CountBatcher final : public Batcher {
 public:
  CountBatcher(const CountBatch& rule, PayloadTable& payloads, DropHandler drop)
      : Batcher(payloads, std::move(drop)), rule_(rule) {}

  std::optional<Message> add(Message message, Nanoseconds now) override;
  std::optional<Nanoseconds> deadline() const override { return deadline_; }
  std::optional<Message> expire(Nanoseconds now) override;

 private:
  Message emit();

  CountBatch rule_;
  std::optional<Nanoseconds> deadline_;
  bool arrival_starts_timer_ = true;
  std::size_t emitted_ = 0;  // the oldest entries, which an earlier window has held
};

class TimeBatcher final : public Batcher {
 public:
  TimeBatcher(const TimeBatch& rule, PayloadTable& payloads, DropHandler drop)
      : Batcher(payloads, std::move(drop)), rule_(rule) {}

  std::optional<Message> add(Message message, Nanoseconds now) override;

 private:
  bool fits(const Message& message) const;
  std::optional<Message> close_short(const Message& closer);
  Message emit();

  TimeBatch rule_;
};

}  // namespace npusim::flow
