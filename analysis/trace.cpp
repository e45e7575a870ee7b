#include "analysis/trace.h"

#include <fmt/format.h>

#include <cmath>

#include "base/interrupt.h"
#include "base/version.h"

namespace npusim {
namespace {

constexpr std::string_view counters_process = "bandwidth";

// By pipe: the vendor's order of lanes.
constexpr std::array<int, pipe_count> lane_places = {0, 2, 5, 7, 6, 3, 4};

// About what the text of each takes, besides a slice's look.
constexpr Bytes slice_bytes = 90;
constexpr Bytes figure_bytes = 26;
constexpr Bytes arrow_bytes = 230;
constexpr Bytes count_bytes = 120;

std::uint32_t clamped(std::int64_t figure) { return std::clamp<std::int64_t>(figure, 0, UINT32_MAX); }

}  // namespace

class Trace::Output {
 public:
  Output(const Trace& trace, std::ostream& out, const std::vector<int>& numbers)
      : trace_(trace),
        machine_(trace.machine_),
        writer_(out, TraceWriter::Kind::Operator),
        lanes_(trace.cores_.size()),
        is_chosen_(trace.cores_.size()) {
    for (const int number : numbers) is_chosen_[number] = true;
    for (std::size_t from = 0; from < pipe_count; ++from) {
      for (std::size_t to = 0; to < pipe_count; ++to)
        categories_[from][to] =
            fmt::format("{}To{}", vendor_name(static_cast<Pipe>(from)), vendor_name(static_cast<Pipe>(to)));
    }
  }

  void write(const Event& event) {
    if (!is_chosen_[core_number(event.core)]) return;
    if (++written_ % 65536 == 0) throw_if_interrupted();
    if (event.kind == Event::Kind::FilledBuffers) {
      return writer_.counter(vendor_name(event.core), trace_.queue_names_[event.look] + " (filled buffers)",
                             time_us(event.start), event.figures[0]);
    }
    std::array<TraceWriter::Figure, 1 + figure_names.size()> figures;
    std::size_t count = 0;
    figures[count++] = {"cycles", event.end - event.start};
    for (std::size_t i = 0; i < figure_names.size() && event.kind == Event::Kind::Slice; ++i)
      if (event.figures[i] != 0) figures[count++] = {figure_names[i], event.figures[i]};
    const TraceWriter::Lane& lane = lane_of(event.core, event.pipe);
    writer_.slice(lane, trace_.looks_[event.look], time_us(event.start), time_us(event.end), {figures.data(), count});
    if (event.kind == Event::Kind::Slice || !is_chosen_[core_number(event.arrow.core)]) return;
    const auto [set_time, core, pipe] = event.arrow;
    // Just inside the wait, so that a viewer ties the arrow to it and not to the next slice.
    const Cycles arrival = std::max({event.start, event.end - 2, set_time});
    writer_.arrow(categories_[index_of(pipe)][index_of(event.pipe)], lane_of(core, pipe), time_us(set_time), lane,
                  time_us(arrival));
  }

  void write_depths() {
    for (const Core& core : trace_.cores_) {
      for (std::size_t pipe = 0; pipe < pipe_count && is_chosen_[core_number(core.id)]; ++pipe) {
        write_curve(vendor_name(core.id), fmt::format("{} queue (instructions)", vendor_name(static_cast<Pipe>(pipe))),
                    core.depths[pipe].bins(), [](double mean) { return std::round(10 * mean) / 10; });
      }
    }
  }

  void finish(const TraceBudget::Choice& choice) {
    if (!trace_.bandwidth_.curves().empty()) writer_.order_process(counters_process, 0);
    for (const auto& [path, bins] : trace_.bandwidth_.curves())
      write_curve(counters_process, fmt::format("{} (GB/s)", path), bins,
                  [&](double bytes) { return machine_.gb_per_s(bytes, 1); });
    TraceArgs about;
    about.text("npusim_version", version()).text("chip", machine_.name).number("clock_mhz", machine_.clock_mhz);
    if (choice.left_out > 0) about.text("narrowed_to_cores", fmt::format("{}", fmt::join(choice.numbers, ",")));
    if (choice.cut_at) about.number("truncated_at_us", time_us(*choice.cut_at));
    writer_.finish(about);
  }

 private:
  double time_us(Cycles time) const { return machine_.microseconds(static_cast<double>(time)); }

  const TraceWriter::Lane& lane_of(CoreId core, Pipe pipe) {
    auto& lanes = lanes_[core.slot(machine_)];
    std::optional<TraceWriter::Lane>& lane = lanes[index_of(pipe)];
    if (lane) return *lane;
    const std::string process = vendor_name(core);
    const int place_in_group = core.kind == CoreKind::Cube ? 1 : 2 + core.index % 2;
    if (std::ranges::none_of(lanes, [](const auto& each) { return each.has_value(); }))
      writer_.order_process(process, 3 * core_number(core) + place_in_group);
    writer_.order_lane(lane.emplace(process, vendor_name(pipe)), lane_places[index_of(pipe)]);
    return *lane;
  }

  // `shown` is given each bin's mean for a cycle.
  template <class Show>
  void write_curve(std::string_view process, const std::string& name, const TimeBins& bins, Show shown) {
    std::optional<double> last;
    for (Cycles bin = 0; bin <= std::ssize(bins.sums()) && !bins.sums().empty(); ++bin) {
      const double value =
          bin < std::ssize(bins.sums()) ? shown(bins.sums()[bin] / static_cast<double>(bins.width())) : 0;
      if (std::exchange(last, value) != value)
        writer_.counter(process, name, time_us(trace_.scope_.from + bin * bins.width()), value);
    }
  }

  const Trace& trace_;
  const Machine& machine_;
  TraceWriter writer_;
  std::vector<std::array<std::optional<TraceWriter::Lane>, pipe_count>> lanes_;  // by slot
  std::vector<std::uint8_t> is_chosen_;                                          // by number
  std::array<std::array<std::string, pipe_count>, pipe_count> categories_;
  std::int64_t written_ = 0;
};

Trace::Trace(const Machine& machine, SiteTable& sites, TraceScope scope, Bytes limit, bool may_narrow)
    : machine_(machine),
      scope_(std::move(scope)),
      nanosecond_(std::llround(std::ceil(machine.clock_mhz / 1e3))),
      budget_(core_count(machine), limit, may_narrow),
      looks_(sites),
      cores_(core_count(machine)) {
  for (const CoreKind kind : {CoreKind::Cube, CoreKind::Vector}) {
    const std::int64_t count = kind == CoreKind::Cube ? machine.cube_cores : machine.vector_cores;
    for (std::int64_t index = 0; index < count; ++index) {
      const CoreId id{kind, static_cast<std::uint16_t>(index)};
      core_of(id).id = id;
      core_of(id).queue_changed = [this, id](const std::string& queue, Cycles time, int filled) {
        add_count(id, queue, time, filled);
      };
    }
  }
}

TraceBudget::Choice Trace::write(std::ostream& out) {
  TraceBudget::Choice choice = budget_.choose();
  Output output(*this, out, choice.numbers);
  events_.drain([&](const Event& event) { output.write(event); });
  if (!choice.cut_at) output.write_depths();
  output.finish(choice);
  return choice;
}

void Trace::launch_began(const LaunchBegan& /*event*/) {
  set_times_.reset(machine_);
  for (Core& core : cores_) {
    core.queues = {};
    std::ranges::for_each(core.depths, &QueueDepth::launch_began);
  }
}

void Trace::allocated(CoreId core, const isa::Allocation& allocation) { core_of(core).queues.allocated(allocation); }

void Trace::queue_called(CoreId core, const isa::QueueCall& call) {
  if (scope_.has(core)) core_of(core).queues.queue_called(call);
}

void Trace::issued(const Issued& event) {
  if (!scope_.has(event.id.core)) return;
  if (const std::optional<Pipe> pipe = executing_pipe(event)) {
    Core& core = core_of(event.id.core);
    core.depths[index_of(*pipe)].issued(event.end);
    if (is_set(event.instruction.operation)) core.queues.set_issued(event);
  } else if (is_worth_drawing(event)) {
    add(span_of(event), nullptr, event.signals);
  }
}

void Trace::executed(const Executed& event) {
  if (event.traffic) bandwidth_.add(event, scope_.from, scope_.to);
  if (!scope_.has(event.id.core)) return;
  Core& core = core_of(event.id.core);
  core.depths[index_of(event.id.pipe)].started(event.start, scope_.from, scope_.to);
  const bool sets = is_set(event.instruction.operation);
  if (sets) core.queues.set_executed(event, core.queue_changed);
  add(span_of(event), sets ? nullptr : &event, event.signals);
}

void Trace::block_ended(const BlockEnded& event) {
  Core& core = core_of(event.core);
  core.queues.block_ended(core.queue_changed);
  budget_.block_ended(core_number(event.core), event.time);
}

void Trace::add(Span span, const Executed* work, std::span<const StepId> signals) {
  const bool sets = is_set(span.instruction.operation);
  const bool waits = is_wait(span.instruction.operation);
  // An earlier set fires when the pipe has drained, which may be during this wait. Perfetto would tie the wait's arrow
  // to that set, so the wait is drawn from the next nanosecond on.
  Cycles& last_set_end = core_of(span.id.core).last_set_ends[index_of(span.id.pipe)];
  if (sets) last_set_end = span.start + nanosecond_;
  if (waits) span.start = std::clamp(last_set_end, span.start, span.end);
  if (span.end < scope_.from || span.start >= scope_.to || !budget_.follows(core_number(span.id.core))) return;

  Event event{span.start, span.end, looks_.find(span), span.id.core, span.id.pipe, Event::Kind::Slice};
  Bytes bytes = looks_[event.look].bytes() + slice_bytes;
  if (waits) {
    add_arrow(span, signals, event);
    bytes += event.kind == Event::Kind::ReleasedWait ? arrow_bytes : 0;
  } else if (work != nullptr) {
    const Traffic traffic = work->traffic.value_or(Traffic{});
    const Losses& losses = work->losses;
    event.figures = {
        clamped(work->done - work->end), clamped(traffic.bytes),         clamped(traffic.padded_bytes - traffic.bytes),
        clamped(traffic.l2_miss_bytes),  clamped(losses.bank_conflicts), clamped(losses.short_bursts),
        clamped(losses.padding),         clamped(losses.contention)};
    bytes += figure_bytes * (std::ssize(event.figures) - std::ranges::count(event.figures, 0U));
  }
  if (!budget_.admits(core_number(span.id.core), span.start, bytes)) return;
  events_.push(event);
  if (sets) set_times_.keep(span.id, span.start);
}

// A barrier over all cores has a set on each; the one that came last is the one that matters.
void Trace::add_arrow(const Span& wait, std::span<const StepId> signals, Event& event) {
  for (const StepId& signal : signals) {
    const Cycles* time = set_times_.find(signal);
    if (time == nullptr || (event.kind == Event::Kind::ReleasedWait && *time < event.arrow.set_time)) continue;
    event.kind = Event::Kind::ReleasedWait;
    event.arrow = {*time, signal.core, signal.pipe};
  }
  set_times_.taken(wait.instruction.operation, signals);
}

void Trace::add_count(CoreId core, const std::string& queue, Cycles time, int filled) {
  if (time < scope_.from || time >= scope_.to || !budget_.admits(core_number(core), time, count_bytes)) return;
  auto name = std::ranges::find(queue_names_, queue);
  if (name == queue_names_.end()) name = queue_names_.insert(name, queue);
  Event event{time, time,         static_cast<std::uint32_t>(name - queue_names_.begin()),
              core, Pipe::Scalar, Event::Kind::FilledBuffers};
  event.figures[0] = filled;
  events_.push(event);
}

}  // namespace npusim
