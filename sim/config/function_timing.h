#pragma once

// The out-of-order unit that runs vector functions. configs/ascend950pr.yaml explains each constant.

#include "base/units.h"
#include "sim/config/register_classes.h"

namespace npusim {

struct RegisterRate {
  std::int64_t ports = 0;
  Cycles interval_16bit = 0;  // of one port
  Cycles interval_32bit = 0;
  Cycles use_16bit = 0;  // from its start until an instruction that needs its result can start
  Cycles use_32bit = 0;
};

struct FunctionTiming {
  Cycles call_cycles = 0;
  Cycles head_cycles = 0;
  Cycles drain_cycles = 0;
  Cycles completion_cycles = 0;
  Cycles loop_start_cycles = 0;
  Cycles software_loop_cycles = 0;
  std::int64_t dispatch_width = 0;
  std::int64_t window = 0;
  std::int64_t in_flight = 0;
  std::int64_t physical_registers = 0;
  Cycles free_cycles = 0;
  Cycles refill_cycles = 0;
  std::array<RegisterRate, register_class_names.size()> rates{};
};

}  // namespace npusim
