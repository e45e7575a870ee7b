#pragma once

#include <stdexcept>

namespace npusim {

// Something the user gave is wrong. The message names the place, the value, the limit and the way out.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The problem is sound but this tiling cannot run it. A search skips it and goes on.
class TilingError : public InputError {
 public:
  using InputError::InputError;
};

}  // namespace npusim
