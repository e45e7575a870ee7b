#pragma once

// What a library call asks before it starts: whether its arguments keep the rules of its page, and where its scratch
// is. A chip runs none of this, so it takes no time.

#include <npusim/library_scratch.h>

#include "ascendc/api/tensor.h"

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NPUSIM_OPEN(...) __VA_ARGS__

// NPUSIM_ON_950 keeps its arguments only in code for that chip. NPUSIM_BODY_OF names the function that serves a call.
#if __NPU_ARCH__ == 3510
#define NPUSIM_CHIP "Ascend 950"
#define NPUSIM_ON_950(...) __VA_ARGS__
#define NPUSIM_BODY_OF(name) npusim::api::library::name##_in_registers
#else
#define NPUSIM_CHIP "Atlas A2"
#define NPUSIM_ON_950(...)
#define NPUSIM_BODY_OF(name) npusim::api::library::name
#endif

#define NPUSIM_TEXT(...) #__VA_ARGS__
#define NPUSIM_TAKES(Name, T, ...)                      \
  static_assert(AscendC::SupportType<T, __VA_ARGS__>(), \
                "on " NPUSIM_CHIP ", " #Name " takes only " NPUSIM_TEXT(__VA_ARGS__))
// NOLINTEND(bugprone-macro-parentheses)

namespace npusim::api::library {

// A LocalTensor whose type is known at run time, so that a call's body is compiled once. By default it is an argument
// that was left out.
struct Tensor {
  Tensor() = default;
  template <class T>
  Tensor(const AscendC::LocalTensor<T>& tensor)
      : bytes(tensor.template ReinterpretCast<uint8_t>()), type(dtype_of<T>()), is_given(true) {}
  explicit Tensor(const Operand& operand);

  template <class T>
  AscendC::LocalTensor<T> as() const {
    return bytes.template ReinterpretCast<T>();
  }
  Tensor operator[](int64_t elements) const {
    Tensor rest = *this;
    rest.bytes = bytes[bytes_of(type, elements)];
    return rest;
  }
  int64_t width() const { return bytes_of(type); }
  bool is_float() const { return type == DType::Fp32; }

  AscendC::LocalTensor<uint8_t> bytes;
  DType type = DType::Uint8;
  bool is_given = false;
};

// What happens if a result starts where a source does. Any other overlap of the two is an error.
enum class InPlace : uint8_t {
  Allowed,
  Works,   // the reference forbids it, but kernels that run on chips do it: a warning
  Breaks,  // an error
};

// Each check reports what is wrong. The call is true if it can go ahead, which on a cube core it never can.
class Call {
 public:
  explicit Call(const char* name);
  explicit operator bool() const { return is_sound_; }

  Call& within(const char* what, int64_t value, int64_t low, int64_t high = INT32_MAX);
  Call& multiple(const char* what, int64_t value, int64_t step);
  Call& require(bool condition, const char* rule);
  // A documented rule that changes no result.
  Call& prefer(bool condition, const char* rule);

  // Sources come first. A tensor that was left out is passed over. `partner` is the one source that `rule` is about.
  Call& reads(const char* role, const Tensor& tensor, int64_t elements);
  Call& writes(const char* role, const Tensor& tensor, int64_t elements, InPlace rule = InPlace::Breaks,
               const Tensor* partner = nullptr);
  // For a vector function, whose loads and stores would take any address.
  Call& aligned(const char* role, const Tensor& tensor);

  // The start of `tmp`, or without one of the UB that no buffer has taken: at least `least` bytes and at most `most`.
  AscendC::LocalTensor<uint8_t> scratch(const Tensor& tmp, Bytes least, Bytes most);
  AscendC::LocalTensor<uint8_t> scratch(const Tensor& tmp, const scratch::Need& need) {
    return scratch(tmp, need.least(), need.most());
  }

 private:
  struct Use {
    const char* role;
    Bytes begin;
    Bytes end;
    bool is_written;
  };

  const Use* note(const char* role, const Tensor& tensor, int64_t elements, bool is_written);

  const char* name_;
  bool is_sound_;
  int use_count_ = 0;
  Use uses_[12];
};

}  // namespace npusim::api::library
