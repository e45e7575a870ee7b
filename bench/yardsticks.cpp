// Prints, as JSON, the two host figures that bench/speed.py measures npusim against.

#include <cblas.h>
#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <memory>
#include <systemc>
#include <vector>

#include "sim/core/simulation_context.h"

namespace {

// As many processes as a chip has pipes and scalar units.
constexpr int method_count = 312;
constexpr sc_dt::uint64 simulated_cycles = 200'000;
constexpr int repeats = 5;

// A process that does nothing but re-arm its timed event. Periods differ, as the pipes' do.
class Ticker : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(Ticker);
  Ticker(const sc_core::sc_module_name& name, sc_dt::uint64 period, std::int64_t& events)
      : sc_module(name), period_(sc_core::sc_time::from_value(period)), events_(events) {
    SC_METHOD(tick);
    sensitive << due_;
  }

 private:
  void tick() {
    ++events_;
    due_.notify(period_);
  }

  sc_core::sc_event due_;
  sc_core::sc_time period_;
  std::int64_t& events_;
};

template <class Work>
double cpu_seconds(Work work) {
  const std::clock_t start = std::clock();
  work();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

double bare_event_seconds() {
  const npusim::SimulationContext context;
  std::int64_t events = 0;
  std::vector<std::unique_ptr<Ticker>> tickers;
  tickers.reserve(method_count);
  for (int i = 0; i < method_count; ++i) {
    tickers.push_back(std::make_unique<Ticker>(sc_core::sc_gen_unique_name("ticker"), 10 + i % 97, events));
  }
  const double seconds = cpu_seconds([] { sc_core::sc_start(sc_core::sc_time::from_value(simulated_cycles)); });
  return seconds / static_cast<double>(events);
}

double blas_product_seconds() {
  constexpr int size = 4096;
  const std::vector<float> a(std::size_t{size} * size, 0.5F);
  const std::vector<float> b(a.size(), 0.25F);
  std::vector<float> c(a.size());
  openblas_set_num_threads(1);
  return cpu_seconds([&] {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, size, size, size, 1, a.data(), size, b.data(), size, 0,
                c.data(), size);
  });
}

double least_of(double (*measure)()) {
  double least = measure();
  for (int i = 1; i < repeats; ++i) least = std::min(least, measure());
  return least;
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): a benchmark may as well abort
  fmt::print("{{\"bare_event_s\": {}, \"blas_product_s\": {}}}\n", least_of(bare_event_seconds),
             least_of(blas_product_seconds));
}
