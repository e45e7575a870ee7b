#pragma once

#include <cstdint>
#include <map>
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
// Linux gives a process some 65,000 mappings, and the checker takes a second one for each tensor.
inline constexpr std::size_t max_tensors_with_data = 30'000;

// The tensors in GM: where each lies, and its bytes if it has any.
//
// A tensor has a physical address, which L2 sees and which is used again after a release, and a pointer, which kernels
// and host programs see. Pointers lie far apart and are not soon used again, so that one that strays or dangles is
// found out. A tensor's bytes are mapped at its pointer.
class GlobalMemory {
 public:
  explicit GlobalMemory(Bytes capacity) : capacity_(capacity) {}
  GlobalMemory(const GlobalMemory&) = delete;
  GlobalMemory& operator=(const GlobalMemory&) = delete;
  ~GlobalMemory();

  // Throws InputError if the chip's HBM, or the host, cannot hold it.
  TensorId allocate(std::string name, Bytes bytes, Storage storage);
  void release(TensorId id);
  // Gives the tensor's share of the capacity back, but not its addresses.
  void discount(TensorId id);
  // Gives an empty memory the other's tensors, with their ids and addresses but without bytes or pointers. They cannot
  // be released.
  void mirror(const GlobalMemory& other);
  void rename(TensorId id, std::string name) { tensors_[id].name = std::move(name); }

  const std::string& name(TensorId id) const { return tensors_[id].name; }
  Bytes size(TensorId id) const { return tensors_[id].bytes; }
  Storage storage(TensorId id) const { return tensors_[id].storage; }
  bool contains(TensorId id) const { return id < tensors_.size(); }
  std::span<std::uint8_t> bytes(TensorId id) const;  // empty without storage
  Bytes free_bytes() const { return capacity_ - used_; }

  Bytes physical(const Address& address) const { return tensors_[address.tensor].base + address.offset; }
  Bytes physical_end() const { return physical_end_ + readable_tail_bytes; }

  // A kernel's pointer to the tensor, and back. One that strays maps to its tensor still, outside the bounds; any other
  // gives an id that the memory does not contain.
  std::uint8_t* pointer(TensorId id) const { return tensors_[id].pointer; }
  Address locate(const void* pointer) const;

 private:
  struct Tensor {
    std::string name;
    Bytes base = 0;
    Bytes bytes = 0;
    Storage storage = Storage::None;
    std::uint8_t* pointer = nullptr;
  };

  Bytes take_physical(Bytes bytes);
  void give_physical(Bytes base, Bytes bytes);

  Bytes capacity_;
  Bytes used_ = 0;
  Bytes physical_end_ = 0;
  std::map<Bytes, Bytes> holes_;  // their lengths, by physical address
  std::size_t tensors_with_data_ = 0;
  std::vector<Tensor> tensors_;
  std::vector<TensorId> free_ids_;
  std::map<std::uintptr_t, TensorId> by_reach_;  // by the lowest pointer that counts as the tensor's
};

}  // namespace npusim
