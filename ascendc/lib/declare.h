#pragma once

// How the library's calls are declared. Each is a thin template that hands its arguments to a body that is compiled
// into npusim, so that a kernel's compile time hardly depends on the library.

#include "ascendc/api/library_call.h"

// A call in both forms: with `tmp` between the parameters `before` and `after`, and without it. The first three
// arguments are in parentheses, and the rest is the body.
#define NPUSIM_LIBRARY_CALL(head, before, after, ...)                                                       \
  NPUSIM_OPEN head(NPUSIM_OPEN before, const LocalTensor<uint8_t>& tmp, NPUSIM_OPEN after) { __VA_ARGS__; } \
  NPUSIM_OPEN head(NPUSIM_OPEN before, NPUSIM_OPEN after) {                                                 \
    const npusim::api::library::Tensor tmp;                                                                 \
    __VA_ARGS__;                                                                                            \
  }

// For a call that has no vector function of its own on Ascend 950.
#define NPUSIM_AS_ON_A2(Name)             \
  NPUSIM_ON_950(npusim::api::state_limit( \
      #Name " runs as Atlas A2's series of memory calls here, so a chip is likely faster", npusim::api::Line::here()))

namespace npusim::api::library {

inline Tensor unless(bool is_left_out, const Tensor& tensor) { return is_left_out ? Tensor() : tensor; }

struct Extent {
  int64_t rows;
  int64_t columns;

  constexpr int64_t elements() const { return rows * columns; }
};

// A tensor, or the same number in every lane.
struct Input {
  Input() = default;
  template <class T>
  Input(const AscendC::LocalTensor<T>& source) : tensor(source) {}
  Input(double value) : number(value) {}

  Tensor tensor;
  double number = 0;
};

}  // namespace npusim::api::library
