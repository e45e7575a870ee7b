#pragma once

// What in Ascend C is not C++20, changed in a preprocessor's output. Every line keeps its number.

#include <string>
#include <string_view>

#include "compiler/clang.h"

namespace npusim::compiler {

// `k<<<blocks, l2, stream>>>(arguments)` becomes `k(arguments), ::npusim_launch(blocks, l2, stream)`, and `[aicore]`
// what __aicore__ is. A struct that C++17 takes for an aggregate loses its defaulted constructors, and a
// template parameter the pack that only newer compilers stumble over. A `__ubuf__` array becomes a static in a section
// of its own, which the pass lays out in UB.
// Of a function that the host and the device each define, this side's is preferred.
std::string as_standard_cpp(std::string_view preprocessed, Side side);

// Whether a source that was preprocessed as plain C++ launches or defines a kernel.
bool looks_like_ascend_c(std::string_view preprocessed);

// For the host's side of such text: empties the functions that only the device runs.
std::string without_device_bodies(std::string text);

}  // namespace npusim::compiler
