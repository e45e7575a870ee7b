#pragma once

// The stages at the edges of a graph, the batching nodes, and what functions share with them.

#include <memory>

#include "flow/aligner.h"
#include "flow/arrivals.h"
#include "flow/batchers.h"
#include "flow/fabric.h"

namespace npusim::flow {

inline constexpr std::size_t remembered_exceptions = 1024;

void drop(const Message& message, DropReason reason, DropCounts& counts);

// The caller, feeding one input.
class Source final : public Stage {
 public:
  Source(const sc_core::sc_module_name& name, World& world, std::size_t input, const std::vector<Inlet*>& inlets);

  // Counts as queued the messages that were due by `time` but held back by a full queue.
  void book_backlog(Nanoseconds time);
  bool has_more() const { return !arrivals_.empty(); }
  void visit(const MessageVisitor& visitor) const override { outbox_.visit(visitor); }

 private:
  void step() override;

  const Input& input_;
  const std::vector<Inlet*>& inlets_;
  Arrivals arrivals_;
  Outbox outbox_;
};

class BatchStage final : public Stage {
 public:
  BatchStage(const sc_core::sc_module_name& name, World& world, const NodeInput& input, NodeResult& stats, Queue& queue,
             Inlet& consumer);

  std::int64_t slots() const { return slots_; }  // of the count batches emitted
  std::int64_t filled_slots() const { return filled_slots_; }
  void visit(const MessageVisitor& visitor) const override;

 private:
  void step() override;
  void post(const std::optional<Message>& message);

  const NodeInput& input_;
  NodeResult& stats_;
  Queue& queue_;
  std::vector<Inlet*> consumer_;
  std::unique_ptr<Batcher> batcher_;
  Outbox outbox_;
  std::int64_t slots_ = 0;
  std::int64_t filled_slots_ = 0;
};

class Reader;

// The transactions that have been raised, and the readers to tell.
class ExceptionBoard {
 public:
  void subscribe(Reader& reader) { readers_.push_back(&reader); }
  // False if the transaction has been raised already.
  bool raise(std::int64_t transaction);
  bool is_raised(std::int64_t transaction) const { return raised_.contains(transaction); }
  bool has_forgotten() const { return has_forgotten_; }

 private:
  std::set<std::int64_t> raised_;
  bool has_forgotten_ = false;
  std::vector<Reader*> readers_;
};

// Takes one message from each of its queues, aligned if the graph says so; or, as a stream, any one message.
class Reader {
 public:
  Reader(Stage& owner, std::vector<Queue*> queues, bool is_stream, const Alignment& alignment,
         ExceptionBoard& exceptions, DropHandler drop);
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  std::optional<Group> read();
  std::size_t last_queue() const { return last_queue_; }  // that a stream read from
  void purge(std::int64_t transaction);

  const Aligner& aligner() const { return aligner_; }

 private:
  std::optional<Group> read_oldest();

  Stage& owner_;
  std::vector<Queue*> queues_;
  bool is_stream_;
  ExceptionBoard& exceptions_;
  DropHandler drop_;
  Aligner aligner_;
  std::size_t last_queue_ = 0;
};

// The caller, fetching results as soon as they are there.
class Sink final : public Stage {
 public:
  Sink(const sc_core::sc_module_name& name, World& world, const std::vector<Queue*>& queues,
       ExceptionBoard& exceptions);

  void visit(const MessageVisitor& visitor) const override { reader_.aligner().visit(visitor); }

 private:
  void step() override;
  void deliver(std::size_t output, const Message& message);

  Reader reader_;
  std::vector<std::int64_t> latest_transactions_;
};

}  // namespace npusim::flow
