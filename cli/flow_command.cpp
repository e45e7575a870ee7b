#include "cli/graph_options.h"
#include "flow/graph_file.h"
#include "flow/services.h"

namespace npusim::cli {
namespace {

class FlowCommand : public Command {
 public:
  std::string summary() const override { return "Simulate a DataFlow graph: batching, queues and devices"; }

  void declare(Options& options) override {
    options.required("GRAPH.yaml", "GRAPH.yaml", path_, "The graph");
    options.repeated("--sweep", "[NAME.]KEY=V,V", sweeps_,
                     "Also try every combination of batch_size, timeout, replicas or rate_per_s");
    graph_.declare_chip(options);
    graph_.declare_views(options);
    options.integer("--records", records_, 0, flow::max_messages,
                    "The most entries in each list of the JSON and each lane of the trace");
  }

  ExitStatus run() override {
    try {
      simulate();
      return ExitStatus::Success;
    } catch (const flow::KernelFailure& failure) {
      graph_.progress().clear();
      print_all("error", {failure.what()});
      return ExitStatus::Failure;
    }
  }

 private:
  void simulate() {
    const flow::Graph graph = flow::load_graph(path_);
    std::vector<flow::SweepPoint> sweep = flow::sweep_points(graph, sweeps_);
    mapping::LaunchCache& cache = graph_.start();
    flow::Services services(graph, cache);
    const flow::ServiceModel model = [&](const flow::Work& work, const std::vector<TensorType>& inputs) {
      return services.serve(work, inputs);
    };

    flow::Result result = flow::simulate(graph, model, graph_.wants_records() ? records_ : 0);
    for (std::size_t done = 0; done < sweep.size(); ++done) {
      graph_.progress().update(static_cast<std::int64_t>(done), std::ssize(sweep), "combinations");
      sweep[done].result = flow::simulate(flow::changed_graph(graph, sweep[done]), model, 0);
    }

    result.limits = cache.limits();
    result.warnings.insert(result.warnings.end(), services.warnings().begin(), services.warnings().end());
    if (graph_.wants_records() && result.has_cut_records) {
      result.warnings.push_back("each list of launches, results or queue depths stops after " +
                                std::to_string(records_) +
                                " entries, which --records raises; the figures cover everything");
    }
    graph_.write(flow_views(cache.machine(), path_, result, sweep));
    print_all("warning", result.warnings);
  }

  std::string path_;
  std::vector<std::string> sweeps_;
  std::int64_t records_ = flow::default_kept_records;
  GraphOptions graph_;
};

}  // namespace

std::unique_ptr<Command> make_flow_command() { return std::make_unique<FlowCommand>(); }

}  // namespace npusim::cli
