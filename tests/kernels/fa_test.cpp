#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "base/error.h"
#include "sim/config/config.h"
#include "tests/support/kernel_check.h"

namespace npusim::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Values = std::vector<double>;
using Words = std::vector<std::int64_t>;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr std::size_t record_words = 16;
constexpr std::size_t first_merge_record = 1 + 36;

RunRequest attention(std::string_view params, std::string_view tiling = "", DType dtype = DType::Fp16) {
  return request_for("fa", dtype, params, tiling);
}

// One head of size 1, so that the keys are the scores.
RunRequest with_scores(const std::string& params, std::size_t queries, const Values& k, const Values& v,
                       std::string_view tiling = "") {
  RunRequest request =
      attention(fmt::format("heads=1,head_dim=1,scale=1,sq={},skv={},{}", queries, k.size(), params), tiling);
  request.inputs["q"] = tensor_bytes(DType::Fp16, Values(queries, 1));
  request.inputs["k"] = tensor_bytes(DType::Fp16, k);
  request.inputs["v"] = tensor_bytes(DType::Fp16, v);
  return request;
}

TEST(Attention, PartsOfASplitRowMergeToTheWhole) {
  for (const char* tiling : {"", "block_kv=2,split_kv=0", "block_kv=2,split_kv=2,blocks=2"}) {
    const RunRequest request = with_scores("mask=none", 1, {1, 2, 3, 4}, {10, 20, 30, 40}, tiling);
    EXPECT_THAT(output_of(request, "o"), ElementsAre(DoubleNear(34.926527, 0.03))) << tiling;
    EXPECT_THAT(output_of(request, "lse"), ElementsAre(DoubleNear(4.440190, 1e-4))) << tiling;
  }
}

// With equal scores a row's result is the mean of the values that it sees.
TEST(Attention, MasksEndTheirDiagonalAtTheLastKey) {
  const Values zeros(4, 0);
  const Values v = {3, 6, 12, 27};
  EXPECT_THAT(output_of(with_scores("mask=causal", 2, zeros, v), "o"), ElementsAre(7, 12));
  EXPECT_THAT(output_of(with_scores("mask=window,win_left=1,win_right=0", 2, zeros, v), "o"), ElementsAre(9, 19.5));
}

TEST(Attention, ARowThatSeesNothingIsZero) {
  const RunRequest request = with_scores("mask=causal", 3, {0, 0}, {2, 6});
  EXPECT_THAT(output_of(request, "o"), ElementsAre(0, 2, 4));
  EXPECT_THAT(output_of(request, "lse"), ElementsAre(infinity, DoubleNear(0, 1e-6), DoubleNear(std::log(2), 1e-6)));
}

TEST(Attention, AKeyOfMinusInfinityIsIgnored) {
  EXPECT_THAT(output_of(with_scores("mask=none", 1, {-infinity, 0, 0}, {100, 2, 6}, "block_kv=1"), "o"),
              ElementsAre(4));
}

std::string ragged_problem(std::mt19937& random) {
  const auto between = [&](std::int64_t low, std::int64_t high) { return random_between(random, low, high); };
  const auto one_of = [&](const auto& choices) { return choices[between(0, std::ssize(choices) - 1)]; };
  const auto lengths = [&](std::int64_t batch, std::int64_t most) {
    Words each(batch);
    for (std::int64_t& length : each) length = between(0, 3) == 0 ? between(0, 2) : between(1, most);
    return fmt::format("{}", fmt::join(each, "+"));
  };
  const std::int64_t batch = between(1, 3);
  const std::int64_t kv_heads = between(1, 2);
  std::string params = fmt::format("kv_heads={},heads={}", kv_heads, kv_heads * between(1, 3));
  params += fmt::format(",head_dim={}", one_of(std::array{64, 72, 128, 192, 256}));
  params += fmt::format(",layout={}", one_of(std::array{"bnsd", "bsnd", "tnd"}));
  params += ",q_lens=" + lengths(batch, 150);
  params += ",kv_lens=" + lengths(batch, 600);
  params += one_of(std::array{"", ",mask=causal", ",mask=window,win_left=70,win_right=5", ",mask=window,win_left=0"});
  params += one_of(std::array{"", "", ",head_dim_v=48", ",lse=0"});
  return params +
         one_of(std::array{"", "", ",page_size=32,page_layout=nz", ",page_size=16", ",page_size=128,page_layout=bbnd"});
}

TEST(Attention, MatchesTheReferenceOnRaggedShapesAndAnyTiling) {
  std::mt19937 random(7);
  for (int i = 0; i < 30; ++i) {
    const DType dtype = i % 2 == 0 ? DType::Fp16 : DType::Bf16;
    EXPECT_TRUE(passes_check_with_random_tilings(attention(ragged_problem(random), "", dtype), 2, random));
  }
}

TEST(Attention, RowsShrinkToMakeRoomForAWideBlockOfKeys) {
  EXPECT_TRUE(passes_check(attention("heads=1,sq=20,skv=5000,head_dim=16", "block_kv=4096")));
}

TEST(Attention, TakesEmptySequencesAndMoreBlocksThanCores) {
  EXPECT_TRUE(passes_check(attention("heads=2,sq=0,skv=5")));
  EXPECT_TRUE(passes_check(attention("heads=2,sq=5,skv=0")));
  EXPECT_TRUE(passes_check(attention("heads=1,sq=3,skv=2000", "block_kv=32,split_kv=2,blocks=40")));
}

Bytes bytes_on(Path path, const RunRequest& request) {
  return run(default_machine(), request).statistics.total().paths[index_of(path)].bytes;
}

TEST(AttentionTraffic, AStepPassesItsScoresAndOutputThroughGlobalMemory) {
  const auto of_one_step = [](Path path) {
    const char* tiling = "block_q=128,block_kv=512,split_kv=0";
    return bytes_on(path, attention("heads=1,sq=128,skv=1024", tiling)) -
           bytes_on(path, attention("heads=1,sq=128,skv=512", tiling));
  };
  EXPECT_EQ(of_one_step(Path::GmToL1), (256 + 128) * kibibyte);
  EXPECT_EQ(of_one_step(Path::L0cToGm), (256 + 64) * kibibyte);
  EXPECT_EQ(of_one_step(Path::GmToUb), (256 + 64) * kibibyte);
  EXPECT_EQ(of_one_step(Path::UbToGm), 128 * kibibyte);
}

TEST(AttentionTraffic, HiddenBlocksAreSkipped) {
  const char* tiling = "block_q=128,block_kv=128";
  EXPECT_EQ(bytes_on(Path::L0cToGm, attention("heads=1,sq=512,mask=causal", tiling)) * 16,
            bytes_on(Path::L0cToGm, attention("heads=1,sq=512", tiling)) * 10);
}

// The metadata of a chip with `cores` cube cores, in blocks of 128 by 128.
Words metadata_of(std::string_view params, int cores) {
  const Machine machine = load_machine(
      "ascend.yaml", {fmt::format("chip.cube_cores={}", cores), fmt::format("chip.vector_cores={}", 2 * cores)});
  const Values words = output_of(attention(params, "block_q=128,block_kv=128"), "metadata", machine);
  return {words.begin(), words.end()};
}

// Words [first, first + count) of each record in use, from `record` on.
std::vector<Words> records_of(const Words& metadata, std::size_t record, std::size_t first, std::size_t count) {
  std::vector<Words> records;
  for (auto at = metadata.begin() + record * record_words; std::count(at, at + record_words, 0) < 16;
       at += record_words) {
    records.emplace_back(at + first, at + first + count);
  }
  return records;
}

std::vector<Words> core_ends(const Words& metadata) { return records_of(metadata, 1, 3, 3); }
std::vector<Words> merges(const Words& metadata) { return records_of(metadata, first_merge_record, 3, 3); }

TEST(AttentionSchedule, KeepsRowsWholeUnlessSplittingGainsTenBlocks) {
  const Words causal = metadata_of("heads=2,sq=512,mask=causal", 4);
  EXPECT_EQ(causal.size(), 1744);
  EXPECT_THAT(Words(causal.begin(), causal.begin() + 4), ElementsAre(1, 0, 128, 128));
  EXPECT_EQ(core_ends(causal), (std::vector<Words>{{0, 2, 0}, {0, 3, 0}, {1, 2, 0}, {2, 0, 0}}));
  EXPECT_TRUE(merges(causal).empty());
  EXPECT_EQ(core_ends(metadata_of("heads=8,kv_heads=1,sq=1,skv=1024", 4)), (std::vector<Words>{{1, 0, 0}}));
}

TEST(AttentionSchedule, SplitsLongKeysForDecoding) {
  const Words one = metadata_of("heads=8,kv_heads=1,sq=1,skv=8192", 4);
  EXPECT_EQ(core_ends(one), (std::vector<Words>{{0, 0, 16}, {0, 0, 32}, {0, 0, 48}, {1, 0, 0}}));
  EXPECT_EQ(merges(one).size(), 8);
  EXPECT_THAT(merges(one).back(), ElementsAre(4, 7, 1));

  const Words two = metadata_of("heads=8,kv_heads=1,q_lens=1+1,kv_lens=12288+4096", 3);
  EXPECT_EQ(core_ends(two), (std::vector<Words>{{0, 0, 43}, {0, 0, 86}, {2, 0, 0}}));
  EXPECT_EQ(merges(two), (std::vector<Words>{{3, 0, 2}, {3, 2, 2}, {3, 4, 2}, {3, 6, 2}}));
}

TEST(AttentionDefaults, BeatTheUsualBlockWhereItSharesOutBadly) {
  const auto cycles = [](const RunRequest& request) { return run(default_machine(), request).statistics.cycles; };
  for (const char* params : {"heads=32,kv_heads=8,sq=128,skv=2048", "batch=2,heads=20,sq=577,head_dim=80"}) {
    EXPECT_LT(cycles(attention(params)), 0.95 * cycles(attention(params, "block_q=128,block_kv=512,preload=2")))
        << params;
  }
}

constexpr std::string_view decode = "heads=8,kv_heads=1,sq=1,skv=8192";

RunRequest following(const Words& metadata, std::string_view declared = "") {
  RunRequest request = attention(fmt::format("{}{}", decode, declared));
  request.inputs["metadata"] = tensor_bytes(DType::Int32, {metadata.begin(), metadata.end()});
  return request;
}

TEST(AttentionMetadata, AnEditedScheduleIsFollowed) {
  Words metadata = metadata_of(decode, 4);
  const Cycles even = run(default_machine(), following(metadata)).statistics.cycles;
  metadata[record_words + 5] = metadata[2 * record_words + 2] = 1;
  EXPECT_TRUE(passes_check(following(metadata)));
  EXPECT_GT(run(default_machine(), following(metadata)).statistics.cycles, even);
}

TEST(AttentionMetadata, IsCheckedBeforeItIsUsed) {
  const auto expect_error = [](const RunRequest& request, const char* words) {
    EXPECT_THAT([&] { run(default_machine(), request); }, ThrowsMessage<InputError>(HasSubstr(words)));
  };
  const Words good = metadata_of(decode, 4);
  expect_error(attention("metadata_dtype=int32"), "not present");
  expect_error(following(good, ",metadata_dtype=int64"), "expected int32");
  expect_error(following(good, ",metadata_format=nz"), "expected nd");
  expect_error(following(good, ",metadata_shape=109x16"), "expected rank 1");
  expect_error(following({}), "must be positive");
  expect_error(following({good.begin(), good.end() - 1}), "need 1744");

  // A gap, an overlap, an early end, and a row that no core merges.
  for (const auto& [word, value, words] : {std::tuple{record_words + 5, 15, "to no core"},
                                           {record_words + 5, 17, "both to"},
                                           {4 * record_words + 3, 0, "run backwards"},
                                           {first_merge_record * record_words + 4, 1, "merge"}}) {
    Words bad = good;
    bad[word] = value;
    expect_error(following(bad), words);
  }
}

}  // namespace
}  // namespace npusim::testing
