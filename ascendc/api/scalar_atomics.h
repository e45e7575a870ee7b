#pragma once

// Ascend 950's atomic updates of one element in GM, past the scalar cache. Each returns what was there before.

#include "ascendc/api/language.h"

namespace npusim::api {

enum class Update : uint8_t { Add, Max, Min, Exchange, CompareAndSwap };

NPUSIM_USES("effect")
uint64_t update_element(const void* pointer, DType type, Update update, uint64_t value, uint64_t expected, Line line);

template <Update update, class T>
T update_element(T* pointer, T value, T expected, Line line) {
  static_assert(AscendC::SupportType<T, uint32_t, uint64_t>() ||
                    (update < Update::Exchange && AscendC::SupportType<T, int32_t, int64_t, float>()),
                "scalar atomics take uint32_t and uint64_t; Add, Max and Min also take int32_t, int64_t and float");
  return from_bits<T>(update_element(pointer, dtype_of<T>(), update, to_bits(value), to_bits(expected), line));
}

}  // namespace npusim::api

namespace AscendC {

#define NPUSIM_SCALAR_ATOMIC(Name, update)                                                     \
  template <class T>                                                                           \
  T Name(T* address, npusim::api::Scalar<T> value, NPUSIM_CALLER) {                            \
    return npusim::api::update_element<npusim::api::Update::update>(address, value, {}, line); \
  }
NPUSIM_SCALAR_ATOMIC(AtomicAdd, Add)
NPUSIM_SCALAR_ATOMIC(AtomicMax, Max)
NPUSIM_SCALAR_ATOMIC(AtomicMin, Min)
NPUSIM_SCALAR_ATOMIC(AtomicExch, Exchange)
#undef NPUSIM_SCALAR_ATOMIC

template <class T>
T AtomicCas(T* address, npusim::api::Scalar<T> expected, npusim::api::Scalar<T> value, NPUSIM_CALLER) {
  return npusim::api::update_element<npusim::api::Update::CompareAndSwap>(address, value, expected, line);
}

}  // namespace AscendC
