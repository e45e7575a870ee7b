#include <gmock/gmock.h>

#include <random>

#include "sim/config/config.h"
#include "sim/units/vector_function/costs.h"
#include "tests/support/instructions.h"

namespace npusim::testing {
namespace {

using enum RegisterClass;
using isa::LoopEdge;
using isa::Value;

const Machine& chip() {
  static const Machine machine = load_machine("ascend950pr.yaml");
  return machine;
}

class Program {
 public:
  Value add(RegisterClass kind, Value a = 0, Value b = 0, std::uint16_t block_stride = 1) {
    program_.ops.push_back({.timing = kind,
                            .type = type,
                            .source_type = type,
                            .edge = std::exchange(edge, LoopEdge::None),
                            .results = {is_store(kind) ? 0 : ++program_.values},
                            .sources = {a, b},
                            .bytes = repeat_bytes,
                            .block_stride = block_stride,
                            .source = {"k.cpp", static_cast<std::uint32_t>(kind)}});
    return program_.values;
  }
  void barrier(std::uint8_t earlier, std::uint8_t later) {
    program_.ops.push_back({.timing = Barrier, .mode = earlier, .variant = later});
  }
  FunctionSchedule run() const { return schedule(program_, *chip().timing); }
  RegisterClass culprit() const { return program_.ops.at(run().culprit).timing; }

  DType type = DType::Fp32;
  LoopEdge edge = LoopEdge::None;

 private:
  isa::VectorProgram program_;
};

using Pass = std::function<Value(Program&, Value carried)>;

Program looped(const Pass& pass, int passes, LoopEdge edge = LoopEdge::None, DType type = DType::Fp32) {
  Program program;
  program.type = type;
  for (Value carried = 0; passes-- > 0; program.edge = edge) carried = pass(program, carried);
  return program;
}

// What each further pass adds.
double rate(const Pass& pass, LoopEdge edge = LoopEdge::None, DType type = DType::Fp32) {
  return static_cast<double>(looped(pass, 400, edge, type).run().cycles - looped(pass, 200, edge, type).run().cycles) /
         200;
}

Pass independent(RegisterClass kind, std::uint16_t block_stride = 1) {
  return [=](Program& program, Value /*carried*/) { return program.add(kind, 0, 0, block_stride); };
}
Pass dependent(RegisterClass kind) {
  return [=](Program& program, Value carried) { return program.add(kind, carried); };
}
Value add_tensors(Program& program, Value /*carried*/) {
  const Value first = program.add(Load);
  return program.add(Store, program.add(Add, first, program.add(Load)));
}

TEST(VectorFunctions, ADependentAddTakesThreeCyclesAndIndependentOnesHalfOfOne) {
  EXPECT_EQ(rate(dependent(Add)), 3);
  EXPECT_EQ(rate(independent(Add)), 0.5);
  EXPECT_EQ(rate(dependent(Mul)), 4);
  EXPECT_EQ(rate(dependent(MulAdd)), 6);
}

TEST(VectorFunctions, RatesDoubleOnlyWhereThereAreTwoPorts) {
  EXPECT_EQ(rate(independent(Exp)), 2);
  EXPECT_EQ(rate(independent(Exp), LoopEdge::None, DType::Fp16), 4);
  EXPECT_EQ(rate(independent(Integer)), 1);
  EXPECT_EQ(rate(independent(Sum)), 1);
  EXPECT_EQ(rate(independent(Squeeze)), 5);
  EXPECT_EQ(rate(dependent(Exp)), 13);
}

TEST(VectorFunctions, UbGivesTwoLoadsOrALoadAndAStore) {
  EXPECT_EQ(rate(independent(Load)), 0.5);
  EXPECT_EQ(rate(independent(Store)), 1);
  EXPECT_EQ(rate(independent(WideLoad)), 1);
  EXPECT_EQ(rate(add_tensors, LoopEdge::NextPass), 1.5);
}

TEST(VectorFunctions, OnePassOfAnAddTakesWhatTheVendorsModelSays) {
  EXPECT_EQ(looped(add_tensors, 1).run().cycles, 55);
}

TEST(VectorFunctions, BlocksInOneGroupTakeTurns) {
  EXPECT_EQ(rate(independent(IrregularStore, 9)), 2);
  EXPECT_EQ(rate(independent(IrregularStore, 8)), 8);
  EXPECT_EQ(rate(independent(IrregularLoad, 8)), 4);
  EXPECT_EQ(rate(independent(IrregularLoad, 16)), 8);
}

TEST(VectorFunctions, AtMostOnePassStartsInACycle) { EXPECT_EQ(rate(independent(Add), LoopEdge::NextPass), 1); }

TEST(VectorFunctions, PassesOfASoftwareLoopDoNotOverlap) {
  // The store starts 6 + 3 + 2 cycles after the loads.
  EXPECT_EQ(rate(add_tensors, LoopEdge::NextSoftwarePass), 11 + chip().timing->function.software_loop_cycles);
  EXPECT_EQ(looped(add_tensors, 100, LoopEdge::NextSoftwarePass).run().bound, FunctionBound::SoftwareLoop);
}

TEST(VectorFunctions, ABarrierHoldsOnlyTheAccessesThatItNames) {
  const auto with = [](std::uint8_t earlier, std::uint8_t later) -> Pass {
    return [=](Program& program, Value carried) {
      add_tensors(program, carried);
      program.barrier(earlier, later);
      return Value{0};
    };
  };
  // A store is done 9 cycles after it starts.
  EXPECT_EQ(rate(with(isa::barrier_stores, isa::barrier_loads)), 11 + 9);
  EXPECT_EQ(rate(with(isa::barrier_stores, isa::barrier_stores)), 9);
  EXPECT_EQ(looped(with(isa::barrier_stores, isa::barrier_loads), 100).culprit(), Barrier);
}

TEST(VectorFunctions, ALongChainInEachPassOutgrowsTheWindow) {
  const auto chain = [](int length) -> Pass {
    return [=](Program& program, Value /*carried*/) {
      Value value = 0;
      for (int i = 0; i < length; ++i) value = program.add(MulAdd, value);
      return value;
    };
  };
  EXPECT_NEAR(rate(chain(4)), 2, 0.1);
  EXPECT_GT(rate(chain(40)), 2 * 20);
}

TEST(VectorFunctions, TheBoundAndItsLineAreNamed) {
  EXPECT_EQ(looped(add_tensors, 1).run().bound, FunctionBound::Overhead);
  EXPECT_EQ(looped(add_tensors, 100).run().bound, FunctionBound::Ub);
  EXPECT_EQ(looped(add_tensors, 100).culprit(), Load);
  EXPECT_EQ(looped(independent(Mul), 200).run().bound, FunctionBound::Port);
  EXPECT_EQ(looped(independent(Div), 200).run().bound, FunctionBound::SlowUnit);
  const Program sum =
      looped([](Program& program, Value carried) { return program.add(Add, carried, program.add(Load)); }, 100);
  EXPECT_EQ(sum.run().bound, FunctionBound::Chain);
  EXPECT_EQ(sum.culprit(), Add);
}

TEST(VectorFunctions, NoProgramBeatsAPortOrItsLongestChain) {
  const FunctionTiming& timing = chip().timing->function;
  std::minstd_rand random(950);
  for (int trial = 0; trial < 50; ++trial) {
    Program program;
    std::vector<Cycles> ready = {0};
    std::array<Cycles, 3> counts{};  // computing, loading, storing
    for (int i = 0; i < 300; ++i) {
      const auto kind = static_cast<RegisterClass>(random() % register_class_names.size());
      const auto source =
          static_cast<Value>(ready.size() - 1 - random() % std::min<std::size_t>(ready.size(), 1 + trial));
      program.add(kind, source);
      ++counts[is_store(kind) ? 2 : is_load(kind) ? 1 : 0];
      if (!is_store(kind)) ready.push_back(ready[source] + timing.rates[index_of(kind)].use_32bit);
    }
    EXPECT_GE(program.run().cycles - timing.head_cycles - timing.drain_cycles,
              std::max({counts[0] / 2, (counts[1] + counts[2]) / 2, counts[2], std::ranges::max(ready)}));
  }
}

TEST(VectorFunctions, ACallOfTheMemoryApiIsOneOnlyOnThe950) {
  const auto counted = [](std::uint64_t repeats) {
    isa::VectorOp call = add();
    call.mask = isa::VectorMask::counter(64 * repeats);
    return call;
  };
  FunctionCosts costs(chip());
  const Cycles longer = costs.of(counted(200))->cycles;
  EXPECT_EQ(longer - costs.of(counted(100))->cycles, 150);
  EXPECT_EQ(FunctionCosts(load_machine()).of(counted(100)), nullptr);
}

}  // namespace
}  // namespace npusim::testing
