#pragma once

#include <optional>
#include <string>

#include "analysis/explanation.h"
#include "analysis/timeline.h"
#include "analysis/trace.h"
#include "cli/output.h"
#include "cli/table_folder.h"
#include "study/cures/recording.h"
#include "study/run.h"

namespace npusim::cli {

// The part of a run's JSON by which `diff` tells two configs of one chip apart.
Json config_json(const Machine& machine, const std::vector<std::string>& overrides);

// What a run shows: the summary, --json, --explain, --report, --trace and --csv.
class RunViews {
 public:
  void declare(Options& options);
  // Opens the files, and adds the observers that they need. A user's code is shown, and edits of it are tried.
  void open(const Machine& machine, std::vector<std::string> overrides, bool is_users_code,
            std::vector<Observer*>& observers);
  // A program has no request, and so no tilings for advice to try.
  void write(const Machine& machine, const RunRequest* request, const RunResult& result);

 private:
  TraceScope scope(const Machine& machine) const;
  bool wants_advice() const { return explain_ || report_file_.given(); }
  std::int64_t trace_limit_mib() const;
  Explanation explain(const Machine& machine, const RunRequest* request, const RunResult& result) const;
  void write_trace(const Machine& machine, const RunResult& result);

  ResultOutput output_;
  bool explain_ = false;
  std::int64_t trials_ = -1;
  OutputOption report_file_;
  OutputOption trace_file_;
  std::string trace_cores_;
  std::string trace_window_;
  std::int64_t trace_limit_mib_ = 0;
  std::string csv_path_;
  std::optional<TableFolder> csv_folder_;

  std::vector<std::string> overrides_;
  bool is_users_code_ = false;
  SiteTable sites_;
  std::optional<cures::Recorder> recorder_;
  std::optional<Explainer> explainer_;
  std::optional<Timeline> timeline_;
  std::optional<Trace> trace_;
  std::optional<LineProfile> profile_;
};

}  // namespace npusim::cli
