#pragma once

// The control registers that later instructions of the vector unit and the cube core read.

#include <array>
#include <cstdint>
#include <optional>

#include "sim/isa/vector_ops.h"

namespace npusim::api {

struct VectorRegisters {
  isa::Saturation saturation;
  std::optional<std::uint64_t> dequant_scale;  // an fp16, a word of scale, offset and sign, or a table's place in UB
};

struct FeatureMap {
  std::uint16_t height = 1;
  std::uint16_t width = 0;
  std::array<std::uint8_t, 4> padding{};
};

struct CubeRegisters {
  bool hf32 = false;
  bool hf32_ties_to_zero = false;
  std::array<FeatureMap, 2> feature_maps;  // left, right
  std::uint32_t load_padding_bits = 0;
  std::uint32_t load_boundary = 0;
  std::uint32_t load_repeats = 1;
  std::uint32_t load_repeat_stride = 0;  // fractals
  bool load_repeats_along_k = false;
  std::optional<std::uint16_t> load_dst_pitch;  // fractals
  std::uint32_t nd_matrices = 1;
  std::uint32_t nd_src_pitch = 0;
  std::uint32_t nd_dst_pitch = 0;
  std::uint64_t scale = 0;
  Bytes scales_offset = 0;
};

}  // namespace npusim::api
