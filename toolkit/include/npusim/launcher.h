#pragma once

// ACLRT_LAUNCH_KERNEL(name)(blocks, stream, arguments...), for host code that does not see the kernel's declaration.

#include <acl/acl.h>
#include <npusim/launch.h>

#include <type_traits>

namespace npusim_launcher {

template <class T>
NpusimArgument argument(const T& value) {
  if constexpr (std::is_convertible_v<T, const void*>) {
    return {NpusimKind::Pointer, value, 0, 0};
  } else if constexpr (std::is_class_v<T> || std::is_union_v<T>) {
    return {NpusimKind::Struct, &value, sizeof(T), 0};
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return {NpusimKind::Integer, nullptr, static_cast<std::int64_t>(value), static_cast<double>(value)};
  } else {
    return {NpusimKind::Real, nullptr, static_cast<std::int64_t>(value), static_cast<double>(value)};
  }
}

template <class... Values>
std::uint32_t launch(const NpusimKernel& kernel, std::uint32_t blocks, aclrtStream stream, const Values&... values) {
  const NpusimArgument arguments[] = {argument(values)..., {}};
  return npusim_launch_with(&kernel, blocks, stream, arguments, sizeof...(values));
}

}  // namespace npusim_launcher

#define ACLRT_LAUNCH_KERNEL(name) aclrtlaunch_##name

#define NPUSIM_DECLARE_KERNEL(name)                                                                     \
  extern "C" const NpusimKernel npusim_kernel_##name;                                                   \
  template <class... Values>                                                                            \
  std::uint32_t aclrtlaunch_##name(std::uint32_t blocks, aclrtStream stream, const Values&... values) { \
    return npusim_launcher::launch(npusim_kernel_##name, blocks, stream, values...);                    \
  }
