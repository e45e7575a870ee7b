// Flags, buffers and fields, as `--check` reports them to the writer of a kernel.

#include <gmock/gmock.h>

#include "tests/analysis/hazard/sample.h"
#include "tests/support/instructions.h"

namespace npusim::testing {
namespace {

using namespace AscendC;
using enum HardEvent;

TEST(FlagMisuse, ASecondSetBeforeTheWait) {
  const auto with_second_id = [](int id) {
    return check_vector([=](Core&) {
      SetFlag<V_MTE2>(0);
      SetFlag<V_MTE2>(id);
      WaitFlag<V_MTE2>(0);
      WaitFlag<V_MTE2>(id);
    });
  };
  EXPECT_TRUE(is_clean(with_second_id(1)));
  EXPECT_TRUE(finds(with_second_id(0), "flag", {"V_MTE2 id 0 is set again"}));
}

TEST(FlagMisuse, AFlagLeftSetAtExit) {
  EXPECT_TRUE(finds(check_vector([](Core&) { SetFlag<MTE3_V>(2); }, 8), "flag", {"WaitFlag<HardEvent::MTE3_V>(2)"}));
}

TEST(FlagMisuse, AnIdOutOfRange) {
  EXPECT_TRUE(finds(check_vector([](Core&) { SetFlag<MTE2_V>(8); }), "flag", {"8"}));
  EXPECT_TRUE(finds(check_vector([](Core&) { CrossCoreWaitFlag(16); }), "flag", {"16"}));
}

TEST(FlagMisuse, TheNinthIdOfAnEvent) {
  const auto taking = [](int ids) {
    return check_vector([=](Core& core) {
      for (int i = 0; i < ids; ++i) core.pipe.AllocEventID<MTE2_V>();
    });
  };
  EXPECT_TRUE(is_clean(taking(8)));
  EXPECT_TRUE(finds(taking(9), "flag", {"all 8 ids of HardEvent::MTE2_V"}));
}

TEST(FlagMisuse, ATensorQueuedAfterEachWriteIsHandedOverOnce) {
  const auto queueing = [](int tensors) {
    return check_vector([=](Core& core) {
      TQue<TPosition::VECOUT, 1> queue;
      core.pipe.InitBuffer(queue, 2, 1024);
      const std::array pieces = {queue.AllocTensor<float>(), queue.AllocTensor<float>()};
      for (int i = 0; i < 20; ++i) {
        Duplicate(pieces[i % tensors][i * 8], 1.0F, 8);
        queue.EnQue(pieces[i % tensors]);
      }
      queue.FreeTensor(queue.DeQue<float>());
      queue.FreeTensor(pieces[1]);
    });
  };
  EXPECT_FALSE(has_error(queueing(1)));
  EXPECT_THAT(queueing(1).at(0).message, ::testing::HasSubstr("still in the"));
  EXPECT_TRUE(finds(queueing(2), "overflow", {"EnQue on a full"}));
}

TEST(Deadlocks, AWaitThatNothingSets) {
  EXPECT_TRUE(finds(check_vector([](Core&) { WaitFlag<V_MTE3>(1); }), "deadlock", {"V_MTE3 id 1"}));
}

TEST(Deadlocks, ABarrierThatOneCoreNeverReaches) {
  const Code code = [](Core&) {
    if (GetBlockIdx() != 2) SyncAll();
  };
  EXPECT_TRUE(finds(check_vector(code, 4), "deadlock", {"never set by vector core 2"}));
}

TEST(Buffers, AnOverflowListsEveryAllocation) {
  const auto with_second = [](int floats) {
    return check_vector([=](Core& core) {
      core.buffer(32768);
      core.buffer(floats);
    });
  };
  EXPECT_TRUE(is_clean(with_second(16384)));
  EXPECT_TRUE(finds(with_second(16385), "overflow", {"131072 B at 0", "65568 B at 131072", "196608"}));
}

TEST(Buffers, AnAccessThatRunsIntoTheNextBuffer) {
  const auto with_count = [](int floats) {
    return check_vector([=](Core& core) {
      const Local first = core.buffer();
      core.buffer();
      Duplicate(first, 0.0F, floats);
    });
  };
  EXPECT_TRUE(is_clean(with_count(64)));
  EXPECT_TRUE(finds(with_count(65), "bounds", {"Duplicate writes bytes 0 to 259", "which has 256 B"}));
}

TEST(Buffers, PaddedRowsOutgrowABufferOfTheirExactSize) {
  const auto with_row = [](int floats) {
    return check_vector(
        [=](Core& core) { DataCopyPad(core.buffer(8 * floats), core.x, {8, 4 * floats, 0, 0, 0}, {}); });
  };
  EXPECT_TRUE(is_clean(with_row(8)));
  EXPECT_TRUE(finds(with_row(9), "bounds", {"288 B", "each row takes whole blocks", "give the buffer 512 B"}));
}

TEST(Buffers, AnInstructionIsHeldToTheBuffersThatItWasIssuedUnder) {
  const auto resized = [](int before, int after) {
    return check_vector([=](Core& core) {
      DataCopy(core.buffer(before), core.x, 64);
      core.pipe.Reset();  // long before the copy runs
      core.buffer(after);
    });
  };
  EXPECT_TRUE(is_clean(resized(64, 8)));
  EXPECT_TRUE(finds(resized(8, 64), "bounds", {"which has 32 B"}));
}

TEST(Faults, TheCheckGoesOnAfterEachAndReportsNoConsequence) {
  const Report report = check_vector([](Core& core) {
    const Local row = core.buffer(4096);
    DataCopy(row, core.x[4090], 16);
    DataCopy(row[1], core.x, 8);
    DataCopy(row, core.x, {4096, 1, 0, 0});
    issue(isa::VectorOp{.dst_type = DType::Bf16, .src_type = DType::Bf16});
    PipeBarrier<PIPE_ALL>();
    DataCopy(core.z, row, 8);  // undefined, but only because the loads were dropped
    SetFlag<S_V>(0);
  });
  EXPECT_TRUE(finds(report, "bounds alignment range range flag", {"tensor 'x'", "4095", "bf16"}));
}

}  // namespace
}  // namespace npusim::testing
