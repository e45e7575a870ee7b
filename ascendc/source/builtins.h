#pragma once

// Scalar functions and type traits that device code has without an include. They are counted like the kernel's own
// code.

#include <tuple>

#include "ascendc/api/system.h"

#define __fp16 half
#define __bf16 bfloat16_t
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

// Shared code asks whether a type is this one, which no chip here has.
struct hifloat4x2_t;

inline void dc_preload(const volatile uint64_t* /*address*/, int64_t offset, NPUSIM_CALLER) {
  AscendC::DataCachePreload({}, offset, line);
}

// Every other min or max is more specialised than a pack, so it wins where a source has one too.
template <class... Two>
  requires(sizeof...(Two) == 2) && requires(Two... both) { ((+both < 0), ...); }
constexpr auto min(Two... both) {
  return [](auto a, auto b) { return b < a ? b : a; }(both...);
}
template <class... Two>
  requires(sizeof...(Two) == 2) && requires(Two... both) { ((+both < 0), ...); }
constexpr auto max(Two... both) {
  return [](auto a, auto b) { return a < b ? b : a; }(both...);
}

// Templates, so that the overloads of <cmath> win where a source has those too.
template <class T>
  requires std::is_convertible_v<T, float>
constexpr auto abs(T value) {
  return value < 0 ? -value : +value;
}
template <class T>
  requires std::is_convertible_v<T, float>
constexpr auto sqrt(T value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(__builtin_sqrt(value));
  } else {
    return __builtin_sqrtf(value);
  }
}

namespace AscendC::Std {

using ::abs, ::max, ::min, ::sqrt;
using std::add_const, std::add_const_t, std::add_cv, std::add_cv_t, std::add_lvalue_reference,
    std::add_lvalue_reference_t, std::add_rvalue_reference, std::add_rvalue_reference_t, std::add_volatile,
    std::add_volatile_t, std::remove_volatile, std::remove_volatile_t, std::add_pointer, std::add_pointer_t,
    std::bool_constant, std::conditional, std::conditional_t, std::decay, std::decay_t, std::declval, std::enable_if,
    std::enable_if_t, std::false_type, std::forward, std::forward_as_tuple, std::get, std::index_sequence,
    std::integer_sequence, std::integral_constant, std::is_array, std::is_array_v, std::is_base_of, std::is_base_of_v,
    std::is_const, std::is_const_v, std::is_convertible, std::is_convertible_v, std::is_floating_point,
    std::is_floating_point_v, std::is_integral, std::is_integral_v, std::is_pointer, std::is_pointer_v,
    std::is_reference, std::is_reference_v, std::is_same, std::is_same_v, std::is_void, std::is_void_v,
    std::make_index_sequence, std::make_tuple, std::move, std::remove_const, std::remove_const_t, std::remove_cv,
    std::remove_cv_t, std::remove_cvref, std::remove_cvref_t, std::remove_pointer, std::remove_pointer_t,
    std::remove_reference, std::remove_reference_t, std::tie, std::true_type, std::tuple, std::tuple_element,
    std::tuple_size, std::tuple_size_v;

template <class T, class... Candidates>
inline constexpr bool is_one_of_v = SupportType<T, Candidates...>();
template <class T, class... Candidates>
using is_one_of = std::bool_constant<is_one_of_v<T, Candidates...>>;

template <class A, class B>
using IsSame = std::is_same<A, B>;
template <class...>
inline constexpr bool always_false_v = false;
template <class T>
inline constexpr bool is_tuple_v = requires { std::tuple_size<std::remove_cvref_t<T>>::value; };

template <class A, class B>
constexpr auto ceil_div(A value, B step) {
  return (value + step - 1) / step;
}
template <class A, class B>
constexpr auto ceil_division(A value, B step) {
  return ceil_div(value, step);
}
template <class A, class B>
constexpr auto ceil_align(A value, B step) {
  return ceil_div(value, step) * step;
}

}  // namespace AscendC::Std

// Turns a tiling's bytes into a constant, for kernels that are compiled ahead for one shape.
template <class T>
constexpr T convert_from_bytes(const uint8_t* bytes) {
  struct {
    uint8_t all[sizeof(T)];
  } copy{};
  for (size_t i = 0; i < sizeof(T); ++i) copy.all[i] = bytes[i];
  return std::bit_cast<T>(copy);
}
