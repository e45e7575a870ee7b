#pragma once

// The views of a model, a replayed profile and a DataFlow graph.

#include <iosfwd>
#include <string>
#include <vector>

#include "flow/sweep.h"
#include "graph/onnx/run.h"
#include "graph/replay/replay.h"
#include "report/json.h"

namespace npusim {

// What a command can write. Each is made only when it is asked for.
struct GraphViews {
  std::function<std::string()> text;
  std::function<Json()> json;
  std::function<std::string()> page;
  std::function<void(std::ostream&)> trace;
};

// The views refer to their arguments. The text lists at most `rows` nodes, or groups of launches.
GraphViews model_views(const Machine& machine, const model::ModelRun& run, std::int64_t rows);
GraphViews replay_views(const Machine& machine, const replay::Replay& replay, std::int64_t rows);
GraphViews flow_views(const Machine& machine, const std::string& path, const flow::Result& result,
                      const std::vector<flow::SweepPoint>& sweep);

}  // namespace npusim
