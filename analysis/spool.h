#pragma once

#include <cstdio>
#include <cstring>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "base/error.h"

namespace npusim {

// Items that are written once and then read once, in order. All but the latest lie in a temporary file.
template <class Item>
  requires std::is_trivially_copyable_v<Item>
class Spool {
 public:
  Spool() { items_.reserve(items_in_memory); }

  void push(const Item& item) {
    if (items_.size() == items_in_memory) spill();
    items_.push_back(item);
  }

  template <class Visit>
  void drain(Visit visit) {
    if (file_) {
      spill();
      if (std::fseek(file_.get(), 0, SEEK_SET) != 0) fail();
    }
    do {
      for (const Item& item : items_) visit(item);
      items_.resize(items_in_memory);
      items_.resize(file_ ? std::fread(items_.data(), sizeof(Item), items_.size(), file_.get()) : 0);
    } while (!items_.empty());
    if (file_ && std::ferror(file_.get()) != 0) fail();
  }

 private:
  static constexpr std::size_t items_in_memory = 4096;

  [[noreturn]] static void fail() {
    throw InputError(std::string("cannot use a temporary file: ") + std::strerror(errno));
  }

  void spill() {
    if (!file_) file_.reset(std::tmpfile());
    if (!file_ || std::fwrite(items_.data(), sizeof(Item), items_.size(), file_.get()) != items_.size()) fail();
    items_.clear();
  }

  std::vector<Item> items_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

}  // namespace npusim
