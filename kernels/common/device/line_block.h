#pragma once

#include <cstdint>
#include <optional>

#include "kernels/common/combine.h"
#include "kernels/common/device/tensors.h"
#include "kernels/common/line_schedule.h"
#include "kernels/common/work_split.h"

namespace npusim::aiv {

// One block's steps through a LineSchedule. All values are fp32, unless the schedule is `in_registers`: a tile and its
// addend then stay as they arrived, and results have their type.
// A tile goes: load, begin_results, release, store; or only load and release.
class LineBlock {
 public:
  // With an `addend`, every tile that is loaded is the sum of the two.
  LineBlock(const LineSchedule& schedule, std::uint8_t* x, std::uint8_t* y, std::uint8_t* addend = nullptr);

  WorkRange tasks() const;
  Local scratch(Bytes offset) const { return buffers_.scratch(offset, DType::Fp32); }
  Local statistic(std::size_t which) const { return scratch(schedule_.statistics[which]); }

  // The caller may overwrite the values.
  Local load(std::int64_t a_tile, std::int64_t r_tile);
  // The part of a vector that lies along an R tile. No tile may be held meanwhile.
  Local load_weights(std::size_t which, std::uint8_t* weights, std::int64_t r_tile);
  // Where the results go, which may be where the values are.
  Local begin_results();
  void release();
  void store(const Local& results);
  // To another tensor of the shape of y, before begin_results.
  void store_copy(std::uint8_t* tensor, const Local& values);
  // The same, for what begin_results gave in the tensor's own type.
  void send(std::uint8_t* tensor, const Local& output);

  // These are about the tile loaded last.
  const TileView& tile() const { return tile_; }
  std::int64_t elements() const { return tile_.valid_rows * tile_.row_length; }
  std::int64_t lines() const { return tile_.lanes; }
  // A statistic of each line. The values stay.
  void reduce(Combine op, const Local& statistic, const Local& values) const;
  // dst = values op their line's statistic.
  void apply(Combine op, const Local& dst, const Local& values, const Local& statistic) const;
  void invert(const Local& statistic) const;

 private:
  const LineSchedule& schedule_;
  Global x_;
  std::uint8_t* y_;
  Global addend_;
  Buffers buffers_;
  TileView tile_;
  std::optional<Local> held_;
};

}  // namespace npusim::aiv
