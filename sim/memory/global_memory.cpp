#include "sim/memory/global_memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "base/text.h"

namespace npusim {
namespace {

// Tensors start on this boundary, as the device's allocator places them, so none shares an L2 line.
constexpr Bytes tensor_alignment = 1024;
// Keeps a kernel's raw pointer that strays a little from landing in the host's own data.
constexpr Bytes slack_bytes = 4 * kibibyte;

// A tensor without bytes gets a pointer that no host maps, so that dereferencing it faults.
constexpr std::uintptr_t unmapped_base = std::uintptr_t{1} << 62;
constexpr int unmapped_spacing_bits = 41;

}  // namespace

TensorId GlobalMemory::allocate(std::string name, Bytes bytes, Storage storage) {
  if (bytes > capacity_ - used_) {
    throw InputError(fmt::format("tensor {} needs {} B, but only {} B of the chip's {} B of HBM are left",
                                 in_quotes(name), bytes, capacity_ - used_, capacity_));
  }
  Tensor tensor{std::move(name), next_base_, bytes, storage};
  if (storage != Storage::None) {
    tensor.data.reset(static_cast<std::uint8_t*>(std::calloc(bytes + 2 * slack_bytes, 1)));
    if (!tensor.data) {
      throw InputError(fmt::format("this machine has no memory for the {} B of tensor {}; run without data", bytes,
                                   in_quotes(tensor.name)));
    }
  }
  used_ += bytes;
  next_base_ += round_up(bytes, tensor_alignment);
  tensors_.push_back(std::move(tensor));
  return static_cast<TensorId>(tensors_.size() - 1);
}

void GlobalMemory::release(TensorId id) {
  Tensor& tensor = tensors_[id];
  used_ -= tensor.bytes;
  tensor.bytes = 0;
  tensor.storage = Storage::None;
  tensor.data.reset();
}

std::span<std::uint8_t> GlobalMemory::bytes(TensorId id) const {
  const Tensor& tensor = tensors_[id];
  if (!tensor.data) return {};
  return {tensor.data.get() + slack_bytes, static_cast<std::size_t>(tensor.bytes)};
}

std::uint8_t* GlobalMemory::pointer(TensorId id) const {
  if (tensors_[id].data) return bytes(id).data();
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the pointer is only ever turned back into an address
  return reinterpret_cast<std::uint8_t*>(unmapped_base + (std::uintptr_t{id} << unmapped_spacing_bits));
}

Address GlobalMemory::locate(const void* target, std::span<const TensorId> among) const {
  constexpr Bytes far = std::numeric_limits<Bytes>::max() / 4;
  Address nearest{.offset = far, .tensor = std::numeric_limits<TensorId>::max()};
  Bytes nearest_distance = std::numeric_limits<Bytes>::max();
  for (const TensorId id : among) {
    const auto difference = reinterpret_cast<std::uintptr_t>(target) - reinterpret_cast<std::uintptr_t>(pointer(id));
    const Bytes offset = std::clamp(static_cast<Bytes>(difference), -far, far);
    const Bytes distance = std::max(-offset, offset - size(id));
    if (distance < nearest_distance) {
      nearest = {.offset = offset, .tensor = id};
      nearest_distance = distance;
    }
  }
  return nearest;
}

}  // namespace npusim
