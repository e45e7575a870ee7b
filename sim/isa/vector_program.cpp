#include "sim/isa/vector_program.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace npusim::isa {
namespace {

// A loop walks a few tensors side by side, so an access nearly always extends one of the latest runs.
void add_run(std::vector<UbRun>& runs, UbRun added) {
  constexpr std::ptrdiff_t latest = 8;
  for (auto run = runs.rbegin(); run != runs.rend() && run - runs.rbegin() < latest; ++run) {
    if (added.begin > run->end || added.end < run->begin) continue;
    *run = {std::min(run->begin, added.begin), std::max(run->end, added.end)};
    return;
  }
  runs.push_back(added);
}

void merge(std::vector<UbRun>& runs) {
  std::ranges::sort(runs, {}, &UbRun::begin);
  std::vector<UbRun> merged;
  for (const UbRun& run : runs) add_run(merged, run);
  runs = std::move(merged);
}

UbRun run_of(const RegisterOp& op) {
  const Bytes blocks = ceil_div(op.bytes, block_bytes);
  const Bytes gaps = blocks > 1 ? (blocks - 1) * (op.block_stride - 1) * block_bytes : 0;
  return {op.address, op.address + std::max<Bytes>(op.bytes + gaps, 1)};
}

}  // namespace

void VectorProgram::finish() {
  shape = ops.size();
  const auto mix = [&](std::uint64_t word) { shape = (std::rotl(shape, 23) ^ word) * 0x9E3779B97F4A7C15; };
  for (const RegisterOp& op : ops) {
    if (is_load(op.timing)) add_run(reads, run_of(op));
    if (is_store(op.timing)) add_run(writes, run_of(op));
    static_assert(offsetof(RegisterOp, results) == sizeof(std::uint64_t));
    std::uint64_t kinds = 0;
    std::memcpy(&kinds, &op, sizeof(kinds));
    const auto sources = std::bit_cast<std::array<std::uint64_t, 2>>(op.sources);
    mix(kinds);
    mix(std::bit_cast<std::uint64_t>(op.results) ^ std::uint64_t{op.block_stride} << 48);
    mix(sources[0] ^ std::rotl(sources[1], 17));
  }
  merge(reads);
  merge(writes);
}

}  // namespace npusim::isa
