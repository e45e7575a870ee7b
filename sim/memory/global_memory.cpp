#include "sim/memory/global_memory.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace npusim {
namespace {

// Tensors start on this boundary, as the device's allocator places them, so none shares an L2 line.
constexpr Bytes tensor_alignment = 1024;
// Mapped on both sides of a tensor's bytes; a multiple of any host's page.
constexpr Bytes slack_bytes = 64 * kibibyte;

// How far a pointer may stray on either side and still count as the tensor's.
Bytes margin_of(Bytes bytes) { return 32 * mebibyte + round_up(bytes, 2 * mebibyte); }
Bytes reach_of(Bytes bytes) { return 3 * margin_of(bytes); }

// The ranges of pointers that are taken. Several memories may share a process, so they share this.
class PointerSpace {
 public:
  std::uintptr_t take(Bytes bytes) {
    bool has_wrapped = false;
    while (true) {
      if (next_ + bytes > device_pointers_end) {
        if (std::exchange(has_wrapped, true)) throw InputError("the device has no addresses left for another tensor");
        next_ = device_pointers_begin;
      }
      const auto rival = ends_.upper_bound(next_);
      if (rival == ends_.end() || rival->second >= next_ + bytes) break;
      next_ = rival->first;
    }
    ends_[next_ + bytes] = next_;
    return std::exchange(next_, next_ + bytes);
  }
  void give_back(std::uintptr_t begin) { ends_.erase(ends_.upper_bound(begin)); }

 private:
  std::uintptr_t next_ = device_pointers_begin;
  std::map<std::uintptr_t, std::uintptr_t> ends_;  // each range's beginning, by its end
};

PointerSpace& pointer_space() {
  static auto* const space = new PointerSpace;  // a static memory may outlive a static object
  return *space;
}

}  // namespace

GlobalMemory::~GlobalMemory() {
  while (!by_reach_.empty()) release(by_reach_.begin()->second);
}

Bytes GlobalMemory::take_physical(Bytes bytes) {
  const auto hole = std::ranges::find_if(holes_, [&](const auto& each) { return each.second >= bytes; });
  if (hole == holes_.end()) return std::exchange(physical_end_, physical_end_ + bytes);
  const auto [base, length] = *hole;
  holes_.erase(hole);
  if (length > bytes) holes_[base + bytes] = length - bytes;
  return base;
}

void GlobalMemory::give_physical(Bytes base, Bytes bytes) {
  if (bytes == 0) return;
  if (const auto after = holes_.extract(base + bytes)) bytes += after.mapped();
  if (auto before = holes_.lower_bound(base); before != holes_.begin()) {
    if (--before; before->first + before->second == base) {
      base = before->first;
      bytes += holes_.extract(before).mapped();
    }
  }
  if (base + bytes == physical_end_) {
    physical_end_ = base;
  } else {
    holes_[base] = bytes;
  }
}

TensorId GlobalMemory::allocate(std::string name, Bytes bytes, Storage storage) {
  if (bytes > free_bytes()) {
    throw InputError(fmt::format("tensor {} needs {} B, but only {} B of the chip's {} B of HBM are left",
                                 in_quotes(name), bytes, free_bytes(), capacity_));
  }
  if (storage != Storage::None && tensors_with_data_ == max_tensors_with_data) {
    throw InputError(fmt::format("at most {} tensors can have data at once", max_tensors_with_data));
  }
  const std::uintptr_t reach = pointer_space().take(reach_of(bytes));
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the device's addresses are numbers first
  auto* const pointer = reinterpret_cast<std::uint8_t*>(reach + margin_of(bytes));
  if (storage != Storage::None) {
    if (mmap(pointer - slack_bytes, bytes + 2 * slack_bytes, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != pointer - slack_bytes) {
      pointer_space().give_back(reach);
      throw InputError(fmt::format("this machine has no memory for the {} B of tensor {}; run without data", bytes,
                                   in_quotes(name)));
    }
    // Faults and misses of small pages would take a third of a large run with data.
    madvise(pointer - slack_bytes, bytes + 2 * slack_bytes, MADV_HUGEPAGE);
    ++tensors_with_data_;
  }
  used_ += bytes;
  if (free_ids_.empty()) {
    free_ids_.push_back(static_cast<TensorId>(tensors_.size()));
    tensors_.emplace_back();
  }
  const TensorId id = free_ids_.back();
  free_ids_.pop_back();
  tensors_[id] = {std::move(name), take_physical(round_up(bytes, tensor_alignment)), bytes, storage, pointer};
  return by_reach_[reach] = id;
}

void GlobalMemory::release(TensorId id) {
  const Tensor tensor = std::exchange(tensors_[id], {});
  if (tensor.storage != Storage::None) {
    munmap(tensor.pointer - slack_bytes, tensor.bytes + 2 * slack_bytes);
    --tensors_with_data_;
  }
  const std::uintptr_t reach = reinterpret_cast<std::uintptr_t>(tensor.pointer) - margin_of(tensor.bytes);
  pointer_space().give_back(reach);
  by_reach_.erase(reach);
  give_physical(tensor.base, round_up(tensor.bytes, tensor_alignment));
  used_ -= tensor.bytes;
  free_ids_.push_back(id);
}

void GlobalMemory::discount(TensorId id) { used_ -= size(id); }

void GlobalMemory::mirror(const GlobalMemory& other) {
  for (const Tensor& tensor : other.tensors_) tensors_.push_back({tensor.name, tensor.base, tensor.bytes});
  physical_end_ = other.physical_end_;
  used_ = other.used_;
}

std::span<std::uint8_t> GlobalMemory::bytes(TensorId id) const {
  const Tensor& tensor = tensors_[id];
  if (tensor.storage == Storage::None) return {};
  return {tensor.pointer, static_cast<std::size_t>(tensor.bytes)};
}

Address GlobalMemory::locate(const void* pointer) const {
  const auto target = reinterpret_cast<std::uintptr_t>(pointer);
  if (const auto after = by_reach_.upper_bound(target); after != by_reach_.begin()) {
    const auto [reach, id] = *std::prev(after);
    const auto distance = target - reach;
    if (std::cmp_less(distance, reach_of(size(id)))) {
      return {.offset = static_cast<Bytes>(distance) - margin_of(size(id)), .tensor = id};
    }
  }
  return {.tensor = no_tensor};
}

}  // namespace npusim
