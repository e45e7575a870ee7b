#include "runtime/runtime.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "analysis/hazard/checker.h"
#include "base/text.h"

namespace npusim {
namespace {

constexpr std::size_t max_diagnostics = 1000;

constexpr const char* limits_of_every_run =
    "times are a model's, and no chip has checked the data; see docs/timing-model.md";

Runtime* launching_runtime = nullptr;

}  // namespace

Runtime::Runtime(const Machine& machine, DataMode data, bool checks)
    : device_(machine), data_(data), checker_(checks ? std::make_unique<HazardChecker>(device_.memory()) : nullptr) {}

Runtime::~Runtime() = default;

TensorId Runtime::allocate(std::string name, Bytes bytes, Storage storage, bool is_defined) {
  const TensorId tensor = memory().allocate(std::move(name), bytes, storage);
  if (checker_) checker_->tensor_allocated(tensor, is_defined);
  return tensor;
}

void Runtime::free(TensorId tensor) {
  if (checker_) checker_->tensor_freed(tensor);
  memory().release(tensor);
}

std::span<std::uint8_t> Runtime::write(const Address& address, Bytes bytes) {
  if (checker_) checker_->host_wrote(address, bytes);
  return memory().bytes(address.tensor).subspan(address.offset, bytes);
}

std::span<const std::uint8_t> Runtime::read(const Address& address, Bytes bytes, bool is_compared) {
  if (checker_) checker_->host_read(address, bytes);
  if (const std::vector<bool> missing = is_compared ? std::vector<bool>() : never_stored(address, bytes);
      !missing.empty()) {
    const Bytes first = address.offset + (std::find(missing.begin(), missing.end(), true) - missing.begin());
    report({FaultKind::Uninitialized,
            fmt::format("{} of the {} B that are read back from tensor {} were never stored, the first being byte {}; "
                        "on a chip they hold what was there before",
                        std::count(missing.begin(), missing.end(), true), bytes,
                        in_quotes(memory().name(address.tensor)), first),
            {},
            Severity::Warning});
  }
  return memory().bytes(address.tensor).subspan(address.offset, bytes);
}

std::vector<bool> Runtime::never_stored(const Address& address, Bytes bytes) {
  return checker_ ? checker_->never_stored(address, bytes) : std::vector<bool>();
}

void Runtime::copy(const Address& to, const Address& from, Bytes bytes) {
  if (checker_) checker_->host_copied(to, from, bytes);
  std::memmove(memory().pointer(to.tensor) + to.offset, memory().pointer(from.tensor) + from.offset, bytes);
}

LaunchOutcome Runtime::launch(const Launch& launch, std::span<const TensorId> tensors, std::vector<Observer*> observers,
                              bool recorded) {
  launching_runtime = this;
  StatisticsObserver statistics;
  if (checker_) observers.push_back(checker_.get());
  observers.push_back(&statistics);
  LaunchOutcome outcome = device_.simulate(launch, tensors, {data_, checker_ != nullptr, std::move(observers)});
  if (recorded) {
    record_.launches.add(launches_made_, {launch.name, launch.blocks, statistics.last_launch(), outcome.completed});
    record_.statistics.append(statistics.last_launch());
    record_.completed = record_.completed && outcome.completed;
  }
  ++launches_made_;
  std::erase_if(outcome.diagnostics, [&](const Diagnostic& diagnostic) { return !report(diagnostic); });
  return outcome;
}

Runtime& Runtime::launching() { return *launching_runtime; }

TensorId Runtime::tensor_of_constants(std::span<const std::byte> image) {
  if (const auto known = constants_.find(image.data()); known != constants_.end()) return known->second;
  const TensorId tensor = allocate("the kernel's constants", std::ssize(image), Storage::Control, true);
  std::memcpy(memory().pointer(tensor), image.data(), image.size());
  // L2 has tags only for what was allocated when the launch began, until this makes room.
  device_.preload(tensor, 0, 0, false);
  return constants_[image.data()] = tensor;
}

bool Runtime::report(Diagnostic diagnostic) {
  const bool is_limit = diagnostic.kind == FaultKind::Unmodelled;
  std::vector<Diagnostic>& known = is_limit ? record_.limits : record_.diagnostics;
  const auto is_alike = [&](const Diagnostic& other) {
    if (is_limit) return other.message == diagnostic.message;
    return other.kind == diagnostic.kind && other.severity == diagnostic.severity &&
           other.locations == diagnostic.locations && (!other.locations.empty() || other.message == diagnostic.message);
  };
  const bool is_full = known.size() >= max_diagnostics && (!diagnostic.is_error() || has_error(known));
  if (is_full || std::ranges::any_of(known, is_alike)) return false;
  known.push_back(std::move(diagnostic));
  return true;
}

Record Runtime::take_record() {
  if (checker_) {
    std::ranges::move(checker_->diagnostics(), std::back_inserter(record_.diagnostics));
    for (const Diagnostic& limit : checker_->limits()) report(limit);
  }
  report(Diagnostic{FaultKind::Unmodelled, limits_of_every_run, {}, Severity::Warning});
  std::ranges::stable_partition(record_.diagnostics, &Diagnostic::is_error);
  return std::exchange(record_, {});
}

}  // namespace npusim
