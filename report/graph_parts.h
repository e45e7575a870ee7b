#pragma once

// What the views of models, profiles and graphs share.

#include "analysis/trace_writer.h"
#include "graph/mapping/launch_cache.h"
#include "report/json.h"

namespace npusim {

// schema, npusim_version, chip and clock_mhz.
Json graph_header_json(const Machine& machine);
Json types_json(const std::vector<TensorType>& types);
// kernel, dtype, params and options, and if it ran a run's tiling, cycles, pipes and so on.
Json launch_json(const mapping::TimedStep& step);
TraceArgs launch_args(const mapping::TimedStep& step);

// The limits of the model that a run has met, for the end of its text and for its JSON.
std::string limits_text(const std::vector<std::string>& limits);
Json limits_json(const std::vector<std::string>& limits);

// A name short enough for a column. Exporters put what tells nodes apart at the end.
std::string shortened(const std::string& name);

}  // namespace npusim
