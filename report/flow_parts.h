#pragma once

#include <iosfwd>

#include "flow/sweep.h"

namespace npusim {

std::string flow_text(const std::string& title, const flow::Result& result, const std::vector<flow::SweepPoint>& sweep);
void write_flow_trace(const flow::Result& result, std::ostream& out);

inline std::string device_name(flow::DeviceId device) { return device == flow::host ? "host" : std::to_string(device); }

}  // namespace npusim
