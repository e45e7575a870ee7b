#pragma once

// For code that is compiled once for every chip, as the built-in kernels are.

namespace npusim::api {

[[gnu::pure]] bool is_ascend950();

// It stands for `#if __NPU_ARCH__ == 3510`, and so the choice takes no time.
template <class On950, class OnA2>
[[gnu::always_inline]] inline void by_architecture(On950 on_950, OnA2 on_a2) {
  if (is_ascend950()) {
    on_950();
  } else {
    on_a2();
  }
}

}  // namespace npusim::api
