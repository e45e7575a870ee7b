#pragma once

// What the two operators' device code is told. Fields keep DrivingSDK's spelling, `bacth` included, and those that a
// mode does not use stay 0.

#include <algorithm>
#include <cstdint>

#include "base/units.h"
#include "kernels/common/work_split.h"
#include "sim/isa/places.h"

namespace npusim::scatter_mean {

// Every tensor has 4 B elements.
inline constexpr Bytes word_bytes = 4;
constexpr Bytes buffer_bytes(std::int64_t words) { return round_up(words * word_bytes, block_bytes); }

enum class Mode : std::uint8_t { AtomicLines = 1, CoresPerHead = 2, HeadsPerCore = 3 };

// A core's items in tasks: taskNum, taskEachLine and taskLastLine.
struct Tasks {
  std::int64_t count = 0;
  std::int64_t each = 0;
  std::int64_t last = 0;

  static constexpr Tasks of(std::int64_t items, std::int64_t capacity) {
    const std::int64_t count = ceil_div(items, capacity);
    return {count, std::min(items, capacity), items == 0 ? 0 : items - (count - 1) * capacity};
  }

  constexpr WorkRange range(std::int64_t first_item, std::int64_t task) const {
    return {first_item + task * each, first_item + task * each + (task == count - 1 ? last : each)};
  }
};

// The first `big_cores` take one item more than the `small` that the others take.
constexpr std::int64_t first_item_of(std::int64_t core, std::int64_t big_cores, std::int64_t small) {
  return core * small + std::min(core, big_cores);
}

struct ScatterMeanTiling {
  Mode mode = Mode::AtomicLines;
  std::int64_t usedCoreNum = 0;
  std::int64_t outNum = 0;
  std::int64_t srcNum = 0;
  std::int64_t indicesNum = 0;
  std::int64_t bigCoreNum = 0;
  std::int64_t tail = 0;
  std::int64_t head = 0;
  std::int64_t bacthSmallCore = 0;
  std::int64_t bacthBigCore = 0;
  Tasks tasks;
  std::int64_t outLineEachBacth = 0;
  std::int64_t coreEachHead = 0;
  Tasks tasksLast;  // of the small cores, or of a head's last core
  std::int64_t indicesLoop = 0;
  std::int64_t indicesLastNum = 0;
  std::int64_t ubIndicesNum = 0;
  std::int64_t body = 0;
  std::int64_t outDimSize = 0;
  std::int64_t dimSize = 0;
  std::int64_t ubTailNum = 0;
  std::int64_t headNumSmallLast = 0;
  std::int64_t headNumBigLast = 0;
  std::int64_t headNumEachTask = 0;
};

struct ScatterMeanDivTiling {
  std::int64_t usedCoreNum = 0;
  std::int64_t outNum = 0;
  std::int64_t countNum = 0;
  std::int64_t srcNum = 0;
  std::int64_t bigCoreNum = 0;
  std::int64_t tail = 0;
  std::int64_t coreSmallLine = 0;
  std::int64_t coreBigLine = 0;
  Tasks tasks;
  Tasks tasksSmall;
  std::int64_t ubCountNum = 0;
  std::int64_t ubTailNum = 0;
};

// The division after modes 2 and 3, where every value has a count of its own.
struct DivideTiling {
  std::int64_t elements = 0;
  std::int64_t tile = 0;
};

}  // namespace npusim::scatter_mean
