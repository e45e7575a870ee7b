#pragma once

#include <map>
#include <optional>

#include "analysis/sites.h"
#include "analysis/time_bins.h"
#include "analysis/trace_scope.h"
#include "analysis/trace_writer.h"

namespace npusim {

// Streams a run as the vendor simulator's merged trace: a process for each core, a thread for each pipe, and a slice
// for each instruction.
class Trace : public Observer {
 public:
  // Once `limit` bytes are written, later instructions are left out.
  Trace(std::ostream& out, const Machine& machine, SiteTable& sites, TraceScope scope, Bytes limit);

  // Adds the bandwidth counters and closes the JSON.
  void finish();
  std::int64_t slices() const { return slices_; }
  // If the limit was reached: the time up to which nothing is missing.
  std::optional<Cycles> cut_at() const { return cut_at_; }

  void launch_began(const LaunchBegan& event) override;
  void issued(const Issued& event) override;
  void executed(const Executed& event) override;

 private:
  bool admits(const Span& span);
  void write(Span span, const Executed* work, std::span<const StepId> signals);
  void write_arrows(const Span& wait, std::span<const StepId> signals);
  const TraceWriter::Lane& lane_of(const StepId& step);
  double time_us(Cycles time) const { return machine_.microseconds(static_cast<double>(time)); }

  TraceWriter writer_;
  const Machine& machine_;
  SiteTable& sites_;
  TraceScope scope_;
  Bytes limit_;
  std::int64_t slices_ = 0;
  std::optional<Cycles> cut_at_;
  std::vector<std::map<Pipe, TraceWriter::Lane>> lanes_;  // by core
  std::vector<std::array<Cycles, pipe_count>> last_set_ends_;
  PendingSignals<Cycles> set_times_;
  BandwidthCurves bandwidth_;
};

}  // namespace npusim
