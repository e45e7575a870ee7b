#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sim/isa/places.h"

namespace npusim {

enum class Storage : std::uint8_t {
  None,     // only an address range
  Data,     // has bytes, which start as zeros
  Control,  // has bytes that steer the kernel, so they are followed even in a run without data
};

// The device's allocator pads every tensor, and kernels rely on it when they load a last, partial block whole.
inline constexpr Bytes readable_tail_bytes = block_bytes - 1;

// The tensors in GM: where each lies, and its bytes if it has any.
class GlobalMemory {
 public:
  explicit GlobalMemory(Bytes capacity) : capacity_(capacity) {}

  // Throws InputError if the chip's HBM, or the host, cannot hold it.
  TensorId allocate(std::string name, Bytes bytes, Storage storage);
  // Frees the tensor's bytes and its share of the capacity. Its addresses are not used again.
  void release(TensorId id);

  const std::string& name(TensorId id) const { return tensors_[id].name; }
  Bytes size(TensorId id) const { return tensors_[id].bytes; }
  Storage storage(TensorId id) const { return tensors_[id].storage; }
  bool contains(TensorId id) const { return id < tensors_.size(); }
  std::span<std::uint8_t> bytes(TensorId id) const;  // empty without storage

  // The address that L2 sees.
  Bytes physical(const Address& address) const { return tensors_[address.tensor].base + address.offset; }
  Bytes physical_end() const { return next_base_ + readable_tail_bytes; }

  // A kernel's pointer to the tensor, and back. A stray pointer maps to the nearest tensor, outside its bounds.
  std::uint8_t* pointer(TensorId id) const;
  Address locate(const void* pointer, std::span<const TensorId> among) const;

 private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
  struct Tensor {
    std::string name;
    Bytes base = 0;
    Bytes bytes = 0;
    Storage storage = Storage::None;
    std::unique_ptr<std::uint8_t, Free> data;
  };

  Bytes capacity_;
  Bytes used_ = 0;
  Bytes next_base_ = 0;
  std::vector<Tensor> tensors_;
};

}  // namespace npusim
