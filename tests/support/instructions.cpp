#include "tests/support/instructions.h"

#include <algorithm>

#include "sim/config/config.h"

namespace npusim::testing {
namespace {

class Recorder : public Observer {
 public:
  void block_began(const BlockBegan& event) override {
    if (timeline.block_starts.empty()) origin_ = event.time;
    timeline.block_starts.push_back(event.time - origin_);
  }

  void issued(const Issued& event) override { record(event, event.end); }

  void executed(const Executed& event) override {
    record(event, event.done);
    timeline.steps.back().traffic = event.traffic.value_or(Traffic{});
    timeline.steps.back().losses = event.losses;
  }

  Timeline timeline;

 private:
  template <class Event>
  void record(const Event& event, Cycles done) {
    timeline.steps.push_back({std::string(isa::name_of(event.instruction.operation)), event.id.core, event.id.pipe,
                              event.dependency.cause, event.start - origin_, event.end - origin_, done - origin_});
  }

  Cycles origin_ = 0;
};

KernelEntry entry_of(const TestChip::Code& code) {
  if (!code) return nullptr;
  return [&code](KernelArguments) { code(); };
}

}  // namespace

std::vector<Step> Timeline::on(Pipe pipe, std::string_view name) const {
  std::vector<Step> found;
  for (const Step& step : steps) {
    if (step.pipe == pipe && step.name == name) found.push_back(step);
  }
  return found;
}

Cycles Timeline::last_done() const { return std::ranges::max(steps, {}, &Step::done).done; }

std::string Timeline::messages() const {
  std::string text;
  for (const Diagnostic& diagnostic : outcome.diagnostics) {
    text += std::string(name_of(diagnostic.kind)) + ": " + diagnostic.message + "\n";
  }
  return text;
}

TestChip::TestChip(const std::vector<std::string>& overrides, const std::string& config)
    : device(load_machine(config, overrides)) {}

TensorId TestChip::tensor(Bytes bytes, Storage storage) {
  return tensors_.emplace_back(device.memory().allocate("t" + std::to_string(tensors_.size()), bytes, storage));
}

TensorId TestChip::cached_tensor(Bytes bytes) {
  const TensorId id = tensor(bytes);
  device.preload(id, 0, bytes, false);
  return id;
}

Timeline TestChip::run_mixed(const Code& cube, const Code& vector, std::int64_t blocks) {
  Recorder recorder;
  LaunchOptions recording = options;
  recording.observers.push_back(&recorder);
  recorder.timeline.outcome = device.simulate({"test", blocks, entry_of(cube), entry_of(vector)}, tensors_, recording);
  return recorder.timeline;
}

}  // namespace npusim::testing
