// Drops each flag pair of the built-in kernels in turn. The sets go with their waits, so nothing hangs or is left set,
// and only a race can give the mutant away. A pair whose loss is no race is redundant, and fails the test too.

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <set>

#include "sim/isa/core.h"
#include "tests/support/kernel_check.h"

namespace npusim::testing {
namespace {

// A site is one event at one source line, or a cross-core id wherever it is used.
using Sites = std::set<std::string>;

struct Mutation {
  Sites dropped;
  std::set<std::pair<std::string, std::string>> met;  // the site of each set, with that of the wait that took it
};

template <class FlagOp>
std::string event_of(const FlagOp& op) {
  return std::string(name_of(op.from)) + "_" + std::string(name_of(op.to));
}

// Stands between a kernel and its core.
class MutatingCore final : public isa::Core {
 public:
  MutatingCore(isa::Core& core, Mutation& mutation) : core_(core), mutation_(mutation) { place = core.place; }

  void issue(const isa::Instruction& instruction) override {
    if (!mutation_.dropped.contains(note_site(instruction))) core_.issue(instruction);
  }

  std::uint64_t fetch(const isa::Instruction& instruction) override { return core_.fetch(instruction); }
  Address locate(const void* pointer) const override { return core_.locate(pointer); }
  std::uint8_t* data(const Address& address) override { return core_.data(address); }
  void expose(Space space) override { core_.expose(space); }
  void run_trail(SourceLine next) override { core_.run_trail(next); }
  void spend(ScalarClass work, SourceLine source) override { core_.spend(work, source); }
  Bytes capacity(Space space) const override { return core_.capacity(space); }
  Bytes tensor_bytes(TensorId tensor) const override { return core_.tensor_bytes(tensor); }
  Cycles now() const override { return core_.now(); }
  double clock_mhz() const override { return core_.clock_mhz(); }
  void declare(const isa::Allocation& allocation) override { core_.declare(allocation); }
  void release_allocations() override { core_.release_allocations(); }
  void report(FaultKind kind, const char* message, SourceLine source) override { core_.report(kind, message, source); }
  void warn(FaultKind kind, const char* message, SourceLine source) override { core_.warn(kind, message, source); }
  [[noreturn]] void abort(FaultKind kind, const char* message, SourceLine source) override {
    core_.abort(kind, message, source);
    std::abort();
  }
  void print(const char* text) override { core_.print(text); }

 private:
  // Empty for an instruction that is no flag.
  std::string note_site(const isa::Instruction& instruction) {
    const auto at_line = [&](const std::string& event) {
      return event + " at " + instruction.source.file + ":" + std::to_string(instruction.source.line);
    };
    const auto cross_core = [&](int id) {
      std::string site = "cross-core flag " + std::to_string(id);
      mutation_.met.emplace(site, site);
      return site;
    };
    const isa::Operation& operation = instruction.operation;
    if (const auto* set = std::get_if<isa::CrossCoreSet>(&operation)) return cross_core(set->id);
    if (const auto* wait = std::get_if<isa::CrossCoreWait>(&operation)) return cross_core(wait->id);
    if (const auto* set = std::get_if<isa::SetFlag>(&operation)) {
      return raised_[{event_of(*set), set->id}].emplace_back(at_line(event_of(*set)));
    }
    const auto* wait = std::get_if<isa::WaitFlag>(&operation);
    if (wait == nullptr) return "";
    std::deque<std::string>& sets = raised_[{event_of(*wait), wait->id}];
    std::string site = at_line(event_of(*wait));
    mutation_.met.emplace(sets.at(0), site);
    sets.pop_front();
    return site;
  }

  isa::Core& core_;
  Mutation& mutation_;
  std::map<std::pair<std::string, int>, std::deque<std::string>> raised_;
};

class Mutant : public Kernel {
 public:
  Mutant(std::shared_ptr<const Kernel> original, Mutation& mutation)
      : original_(std::move(original)), mutation_(mutation) {}

  const KernelInfo& info() const override { return original_->info(); }
  TilingSpace tiling_space(const Problem& problem) const override { return original_->tiling_space(problem); }
  Plan plan(const Problem& problem, Settings tiling) const override {
    Plan plan = original_->plan(problem, std::move(tiling));
    plan.reference = nullptr;
    for (Launch& launch : plan.launches) {
      for (KernelEntry* entry : {&launch.cube, &launch.vector}) {
        if (!*entry) continue;
        *entry = [this, body = *entry](KernelArguments arguments) {
          MutatingCore core(*isa::running_core, mutation_);
          isa::Core* const real = std::exchange(isa::running_core, &core);
          body(arguments);
          isa::running_core = real;
        };
      }
    }
    return plan;
  }

 private:
  std::shared_ptr<const Kernel> original_;
  Mutation& mutation_;
};

std::vector<Diagnostic> check_mutant(RunRequest request, Mutation& mutation) {
  request.kernel = std::make_shared<Mutant>(request.kernel, mutation);
  request.check = true;
  return run(default_machine(), request).diagnostics;
}

// The smallest groups of sites whose sets and waits balance: a loop's pair, with those that prime and drain it.
std::vector<Sites> pairs_of(const RunRequest& request) {
  Mutation none;
  EXPECT_TRUE(check_mutant(request, none).empty());
  std::vector<Sites> groups;
  for (const auto& [set, wait] : none.met) {
    Sites joined = {set, wait};
    for (Sites& group : groups) {
      if (group.contains(set) || group.contains(wait)) joined.merge(std::exchange(group, {}));
    }
    groups.push_back(std::move(joined));
  }
  std::erase(groups, Sites{});
  return groups;
}

// A pair may be idle in one problem, such as one with a single tile, so each must be reported in at least one.
void expect_every_drop_reported(const std::vector<RunRequest>& requests, std::size_t least_pairs) {
  Sites all;
  Sites needed;
  std::size_t reported = 0;
  for (const RunRequest& request : requests) {
    for (const Sites& pair : pairs_of(request)) {
      all.insert(pair.begin(), pair.end());
      if (std::ranges::includes(needed, pair)) continue;
      Mutation mutation{pair};
      const std::vector<Diagnostic> report = check_mutant(request, mutation);
      if (std::ranges::count(report, FaultKind::Race, &Diagnostic::kind) == 0) continue;
      needed.insert(pair.begin(), pair.end());
      ++reported;
    }
  }
  for (const std::string& site : all) EXPECT_TRUE(needed.contains(site)) << "no report without " << site;
  EXPECT_GE(reported, least_pairs);
  ::testing::Test::RecordProperty("pairs", static_cast<int>(reported));
}

TEST(Mutation, EveryFlagPairOfMatmulIsReportedWhenDropped) {
  const std::string tiles = "blocks=2,l1_m=64,l1_n=64,l1_k=64,l0_k=32";
  expect_every_drop_reported({request_for("matmul", DType::Fp16, "m=128,n=128,k=256", tiles + ",unit_flag=0"),
                              request_for("matmul", DType::Fp16, "m=128,n=256,k=32,bias=1", tiles),
                              request_for("matmul", DType::Int8, "m=384,n=256,k=64,dequant=1", tiles),
                              request_for("matmul", DType::Fp16, "m=256,n=256,k=128", tiles + ",split_k=2")},
                             12);
}

TEST(Mutation, EveryFlagPairOfAttentionIsReportedWhenDropped) {
  const std::string blocks = "blocks=2,block_q=32,block_kv=64,chunk=256";
  expect_every_drop_reported(
      {request_for("fa", DType::Fp16, "heads=2,sq=64,skv=512,head_dim=64", blocks),
       request_for("fa", DType::Fp16, "heads=12,kv_heads=3,sq=1,skv=512,head_dim=256", blocks + ",split_kv=2"),
       request_for("fa", DType::Fp16, "heads=1,sq=17,skv=256,head_dim=64", "blocks=1,block_q=8,block_kv=64,preload=1")},
      12);
}

}  // namespace
}  // namespace npusim::testing
