#pragma once

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "study/run.h"

namespace npusim::testing {

// The default config, or the one that NPUSIM_TEST_CONFIG names; loaded once.
const Machine& default_machine();

// `params` and `tiling` are written as on the command line.
RunRequest request_for(std::string_view kernel, DType dtype, std::string_view params, std::string_view tiling = "");

// Runs with the check on, and again without data unless the request has inputs of its own. Succeeds if the data is
// right, nothing is diagnosed, both runs take equal cycles and the plan's lower bound holds.
::testing::AssertionResult passes_check(RunRequest request, const Machine& machine = default_machine());

// The same for the default tiling and for `count` random tilings that fit.
::testing::AssertionResult passes_check_with_random_tilings(const RunRequest& request, int count, std::mt19937& random,
                                                            const Machine& machine = default_machine());

// A tiling of the kernel's space that fits; the keys that the request sets stay. After many misses, the request's own.
Assignments random_tiling(const RunRequest& request, std::mt19937& random, const Machine& machine = default_machine());

std::int64_t random_between(std::mt19937& random, std::int64_t low, std::int64_t high);

// Extents that favour 1 and the neighbours of the alignment units, with `most_elements` at most in all.
Shape ragged_shape(std::mt19937& random, std::size_t rank, std::int64_t most_elements);

std::string tensor_bytes(DType dtype, const std::vector<double>& values);

// Runs the request and decodes one of its tensors.
std::vector<double> output_of(RunRequest request, const std::string& tensor,
                              const Machine& machine = default_machine());

// One of the result's details as text, or "absent".
std::string detail_of(const std::vector<FactGroup>& details, std::string_view group, std::string_view key);

}  // namespace npusim::testing
