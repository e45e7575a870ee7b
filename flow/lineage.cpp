#include "flow/lineage.h"

#include <algorithm>

namespace npusim::flow {

Lineage::~Lineage() {
  for (const Ptr& parent : parents_) {
    if (delivered_at_) parent->deliver(*delivered_at_);
    if (dropped_) parent->drop(*dropped_);
    if (is_queued_) parent->leave_queued();
  }
  if (ledger_ == nullptr) return;
  if (is_queued_) {
    ++ledger_->queued;
  } else if (dropped_) {
    ++ledger_->dropped[index_of(*dropped_)];
  } else if (delivered_at_) {
    ++ledger_->delivered;
    ledger_->latencies.push_back(*delivered_at_ - fed_at_);
  }
}

Lineage::Ptr Lineage::join(std::vector<Ptr> parents) {
  std::erase(parents, nullptr);
  if (parents.empty()) return nullptr;
  return parents.size() == 1 ? parents.front() : std::make_shared<Lineage>(std::move(parents));
}

void Lineage::deliver(Nanoseconds time) { delivered_at_ = std::max(time, delivered_at_.value_or(time)); }

void Lineage::drop(DropReason reason) {
  if (!dropped_) dropped_ = reason;
}

}  // namespace npusim::flow
