#include "analysis/trace.h"

#include <fmt/format.h>

#include <cmath>

#include "analysis/quantities.h"
#include "base/version.h"

namespace npusim {
namespace {

constexpr std::string_view counters_process = "bandwidth";

// By pipe: the vendor's order of lanes, and Chrome's names for colours.
constexpr std::array<int, pipe_count> lane_places = {0, 2, 5, 7, 6, 3, 4};
constexpr std::array<std::string_view, pipe_count> lane_colours = {
    "startup", "thread_state_iowait", "yellow", "rail_animation", "rail_idle", "rail_response", "thread_state_unknown"};

void describe(const Executed& work, TraceArgs& args) {
  const auto add = [&](std::string_view key, std::int64_t value) {
    if (value != 0) args.number(key, static_cast<double>(value));
  };
  add("latency_cycles", work.done - work.end);
  if (const auto& traffic = work.traffic) {
    add("bytes", traffic->bytes);
    add("padding_bytes", traffic->padded_bytes - traffic->bytes);
    add("l2_miss_bytes", traffic->l2_miss_bytes);
  }
  add("bank_conflict_cycles", work.losses.bank_conflicts);
  add("short_burst_cycles", work.losses.short_bursts);
  add("padding_cycles", work.losses.padding);
  add("contention_cycles", work.losses.contention);
}

}  // namespace

Trace::Trace(std::ostream& out, const Machine& machine, SiteTable& sites, TraceScope scope, Bytes limit)
    : writer_(out, TraceWriter::Kind::Operator),
      machine_(machine),
      sites_(sites),
      scope_(std::move(scope)),
      limit_(limit),
      lanes_(core_count(machine)),
      last_set_ends_(core_count(machine)) {}

const TraceWriter::Lane& Trace::lane_of(const StepId& step) {
  auto& lanes = lanes_[step.core.slot(machine_)];
  if (const auto found = lanes.find(step.pipe); found != lanes.end()) return found->second;
  const std::string process = vendor_name(step.core);
  const int place_in_group = step.core.kind == CoreKind::Cube ? 1 : 2 + step.core.index % 2;
  if (lanes.empty()) writer_.order_process(process, 3 * core_number(step.core) + place_in_group);
  const TraceWriter::Lane& lane = lanes.try_emplace(step.pipe, process, vendor_name(step.pipe)).first->second;
  writer_.order_lane(lane, lane_places[index_of(step.pipe)]);
  return lane;
}

void Trace::launch_began(const LaunchBegan& /*event*/) { set_times_.reset(machine_); }

void Trace::issued(const Issued& event) {
  if (is_worth_drawing(event)) write(span_of(event), nullptr, event.signals);
}

void Trace::executed(const Executed& event) {
  bandwidth_.add(event, scope_.from, scope_.to);
  write(span_of(event), is_set(event.instruction.operation) ? nullptr : &event, event.signals);
}

bool Trace::admits(const Span& span) {
  if (!scope_.has(span)) return false;
  if (writer_.bytes_written() < limit_) return true;
  cut_at_ = std::min(cut_at_.value_or(span.start), span.start);
  return false;
}

void Trace::write(Span span, const Executed* work, std::span<const StepId> signals) {
  const isa::Operation& operation = span.instruction.operation;
  // An earlier set fires when the pipe has drained, which may be during this wait. Perfetto would tie the wait's arrow
  // to that set, so the wait is drawn from the next nanosecond on.
  Cycles& last_set_end = last_set_ends_[span.id.core.slot(machine_)][index_of(span.id.pipe)];
  if (is_set(operation)) last_set_end = span.start + std::llround(std::ceil(machine_.clock_mhz / 1e3));
  if (is_wait(operation)) span.start = std::clamp(last_set_end, span.start, span.end);
  if (!admits(span)) return;
  const SiteId site = sites_.find(span.id, span.instruction);
  TraceArgs args;
  args.text("pc_addr", fmt::format("{:#x}", SiteTable::address_of(site)))
      .text("code", location_text(sites_[site].location))
      .text("detail", detail_of(operation))
      .number("cycles", static_cast<double>(span.end - span.start));
  if (work != nullptr) describe(*work, args);
  writer_.slice(lane_of(span.id), mnemonic_of(operation), time_us(span.start), time_us(span.end), args,
                is_wait(operation) ? "grey" : lane_colours[index_of(span.id.pipe)]);
  ++slices_;
  if (is_set(operation)) set_times_.keep(span.id, span.start);
  if (is_wait(operation)) write_arrows(span, signals);
}

void Trace::write_arrows(const Span& wait, std::span<const StepId> signals) {
  // A barrier over all cores has a set on each; the one that came last is the one that matters.
  const StepId* last = nullptr;
  Cycles set_time = 0;
  for (const StepId& signal : signals) {
    const Cycles* time = set_times_.find(signal);
    if (time == nullptr || *time < set_time) continue;
    last = &signal;
    set_time = *time;
  }
  if (last != nullptr) {
    // Just inside the wait, so that a viewer ties the arrow to it and not to the next slice.
    const Cycles arrival = std::max({wait.start, wait.end - 2, set_time});
    writer_.arrow(fmt::format("{}To{}", vendor_name(last->pipe), vendor_name(wait.id.pipe)), lane_of(*last),
                  time_us(set_time), lane_of(wait.id), time_us(arrival));
  }
  set_times_.taken(wait.instruction.operation, signals);
}

void Trace::finish() {
  if (!bandwidth_.curves().empty()) writer_.order_process(counters_process, 0);
  for (const auto& [path, bins] : bandwidth_.curves()) {
    const std::string name = fmt::format("{} (GB/s)", path);
    for (Cycles bin = 0; bin <= std::ssize(bins.sums()); ++bin) {
      const double bytes = bin < std::ssize(bins.sums()) ? bins.sums()[bin] : 0;
      writer_.counter(counters_process, name, time_us(scope_.from + bin * bins.width()),
                      machine_.gb_per_s(bytes, static_cast<double>(bins.width())));
    }
  }
  TraceArgs about;
  about.text("npusim_version", version()).text("chip", machine_.name).number("clock_mhz", machine_.clock_mhz);
  if (cut_at_) about.number("truncated_at_us", time_us(*cut_at_));
  writer_.finish(about);
}

}  // namespace npusim
