#include "cli/graph_options.h"

#include <nlohmann/json.hpp>

#include "cli/study_options.h"

namespace npusim::cli {

void GraphOptions::declare_chip(Options& options) {
  options.heading("The chip");
  machine_.declare(options);
  declare_jobs(options, jobs_);
}

void GraphOptions::declare_views(Options& options) {
  options.heading("Views");
  output_.declare(options);
  trace_.declare(options, "--trace", "FILE.json", "A timeline for Perfetto");
  report_.declare(options, "--report", "FILE.html", "A page with charts and tables");
}

mapping::LaunchCache& GraphOptions::start() {
  cache_.emplace(machine_.load(), parallelism_of(jobs_, progress_));
  output_.open();
  trace_.open();
  report_.open();
  return *cache_;
}

void GraphOptions::write(const GraphViews& views) {
  progress_.clear();
  if (trace_.given()) {
    views.trace(trace_.stream());
    trace_.commit();
  }
  if (report_.given()) report_.write(views.page());
  if (output_.wants_json()) output_.write(views.json());
  output_.print(views.text());
}

void declare_bindings(Options& options, std::vector<std::string>& bindings) {
  options.repeated("--bind", "TYPE=PATH", bindings, "Run this operator type as your case file or operator folder");
}

void declare_rows(Options& options, std::int64_t& rows) {
  options.integer("--rows", rows, 0, std::numeric_limits<int>::max(), "The most rows in each table of the text");
}

void print_all(std::string_view label, const std::vector<std::string>& messages) {
  for (const std::string& message : messages) print_message(std::string(label) + ": " + message);
}

}  // namespace npusim::cli
