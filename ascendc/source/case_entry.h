#pragma once

// How a case file's launch calls its kernel: each argument's bytes follow the last one's, at a multiple of 8.

#include <new>
#include <utility>

#include "ascendc/api/language.h"

namespace npusim::api {

inline constexpr Bytes case_argument_alignment = 8;

template <class Function>
struct CaseArguments;

template <class Result, class... Parameters>
struct CaseArguments<Result (*)(Parameters...)> {
  void pass_to(Result (*kernel)(Parameters...)) const { pass_to(kernel, std::index_sequence_for<Parameters...>()); }

 private:
  static constexpr Bytes offset_of(std::size_t position) {
    constexpr Bytes sizes[] = {round_up(sizeof(Parameters), case_argument_alignment)..., 0};
    Bytes offset = 0;
    for (std::size_t i = 0; i < position; ++i) offset += sizes[i];
    return offset;
  }

  template <class T, Bytes offset>
  T value_at() const {
    alignas(T) unsigned char copy[sizeof(T)];
    __builtin_memcpy(copy, bytes_ + offset, sizeof(T));
    return *reinterpret_cast<T*>(copy);
  }

  template <std::size_t... positions>
  void pass_to(Result (*kernel)(Parameters...), std::index_sequence<positions...> /*all*/) const {
    kernel(value_at<std::remove_cvref_t<Parameters>, offset_of(positions)>()...);
  }

  // With room to spare, so that it is never empty.
  unsigned char bytes_[(round_up(sizeof(Parameters), case_argument_alignment) + ... + case_argument_alignment)];
};

}  // namespace npusim::api
