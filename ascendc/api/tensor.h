#pragma once

// Tensors are handles: copying or slicing one moves no data.

#include "ascendc/api/language.h"
#include "ascendc/api/shape_info.h"

namespace npusim::api {

// Marks the address of a tensor that was never given any memory.
inline constexpr TensorId unbound = ~TensorId{0} - 1;
inline constexpr std::int16_t no_buffer = -1;

// The blocks of the buffer that an on-chip tensor came from; none if that is not known.
struct Home {
  std::uint16_t begin = 0;
  std::uint16_t end = 0;

  static constexpr Home of(Bytes offset, Bytes bytes) {
    return {static_cast<std::uint16_t>(offset / block_bytes),
            static_cast<std::uint16_t>(ceil_div(offset + bytes, block_bytes))};
  }
};

// A tensor as an instruction's operand.
struct Operand {
  Address address{.tensor = unbound};
  DType type = DType::Uint8;
  Home home;
};

inline Operand element_at(const Operand& operand, int64_t index) {
  return {operand.address + bytes_of(operand.type, index), operand.type, operand.home};
}

// The part of a LocalTensor that does not depend on its type.
struct Region {
  Address address{.tensor = unbound};
  Bytes bytes = 0;
  AscendC::TPosition position = AscendC::TPosition::MAX;
  std::int16_t buffer = no_buffer;  // which of the TPipe's
  Home home;
};

// Adds to the run's limits, which are no findings. `limit` is static text that says what the model does instead.
void state_limit(const char* limit, Line line);

// Neither changes within a block.
[[gnu::const]] Address locate(const void* pointer);
// The pass hands `home` on to the accesses through the result.
[[gnu::const]] uint64_t host_address(Address address, Home home = {});
NPUSIM_USES("position") Region place_region(AscendC::TPosition position, Bytes offset, Bytes bytes, Line line);
uint64_t read_scalar(const Address& address, uint32_t bytes, Line line, Home home = {});
NPUSIM_USES("effect")
void write_scalar(const Address& address, uint32_t bytes, uint64_t bits, Line line, Home home = {});
// A shape's number stands for it, so that tensors stay small.
[[gnu::pure]] uint32_t number_of_shape(const AscendC::ShapeInfo& shape);
AscendC::ShapeInfo numbered_shape(uint32_t number, uint32_t elements);
int32_t user_tag(std::int16_t buffer, Line line);
void set_user_tag(std::int16_t buffer, int32_t tag, Line line);

// What `tensor(i)` stands for. Whether it is a read is not known until it is assigned to or not, so the read is put
// off, at the latest until the core's next instruction. `auto x = tensor(i)` thus keeps the value, as on the device.
class PendingRead {
 public:
  PendingRead(const Address& address, uint32_t bytes, Line line, Home home);
  PendingRead(const PendingRead& other) : bits_(other.bits()) {}
  PendingRead& operator=(const PendingRead&) = delete;
  ~PendingRead() { bits(); }

  uint64_t bits() const;

 protected:
  void replace(uint64_t bits);
  void store(uint64_t bits);

 private:
  Address address_;
  uint32_t bytes_ = 0;
  Home home_;
  Line line_;
  mutable uint64_t bits_ = 0;
  mutable bool is_pending_ = false;
};

// A temporary is the element itself; a named one is a copy of its value.
template <class T>
class Element : PendingRead {
 public:
  Element(const Address& address, Line line, Home home = {}) : PendingRead(address, sizeof(T), line, home) {}
  Element(const Element&) = default;

  operator T() const { return from_bits<T>(bits()); }

  // NOLINTBEGIN(bugprone-unhandled-self-assignment, bugprone-macro-parentheses)
  T operator=(const Element& other) && { return static_cast<Element&&>(*this) = static_cast<T>(other); }
  T operator=(const Element& other) & { return *this = static_cast<T>(other); }
  T operator=(T value) && {
    store(to_bits(value));
    return value;
  }
  T operator=(T value) & {
    replace(to_bits(value));
    return value;
  }

#define NPUSIM_UPDATE(op)                                                     \
  template <class U>                                                          \
  T operator op## = (const U& value) && {                                     \
    return static_cast<Element&&>(*this) = static_cast<T>(T(*this) op value); \
  }                                                                           \
  template <class U>                                                          \
  T operator op## = (const U& value) & {                                      \
    return *this = static_cast<T>(T(*this) op value);                         \
  }
  NPUSIM_UPDATE(+)
  NPUSIM_UPDATE(-)
  NPUSIM_UPDATE(*)
  NPUSIM_UPDATE(/)
  NPUSIM_UPDATE(%)
  NPUSIM_UPDATE(&)
  NPUSIM_UPDATE(|)
  NPUSIM_UPDATE(^)
#undef NPUSIM_UPDATE
  // NOLINTEND(bugprone-unhandled-self-assignment, bugprone-macro-parentheses)
  T operator++() && { return static_cast<Element&&>(*this) += 1; }
  T operator--() && { return static_cast<Element&&>(*this) -= 1; }
  T operator++(int) && { return (static_cast<Element&&>(*this) += 1) - 1; }
  T operator--(int) && { return (static_cast<Element&&>(*this) -= 1) + 1; }
};

}  // namespace npusim::api

namespace AscendC {

enum class CacheMode : uint8_t { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL };
enum class CacheRwMode : uint8_t { READ = 1, WRITE, RW };

// Where a LocalTensor lies. Kernels that manage their own memory fill it in themselves.
struct TBuffAddr {
  npusim::Bytes dataLen = 0;
  npusim::Bytes bufferAddr = 0;
  uint8_t logicPos = static_cast<uint8_t>(TPosition::MAX);
  std::int16_t buffer = npusim::api::no_buffer;
  npusim::api::Home home;
};

using TTagType = int32_t;

template <class T>
class LocalTensor {
 public:
  using PrimType = T;

  LocalTensor() = default;
  explicit LocalTensor(const npusim::api::Region& region)
      : address_{region.bytes, region.address.offset, static_cast<uint8_t>(region.position), region.buffer,
                 region.home} {}
  LocalTensor(TPosition position, int64_t byte_address, int64_t elements, NPUSIM_CALLER)
      : LocalTensor(npusim::api::place_region(position, byte_address, npusim::api::size_of<T>(elements), line)) {}

  // `dst = a + b` and its like.
  template <class Expression>
    requires requires { typename Expression::IsTensorExpression; }
  const LocalTensor& operator=(const Expression& expression) const {
    expression.assign_to(*this);
    return *this;
  }

  LocalTensor operator[](uint32_t offset) const {
    LocalTensor rest = *this;
    // An offset is 32 bits wide and wraps, so a negative one steps back.
    const npusim::Bytes bytes = npusim::api::size_of<T>(static_cast<int32_t>(offset));
    rest.address_.bufferAddr += bytes;
    rest.address_.dataLen -= bytes;
    return rest;
  }

  template <class U>
  LocalTensor<U> ReinterpretCast() const {
    LocalTensor<U> other;
    other.address_ = address_;
    return other;
  }

  T GetValue(uint32_t index, NPUSIM_CALLER) const {
    return npusim::api::from_bits<T>(npusim::api::read_scalar(at(index), sizeof(T), line, address_.home));
  }
  template <class U = T>
  void SetValue(uint32_t index, const U& value, NPUSIM_CALLER) const {
    const uint64_t bits = npusim::api::to_bits(static_cast<T>(value));
    npusim::api::write_scalar(at(index), sizeof(T), bits, line, address_.home);
  }
  npusim::api::Element<T> operator()(uint32_t index, NPUSIM_CALLER) const { return {at(index), line, address_.home}; }

  uint32_t GetSize() const { return npusim::api::elements_in<T>(address_.dataLen); }
  uint32_t GetLength() const { return address_.dataLen; }
  void SetSize(uint32_t elements) { address_.dataLen = npusim::api::size_of<T>(elements); }
  void SetBufferLen(uint32_t bytes) { address_.dataLen = bytes; }
  int32_t GetBufferHandle() const { return address_.buffer; }
  int32_t GetPosition() const { return address_.logicPos; }
  // An address on the host, so that a raw pointer made from it works.
  uint64_t GetPhyAddr(uint32_t offset = 0) const { return npusim::api::host_address(at(offset), address_.home); }
  template <class U>
  void SetAddrWithOffset(const LocalTensor<U>& source, uint32_t offset) {
    address_ = source[offset].address_;
  }
  void SetAddr(const TBuffAddr& address) { address_ = address; }
  void InitBuffer(uint32_t byte_address, uint32_t elements) {
    address_.bufferAddr = byte_address;
    address_.home = {};
    SetSize(elements);
  }
  void SetShapeInfo(const ShapeInfo& shape) { shape_ = npusim::api::number_of_shape(shape); }
  ShapeInfo GetShapeInfo() const { return npusim::api::numbered_shape(shape_, GetSize()); }
  void SetUserTag(TTagType tag, NPUSIM_CALLER) const { npusim::api::set_user_tag(address_.buffer, tag, line); }
  TTagType GetUserTag(NPUSIM_CALLER) const { return npusim::api::user_tag(address_.buffer, line); }

  npusim::api::Region region() const {
    const auto position = static_cast<TPosition>(address_.logicPos);
    const npusim::Space space = npusim::api::space_of(position);
    const npusim::TensorId tensor = space == npusim::Space::Gm ? npusim::api::unbound : 0;
    return {{address_.bufferAddr, tensor, space}, address_.dataLen, position, address_.buffer, address_.home};
  }
  npusim::api::Operand operand() const { return {at(0), npusim::api::dtype_of<T>(), address_.home}; }

  TBuffAddr address_;

 private:
  npusim::Address at(uint32_t index) const { return (*this)[index].region().address; }

  uint32_t shape_ = 0;
};

template <class T>
class GlobalTensor {
 public:
  using PrimType = T;

  void SetGlobalBuffer(T* pointer, uint64_t elements = 0) {
    pointer_ = reinterpret_cast<std::uintptr_t>(pointer);
    elements_ = elements;
    address_ = npusim::api::locate(pointer);
  }
  template <CacheRwMode = CacheRwMode::RW>
  void SetL2CacheHint(CacheMode mode) {
    address_.bypass_l2 = mode == CacheMode::CACHE_MODE_DISABLE;
  }

  GlobalTensor operator[](uint64_t offset) const {
    GlobalTensor rest = *this;
    const npusim::Bytes bytes = npusim::api::size_of<T>(static_cast<int64_t>(offset));
    rest.pointer_ += bytes;
    rest.address_.offset += bytes;
    rest.elements_ = elements_ > offset ? elements_ - offset : 0;
    return rest;
  }

  template <class U>
  GlobalTensor<U> ReinterpretCast() const {
    GlobalTensor<U> other;
    other.pointer_ = pointer_;
    other.elements_ = npusim::api::elements_in<U>(npusim::api::size_of<T>(elements_));
    other.address_ = address_;
    return other;
  }

  T GetValue(uint64_t index, NPUSIM_CALLER) const {
    return npusim::api::from_bits<T>(npusim::api::read_scalar((*this)[index].address_, sizeof(T), line));
  }
  void SetValue(uint64_t index, T value, NPUSIM_CALLER) const {
    npusim::api::write_scalar((*this)[index].address_, sizeof(T), npusim::api::to_bits(value), line);
  }
  npusim::api::Element<T> operator()(uint64_t index, NPUSIM_CALLER) const { return {(*this)[index].address_, line}; }

  uint64_t GetSize() const { return elements_; }
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a tensor without data has only an address range
  T* GetPhyAddr(uint64_t offset = 0) const { return reinterpret_cast<T*>((*this)[offset].pointer_); }
  void SetShapeInfo(const ShapeInfo& shape) { shape_ = npusim::api::number_of_shape(shape); }
  ShapeInfo GetShapeInfo() const { return npusim::api::numbered_shape(shape_, GetSize()); }

  npusim::api::Operand operand() const { return {address_, npusim::api::dtype_of<T>()}; }

 private:
  template <class>
  friend class GlobalTensor;

  std::uintptr_t pointer_ = 0;
  uint64_t elements_ = 0;
  npusim::Address address_{.tensor = npusim::api::unbound};
  uint32_t shape_ = 0;
};

}  // namespace AscendC
