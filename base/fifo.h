#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace npusim {

// A queue that costs nothing until it is used, unlike std::deque: a chip has thousands, nearly all idle.
template <class T>
class Fifo {
 public:
  bool empty() const { return head_ == items_.size(); }
  std::span<const T> items() const { return std::span(items_).subspan(head_); }
  void push(T item) { items_.push_back(std::move(item)); }

  T pop() {
    T item = std::move(items_[head_++]);
    if (2 * head_ >= items_.size()) {
      items_.erase(items_.begin(), items_.begin() + static_cast<std::ptrdiff_t>(head_));
      head_ = 0;
    }
    return item;
  }

 private:
  std::vector<T> items_;
  std::size_t head_ = 0;
};

}  // namespace npusim
