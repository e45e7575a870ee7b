#pragma once

#include <deque>
#include <list>
#include <set>

#include "flow/message.h"

namespace npusim::flow {

// One message for each input of a function.
using Group = std::vector<Message>;

// Pairs up the messages of several inputs: by transaction and data label, or by queue order if alignment is off.
class Aligner {
 public:
  Aligner(const Alignment& rule, std::size_t inputs, DropHandler drop)
      : rule_(rule), cached_(inputs), drop_(std::move(drop)) {}

  // The one with the fewest cached messages, the lowest on ties.
  std::size_t next_input() const;
  void add(std::size_t input, Message message, Nanoseconds now);
  // Ends the groups that have timed out by `expired`, then those over the limit.
  void evict(Nanoseconds expired, Nanoseconds now);
  void purge(std::int64_t transaction);

  // The next complete or evicted group. Missing inputs are empty messages with `missing_input_code`.
  std::optional<Group> take();

  std::optional<Nanoseconds> deadline() const;
  std::size_t group_count() const { return groups_.size(); }
  void visit(const MessageVisitor& visitor) const;

 private:
  using Key = std::pair<std::int64_t, std::int64_t>;
  struct Pending {
    Nanoseconds since = 0;
    std::vector<std::list<Message>> inputs;
  };
  using Groups = std::map<Key, Pending>;

  Group pop_row(Groups::iterator group, Nanoseconds now);
  void end_early(Groups::iterator group, Nanoseconds now);
  void discard(Groups::iterator group, DropReason reason);
  void erase(Groups::iterator group);

  Alignment rule_;
  std::vector<std::int64_t> cached_;
  DropHandler drop_;
  Groups groups_;
  std::set<std::pair<Nanoseconds, Key>> by_age_;  // kept only with a timeout
  std::deque<Group> ready_;
};

}  // namespace npusim::flow
