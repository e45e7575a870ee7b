#pragma once

#include "analysis/hazard/buffers.h"
#include "analysis/hazard/flag_ledger.h"
#include "analysis/hazard/histories.h"

namespace npusim::hazard {

// Two uses of the same bytes in no fixed order, as this run happened to meet them.
struct Race {
  Visit met_first;
  Visit met_second;
  Address address;
  Bytes bytes = 0;
};

void report(const Race& race, const Order& order, const Buffers& buffers, const FlagLedger& flags, Findings& findings);

}  // namespace npusim::hazard
