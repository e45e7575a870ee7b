#include <algorithm>

#include "cli/graph_options.h"

namespace npusim::cli {
namespace {

class ReplayCommand : public Command {
 public:
  std::string summary() const override { return "Simulate the launches of a real profile beside their measured times"; }

  void declare(Options& options) override {
    options.required("PROFILE.csv", "PROFILE.csv", path_, "A kernel_details.csv or op_summary.csv");
    options.heading("The profile");
    options.integer("--step", step_, 0, std::numeric_limits<std::int64_t>::max(), "Only the launches of this Step Id");
    options.choice("--l2", {replay::l2_rule_names.begin(), replay::l2_rule_names.end()}, l2_,
                   "L2 empty at each launch, holding its tensors, or as earlier launches seem to leave it");
    options.text("--measured-on", "CONFIG", origin_.config,
                 "The profile's chip: project by the ratio of the two simulations");
    options.integer("--kv-length", kv_length_, 1, std::numeric_limits<int>::max(),
                    "The keys of each sequence in a paged cache");
    declare_bindings(options, bindings_);
    graph_.declare_chip(options);
    graph_.declare_views(options);
    declare_rows(options, rows_);
  }

  ExitStatus run() override {
    replay::Profile profile = replay::load_profile(path_, step_ >= 0 ? std::optional(step_) : std::nullopt);
    mapping::LaunchCache& cache = graph_.start();
    std::optional<mapping::LaunchCache> origin;
    if (!origin_.config.empty()) origin.emplace(origin_.load(), cache.parallelism());
    const auto l2 =
        static_cast<replay::L2Rule>(std::ranges::find(replay::l2_rule_names, l2_) - replay::l2_rule_names.begin());

    const replay::ReplayOptions options{l2, kv_length_ > 0 ? std::optional(kv_length_) : std::nullopt, bindings_};
    const replay::Replay replay =
        replay::replay_profile(std::move(profile), options, cache, origin ? &*origin : nullptr);
    graph_.write(replay_views(cache.machine(), replay, rows_));
    print_all("note", replay.notes);
    print_all("error", replay.failures);
    return replay.failures.empty() ? ExitStatus::Success : ExitStatus::Failure;
  }

 private:
  std::string path_;
  std::int64_t step_ = -1;
  std::int64_t kv_length_ = 0;
  std::vector<std::string> bindings_;
  std::string l2_ = "cold";
  MachineOptions origin_;
  std::int64_t rows_ = 25;
  GraphOptions graph_;
};

}  // namespace

std::unique_ptr<Command> make_replay_command() { return std::make_unique<ReplayCommand>(); }

}  // namespace npusim::cli
