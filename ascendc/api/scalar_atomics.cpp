#include "ascendc/api/scalar_atomics.h"

#include <algorithm>
#include <cstring>

#include "ascendc/api/core_state.h"

namespace npusim::api {
namespace {

template <class T>
uint64_t extreme_of(Update update, uint64_t held, uint64_t given) {
  const auto [least, most] = std::minmax({from_bits<T>(held), from_bits<T>(given)});
  return to_bits(update == Update::Max ? most : least);
}

uint64_t updated(DType type, Update update, uint64_t held, uint64_t given, uint64_t expected) {
  if (update == Update::Exchange) return given;
  if (update == Update::CompareAndSwap) return held == expected ? given : held;
  if (update == Update::Add)
    return type == DType::Fp32 ? to_bits(from_bits<float>(held) + from_bits<float>(given)) : held + given;
  if (type == DType::Fp32) return extreme_of<float>(update, held, given);
  if (type == DType::Int32) return extreme_of<int32_t>(update, held, given);
  return type == DType::Int64 ? extreme_of<int64_t>(update, held, given) : extreme_of<uint64_t>(update, held, given);
}

}  // namespace

uint64_t update_element(const void* pointer, DType type, Update update, uint64_t value, uint64_t expected, Line line) {
  CoreState& core = state();
  state_limit("a scalar atomic is timed as a store past the scalar cache", line);
  const isa::ScalarAccess op{.address = locate(pointer),
                             .bytes = static_cast<uint32_t>(bytes_of(type)),
                             .is_write = true,
                             .is_raw = true,
                             .bypasses_cache = true,
                             .is_atomic = true};
  // No other core runs between the instruction's end and the update of the bytes.
  uint8_t* const data = core.fetch(op, line) != 0 ? core.core.data(op.address) : nullptr;
  if (data == nullptr) return 0;
  uint64_t held = 0;
  std::memcpy(&held, data, op.bytes);
  const uint64_t result = updated(type, update, held, value, expected);
  std::memcpy(data, &result, op.bytes);
  return held;
}

}  // namespace npusim::api
