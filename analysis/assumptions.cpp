#include "analysis/assumptions.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/quantities.h"
#include "sim/config/timing.h"

namespace npusim {
namespace {

constexpr double worth_telling = 0.15;  // of the run

// The steps that a key prices: those of this call or mnemonic whose parameters hold this text. Either may be empty.
struct Use {
  std::string_view key;
  std::string_view call;
  std::string_view parameters;
};

// A step counts for the first that it matches.
constexpr std::array uses = {
    Use{"sync.pair_cycles", "SET_CROSS_CORE", "MODE:4,"},
    Use{"sync.cross_core_cycles", "SET_CROSS_CORE", ""},
    Use{"sync.flag_cycles", "SET_FLAG", ""},
    Use{"dma.atomic_cost", "", "atomic:"},
    Use{"vector.ops.mul_add_dst.latency_cycles", "MulAddDst", ""},
    Use{"vector.ops.transpose.latency_cycles", "Transpose", ""},
    Use{"vector.ops.transpose.latency_cycles", "TransDataTo5HD", ""},
    Use{"vector.ops.gather_blocks.latency_cycles", "Gatherb", ""},
    Use{"vector.ops.merge_sort.latency_cycles", "MrgSort", ""},
};

std::string_view key_of(const Site& site) {
  const auto* use = std::ranges::find_if(uses, [&](const Use& each) {
    return (each.call.empty() || each.call == site.call || each.call == site.mnemonic) &&
           site.detail.find(each.parameters) != std::string::npos;
  });
  return use != uses.end() && site.pipe.pipe != Pipe::Scalar ? use->key : "";
}

// A latency accounts only for the time in which its instruction does not hold the pipe.
Cycles resting_cycles(const SiteEvidence& each, std::string_view key) {
  if (!key.ends_with(".latency_cycles") || each.tally.cycles == 0) return each.critical_cycles;
  return static_cast<Cycles>(each.critical_cycles * (1 - 1.0 * each.tally.held_cycles / each.tally.cycles));
}

}  // namespace

std::vector<Finding> assumptions_of(const Evidence& evidence) {
  std::vector<Finding> findings;
  for (const std::string& key : evidence.machine.timing->assumed_keys) {
    Finding finding{.kind = "assumed_value"};
    Cycles most = 0;
    for (const SiteEvidence& each : evidence.sites) {
      if (key_of(each.site) != key) continue;
      const Cycles cycles = resting_cycles(each, key);
      finding.cycles += cycles;
      if (cycles > most) finding.location = each.site.location;
      most = std::max(most, cycles);
    }
    const double share = static_cast<double>(finding.cycles) / static_cast<double>(evidence.statistics.cycles);
    if (share <= worth_telling) continue;
    finding.message = fmt::format(
        "Up to {} of the critical path rests on {}, which is assumed and was never checked on a chip. Try other values "
        "with --set to see how much it matters.",
        percent_text(share), key);
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace npusim
