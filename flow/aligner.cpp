#include "flow/aligner.h"

#include <algorithm>

namespace npusim::flow {
namespace {

bool is_empty(const std::list<Message>& messages) { return messages.empty(); }

}  // namespace

std::size_t Aligner::next_input() const {
  return static_cast<std::size_t>(std::ranges::min_element(cached_) - cached_.begin());
}

void Aligner::add(std::size_t input, Message message, Nanoseconds now) {
  if (cached_.size() == 1) {
    ready_.emplace_back().push_back(std::move(message));
    return;
  }
  const bool is_on = rule_.max_cache_num > 0;
  const auto [group, is_new] = groups_.try_emplace(is_on ? Key{message.transaction, message.data_label} : Key{});
  if (is_new) {
    group->second = {now, std::vector<std::list<Message>>(cached_.size())};
    if (is_on && rule_.timeout) by_age_.emplace(now, group->first);
  }
  auto& inputs = group->second.inputs;
  inputs[input].push_back(std::move(message));
  ++cached_[input];
  if (std::ranges::any_of(inputs, is_empty)) return;
  ready_.push_back(pop_row(group, now));
  if (std::ranges::all_of(inputs, is_empty)) erase(group);
}

void Aligner::evict(Nanoseconds expired, Nanoseconds now) {
  if (rule_.max_cache_num == 0) return;
  std::set<Key> keys;
  for (auto entry = by_age_.begin(); entry != by_age_.end() && entry->first + *rule_.timeout <= expired; ++entry) {
    keys.insert(entry->second);
  }
  for (const Key& key : keys) end_early(groups_.find(key), now);
  while (std::ssize(groups_) > rule_.max_cache_num) end_early(groups_.begin(), now);
}

void Aligner::purge(std::int64_t transaction) {
  auto group = groups_.lower_bound({transaction, 0});
  while (group != groups_.end() && group->first.first == transaction) discard(group++, DropReason::Exception);
}

std::optional<Group> Aligner::take() {
  if (ready_.empty()) return std::nullopt;
  Group group = std::move(ready_.front());
  ready_.pop_front();
  return group;
}

std::optional<Nanoseconds> Aligner::deadline() const {
  if (by_age_.empty()) return std::nullopt;
  return by_age_.begin()->first + *rule_.timeout;
}

void Aligner::visit(const MessageVisitor& visitor) const {
  for (const auto& [key, pending] : groups_) {
    for (const auto& messages : pending.inputs) std::ranges::for_each(messages, visitor);
  }
  for (const Group& group : ready_) std::ranges::for_each(group, visitor);
}

Group Aligner::pop_row(Groups::iterator group, Nanoseconds now) {
  Group row(cached_.size(), {.transaction = group->first.first,
                             .data_label = group->first.second,
                             .return_code = missing_input_code,
                             .is_placeholder = true,
                             .queued_at = now});
  for (std::size_t input = 0; input < row.size(); ++input) {
    std::list<Message>& messages = group->second.inputs[input];
    if (messages.empty()) continue;
    row[input] = std::move(messages.front());
    messages.pop_front();
    --cached_[input];
  }
  return row;
}

void Aligner::end_early(Groups::iterator group, Nanoseconds now) {
  if (rule_.dropout) return discard(group, DropReason::AlignDropout);
  while (!std::ranges::all_of(group->second.inputs, is_empty)) ready_.push_back(pop_row(group, now));
  erase(group);
}

void Aligner::discard(Groups::iterator group, DropReason reason) {
  for (std::size_t input = 0; input < cached_.size(); ++input) {
    for (const Message& message : group->second.inputs[input]) drop_(message, reason);
    cached_[input] -= std::ssize(group->second.inputs[input]);
  }
  erase(group);
}

void Aligner::erase(Groups::iterator group) {
  by_age_.erase({group->second.since, group->first});
  groups_.erase(group);
}

}  // namespace npusim::flow
