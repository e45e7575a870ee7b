#pragma once

#include <cstdint>

#include "kernels/scatter_mean/tiling_data.h"

namespace npusim::scatter_mean {

struct Pointers {
  std::uint8_t* src = nullptr;
  std::uint8_t* index = nullptr;
  std::uint8_t* sums = nullptr;  // start as out or as zeros, and end as the means
  std::uint8_t* count = nullptr;
};

void sum_and_count(const ScatterMeanTiling& tiling, const Pointers& pointers);
void divide_lines(const ScatterMeanDivTiling& tiling, const Pointers& pointers);
void divide_values(const DivideTiling& tiling, const Pointers& pointers);

}  // namespace npusim::scatter_mean
