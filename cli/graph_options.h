#pragma once

// What `onnx`, `replay` and `flow` share.

#include "cli/options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "report/graph_views.h"

namespace npusim::cli {

class GraphOptions {
 public:
  void declare_chip(Options& options);   // --config, --set and --jobs
  void declare_views(Options& options);  // --json, --trace and --report

  // Opens the outputs, and gives the cache that the command's launches go through.
  mapping::LaunchCache& start();
  bool wants_records() const { return output_.wants_json() || trace_.given() || report_.given(); }
  ProgressBar& progress() { return progress_; }
  void write(const GraphViews& views);

 private:
  MachineOptions machine_;
  std::int64_t jobs_ = 1;
  ResultOutput output_;
  OutputOption trace_;
  OutputOption report_;
  ProgressBar progress_{"simulating"};
  std::optional<mapping::LaunchCache> cache_;
};

void declare_bindings(Options& options, std::vector<std::string>& bindings);
void declare_rows(Options& options, std::int64_t& rows);
void print_all(std::string_view label, const std::vector<std::string>& messages);

}  // namespace npusim::cli
