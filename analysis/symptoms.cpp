#include "analysis/symptoms.h"

#include <algorithm>

#include "analysis/metrics.h"
#include "analysis/quantities.h"

namespace npusim {

double imbalance_cycles(const Machine& machine, const Statistics& statistics) {
  double longest = 0;
  double even = 0;
  for (const CoreKind kind : {CoreKind::Cube, CoreKind::Vector}) {
    const Balance balance = balance_of(machine, statistics, kind);
    longest = std::max<double>(longest, balance.most_cycles);
    even = std::max(even, share_of(balance.mean_cycles * balance.used, balance.available));
  }
  return longest - even;
}

double unoverlapped_cycles(const Machine& /*machine*/, const Statistics& statistics) {
  double busiest = 0;
  for (const PipeName& name : all_pipes) busiest = std::max(busiest, statistics.mean_busy_cycles(name.kind, name.pipe));
  return statistics.cycles - statistics.overhead_cycles - busiest;
}

double weighted_gm_bytes(const Machine& machine, const Statistics& statistics) {
  const Activity total = statistics.total();
  return gm_bytes(total) + (total.hbm_read_bytes + total.hbm_write_bytes) * machine.l2_gb_per_s / machine.hbm_gb_per_s;
}

double instruction_count(const Machine& /*machine*/, const Statistics& statistics) {
  return statistics.total().instructions;
}

}  // namespace npusim
