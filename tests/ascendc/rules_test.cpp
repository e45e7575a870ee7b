// What Atlas A2 refuses and what it accepts, as the reference's pages have it.

#include "sim/isa/legality.h"
#include "sim/isa/vector_table.h"
#include "tests/ascendc/rig.h"

namespace npusim::testing::rig {
namespace {

using enum DType;
using enum RoundMode;
using enum TPosition;

constexpr auto by_scalar = SELMODE::VSEL_TENSOR_SCALAR_MODE;

// The pairs of types that an instruction takes without a finding, as "fp16 fp16>fp32 ...".
std::string accepted_types(isa::VectorCode code, std::uint8_t mode) {
  std::string text;
  for (std::size_t from = 0; from < dtype_names.size(); ++from) {
    for (std::size_t to = 0; to < dtype_names.size(); ++to) {
      const isa::VectorOp op{
          .code = code, .dst_type = DType(to), .src_type = DType(from), .mode = mode, .src0 = {1024}, .src1 = {2048}};
      if (isa::check_fields(op, CoreKind::Vector, architectures[0]) || isa::row_of(code).unlisted.contains(op.src_type))
        continue;
      text.append(text.empty() ? "" : " ").append(dtype_names[from]);
      if (from != to) text.append(">").append(dtype_names[to]);
    }
  }
  return text;
}

TEST(Types, EachVectorInstructionTakesThoseOfItsPage) {
  using enum isa::VectorCode;
  const std::vector<std::pair<std::vector<isa::VectorCode>, std::string>> pages = {
      {{Add, Sub, Mul, Max, Min, Adds, Muls, Maxs, Mins}, "fp16 fp32 int16 int32"},
      {{Div,      MulAddRelu, FusedMulAdd, LeakyRelu, Abs,          Exp,      Ln,
        Sqrt,     Reciprocal, Rsqrt,       Select,    SelectScalar, WholeSum, WholeMax,
        WholeMin, BlockSum,   BlockMax,    BlockMin,  PairSum,      Sort32,   CompareToMask},
       "fp16 fp32"},
      {{And, Or, Not}, "int16 uint16"},
      {{AddRelu, SubRelu}, "fp16 fp32 int16"},
      {{AddReluCast, SubReluCast}, "fp16>int8 fp32>fp16 int16>int8"},
      {{MulCast}, "fp16>int8 fp16>uint8"},
      {{MulAddDst, Axpy}, "fp16 fp16>fp32 fp32"},
      {{ShiftLeft, ShiftRight}, "int16 uint16 int32 uint32"},
      {{Relu, Compare, CompareScalar}, "fp16 fp32 int32"},
      {{Copy, Duplicate, Brcb, Gather, GatherMask}, "fp16 bf16 fp32 int16 uint16 int32 uint32"},
      {{Transpose}, "fp16 int16 uint16"},
      {{Gatherb}, "uint16 uint32"},
      {{CastDequant}, "int16>int8 int16>uint8"},
      {{SetCmpMask, GetCmpMask}, "uint16"},
  };
  std::size_t covered = 1;  // Cast
  for (const auto& [codes, types] : pages) {
    covered += codes.size();
    for (const isa::VectorCode code : codes) {
      EXPECT_EQ(accepted_types(code, index_of(isa::Comparison::Equal)), types) << isa::row_of(code).name;
    }
  }
  EXPECT_EQ(covered, index_of(GetCmpMask) + 1);
}

TEST(Types, CastTakesThePairsOfItsPageInEachMode) {
  const auto accepted = [](RoundMode mode) { return accepted_types(isa::VectorCode::Cast, index_of(mode)); };
  EXPECT_EQ(accepted(CAST_NONE),
            "fp16>fp32 fp16>int8 fp16>uint8 fp16>int4 bf16>fp32 fp32>fp16 int8>fp16 uint8>fp16 int16>fp16 int16>fp32 "
            "int32>fp16 int32>fp32 int32>int16 int32>int64 int64>int32 int4>fp16");
  for (const RoundMode mode : {CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC}) {
    EXPECT_EQ(accepted(mode),
              "fp16>int8 fp16>uint8 fp16>int16 fp16>int32 fp16>int4 bf16>int32 fp32>fp16 fp32>bf16 fp32 fp32>int16 "
              "fp32>int32 fp32>int64 int16>fp16 int32>fp16 int32>fp32 int64>fp32");
  }
  EXPECT_EQ(accepted(CAST_ODD), "fp32>fp16 int32>fp16");
}

template <class Pattern>
void gather_mask(Pattern pattern, const GatherMaskParams& params) {
  uint64_t kept = 0;
  GatherMask(ub(0), ub(1), pattern, false, 0, params, kept);
}

void merge(const LocalTensor<float>& dst, const LocalTensor<float>& first, uint16_t length, int valid = 3,
           int repeats = 1) {
  const uint16_t lengths[4] = {length, 8, 8, 8};
  MrgSort(dst, {first, ub(3), ub(4), ub(5)}, {lengths, false, valid, repeats});
}

void shuffle(const TransposeParamsExt& params, Bytes scratch = 2560, int dst = 0) {
  Transpose(ub<half>(dst), ub<half>(1), local<uint8_t>(VECCALC, 64 * kibibyte, scratch), params);
}

void gather_blocks(uint32_t offset) {
  Gatherb(ub<uint32_t>(0), ub<uint32_t>(1), put(ub<uint32_t>(2), {0, offset, 0, 0, 0, 0, 0, 0}), 1, {});
}

TEST(Rules, OfVectorCalls) {
  constexpr auto to_pixels = TransposeType::TRANSPOSE_NCHW2NHWC;
  expect_rules(
      CoreKind::Vector,
      {
          {"", [] { Adds(ub(0), ub(1), 1, 200, 255, {1, 1, 0, 0}); }},
          {"error range: Adds: repeatTimes is 256", [] { Adds(ub(0), ub(1), 1, 64, 256, {1, 1, 0, 0}); }},
          {"error range: the mask is -1", [] { Adds(ub(0), ub(1), 1, -1, 1, {}); }},
          {"error range: the count is -1", [] { Abs(ub(0), ub(1), -1); }},
          {"error range: a block stride is 256", [] { Add(ub(0), ub(1), ub(2), 64, 1, {1, 256, 1, 8, 8, 8}); }},
          {"error range: a repeat stride is 256", [] { Abs(ub(0), ub(1), 64, 2, {1, 1, 8, 256}); }},
          {"", [] { Adds(ub(0), ub(1), 1, 8, 1, {0, 1, 8, 8}); }},
          {"error range: Adds: the destination's block stride is 0", [] { Adds(ub(0), ub(1), 1, 9, 1, {0, 1, 8, 8}); }},
          {"error range: Brcb: the destination's block stride is 0", [] { Brcb(ub(0), ub(1), 1, {0, 8}); }},
          {"warning range: Copy: the destination's block stride is 0", [] { Copy(ub(0), ub(1), 64, 1, {}); }},
          {"", [] { Copy(ub(0), ub(1), 64, 2, {1, 1, 8, 4095}); }},
          {"error range: a repeat stride is 4096", [] { Copy(ub(0), ub(1), 64, 2, {1, 1, 8, 4096}); }},
          {"", [] { ShiftRight(ub<int16_t>(0), ub<int16_t>(1), 16, 8); }},
          {"error range: ShiftRight: the shift is 17", [] { ShiftRight(ub<int16_t>(0), ub<int16_t>(1), 17, 8); }},
          {"error range: ShiftLeft: the shift is -1", [] { ShiftLeft(ub<int16_t>(0), ub<int16_t>(1), -1, 8); }},
          {"error range: ShiftLeft: the shift is 33", [] { ShiftLeft(ub<uint32_t>(0), ub<uint32_t>(1), 33, 8); }},
          {"error range: Or: Atlas A2 has no int32",
           [] { Or(ub<int32_t>(0), ub<int32_t>(1), ub<int32_t>(2), 64, 1, {}); }},
          {"error alignment: Cast: two 4-bit", [] { Cast(ub<int4b_t>(0), ub<half>(1), CAST_RINT, 7); }},
          {"error alignment: Cast: two 4-bit", [] { Cast(ub<half>(0), ub<int4b_t>(1), CAST_NONE, 7, 1, {}); }},
          {"error uninitialized: this conversion", [] { Cast(ub<half>(0), ub<int32_t>(1), CAST_NONE, 8); }},
          {"warning mismatch: Reciprocal: npusim gives the exact", [] { Reciprocal(ub(0), ub(1), 8); }},
          {"warning mismatch: Rsqrt: npusim gives the exact", [] { Rsqrt(ub(0), ub(1), 8); }},
          {"error alignment: Compare takes whole repeats",
           [] { Compare(ub<uint8_t>(0), ub(1), ub(2), CMPMODE::LT, 65); }},
          {"error range: Compare: Atlas A2 compares int32 only",
           [] { Compare(ub<uint8_t>(0), ub<int32_t>(1), ub<int32_t>(2), CMPMODE::LT, 64); }},
          {"", [] { GetCmpMask(ub(0)[4]); }},
          {"error alignment: SetCmpMask", [] { SetCmpMask(ub(0)[2]); }},
          {"warning range: Select: a scalar goes with",
           [] { Select(ub(0), ub<uint8_t>(1), ub(2), ub(3), by_scalar, 64); }},
          {"error bounds: Select: the comparison mask",
           [] {
             SetCmpMask(put(ub<uint32_t>(3), {4}));
             Select<float, SELMODE::VSEL_TENSOR_TENSOR_MODE>(ub(0), ub(1), ub(2), 1, {});
           }},
          {"", [] { WholeReduceMax(ub(0)[1], ub(1), 64, 1, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE); }},
          {"error alignment: WholeReduceMax", [] { WholeReduceMax(ub(0)[1], ub(1), 64, 1, 1, 1, 8); }},
          {"error alignment: WholeReduceMin",
           [] { WholeReduceMin(ub<half>(0)[1], ub<half>(1), 64, 1, 1, 1, 8, ReduceOrder::ORDER_ONLY_INDEX); }},
          {"", [] { BlockReduceSum(ub<half>(0)[8], ub<half>(1), 1, 128, 1, 1, 8); }},
          {"error alignment: BlockReduceSum", [] { BlockReduceSum(ub(0)[4], ub(1), 1, 64, 1, 1, 8); }},
          {"", [] { Gather(ub(0), ub(4), put(ub<uint32_t>(5), std::vector<uint32_t>(16383)), 0, 16383); }},
          {"error range: Gather keeps the whole repeats", [] { Gather(ub(0), ub(4), ub<uint32_t>(5), 0, 16384); }},
          {"error alignment: Gather: the source", [] { Gather(ub(0), ub(1), ub<uint32_t>(2), 2, 8); }},
          {"warning alignment: Gather: the source", [] { Gather(ub(0), ub(1)[1], put(ub<uint32_t>(2), {0}), 0, 1); }},
          {"error alignment: Gatherb: offset 16 of block 1", [] { gather_blocks(16); }},
          {"error bounds: Gatherb: offset 180224", [] { gather_blocks(176 * kibibyte); }},
          {"warning range: Gatherb: the reference does not list fp32",
           [] { Gatherb(ub(0), ub(1), put(ub<uint32_t>(2), std::vector<uint32_t>(8)), 1, {}); }},
          {"error range: GatherMask: the pattern is 0", [] { gather_mask(uint8_t{0}, {1, 1, 8, 0}); }},
          {"error range: GatherMask: the pattern is 8", [] { gather_mask(uint8_t{8}, {1, 1, 8, 0}); }},
          {"error range: src0BlockStride is 256", [] { gather_mask(uint8_t{7}, {256, 1, 8, 0}); }},
          {"error range: src1RepeatStride is 256", [] { gather_mask(ub<uint32_t>(2), {1, 2, 8, 256}); }},
          {"warning range: GatherMask: for fp32", [] { gather_mask(ub<uint16_t>(2), {1, 1, 8, 0}); }},
          {"error range: Sort32: repeatTimes is 256", [] { Sort32(ub(0), ub(4), ub<uint32_t>(8), 256); }},
          {"", [] { merge(ub(0), ub(2)[2], 8); }},
          {"error alignment: MrgSort: the list", [] { merge(ub(0), ub(2)[1], 8); }},
          {"error range: MrgSort: a list's length is 4096", [] { merge(ub(0), ub(6), 4096); }},
          {"error range: MrgSort: validBit is 5", [] { merge(ub(0), ub(2), 8, 5); }},
          {"warning range: MrgSort: the reference offers repeatTimes", [] { merge(ub(0), ub(2), 8, 15, 2); }},
          {"warning range: Transpose: the reference does not list bf16",
           [] { Transpose(ub<bfloat16_t>(0), ub<bfloat16_t>(1)); }},
          {"", [=] { shuffle({1, 3, 4, 4, to_pixels}); }},
          {"error bounds: Transpose needs a sharedTmpBuffer of 2560 B",
           [=] { shuffle({1, 3, 4, 4, to_pixels}, 2528); }},
          {"error alignment: Transpose: a plane of 12", [=] { shuffle({1, 3, 3, 4, to_pixels}); }},
          {"error range: hSize times wSize is 4096", [=] { shuffle({1, 1, 64, 64, to_pixels}); }},
          {"error overlap: Transpose", [=] { shuffle({1, 3, 4, 4, to_pixels}, 2560, 1); }},
          {"error range: Transpose: TRANSPOSE_ND2ND_B16",
           [] { shuffle({1, 1, 16, 32, TransposeType::TRANSPOSE_ND2ND_B16}); }},
          {"error range: Transpose takes only", [] { shuffle({1, 1, 16, 16, TransposeType::TRANSPOSE_ND2ND_ONLY}); }},
      });
}

TEST(Rules, OfOperandsThatOverlap) {
  const auto select_with_ub_taken_to = [](Bytes end, SELMODE mode) {
    Select(local<float>(VECCALC, end - 256, 256), ub<uint8_t>(1), ub(2), ub(3), mode, 64);
  };
  const auto transpose = [](int dst_block, int dst_stride) {
    uint64_t dst[16];
    uint64_t src[16];
    for (int i = 0; i < 16; ++i) std::tie(dst[i], src[i]) = std::pair((dst_block + i) * 32, i * 32);
    TransDataTo5HD<half>(dst, src, {false, false, 2, dst_stride, 16});
  };
  expect_rules(
      CoreKind::Vector,
      {
          {"", [] { Add(ub(0), ub(0), ub(0), 1000); }},
          {"", [] { Add(ub(0), ub(0), ub(0)[512], 512); }},
          {"", [] { Abs(ub(0), ub(0)[64], 1000); }},
          {"", [] { Abs(ub(0)[8], ub(0), 64, 4, {2, 2, 16, 16}); }},
          {"error overlap: Abs: repeat 1 reads byte 256", [] { Abs(ub(0)[64], ub(0), 128); }},
          {"error overlap: Abs: the destination at byte 32 of UB and the source at byte 0 overlap in part",
           [] { Abs(ub(0)[8], ub(0), 64); }},
          {"warning overlap: Abs: the destination at byte 0", [] { Abs(ub(0), ub(0)[8], 1000); }},
          {"warning overlap: Sub", [] { Sub(ub(0), ub(0), ub(0), 64, 1, {1, 1, 0, 8, 8, 0}); }},
          {"error overlap: Sub: repeat 1 reads byte 0", [] { Sub(ub(0), ub(0), ub(0), 64, 2, {1, 1, 0, 8, 8, 0}); }},
          {"", [] { Max(ub(0), ub(1), ub(0), 64, 4, {1, 1, 1, 0, 8, 0}); }},
          {"warning overlap: Max: each repeat reads", [] { Max(ub(0), ub(0), ub(1), 64, 4, {1, 1, 1, 0, 0, 8}); }},
          {"error overlap: Div: each repeat reads", [] { Div(ub(0), ub(1), ub(0), 64, 4, {1, 1, 1, 0, 8, 0}); }},
          {"error overlap: Add: each repeat reads",
           [] { Add(ub<int16_t>(0), ub<int16_t>(1), ub<int16_t>(0), 64, 4, {1, 1, 1, 0, 8, 0}); }},
          {"", [] { Cast(ub<half>(0), ub(0), CAST_RINT, 1000); }},
          {"error overlap: Cast: repeat 1", [] { Cast(ub(0), ub<half>(0), CAST_NONE, 129); }},
          {"warning overlap: Cast: the reference forbids widening",
           [] {
             Cast(ub(0), put(ub<half>(0), tabulate<half>(100, std::identity())), CAST_NONE, 100);
             EXPECT_EQ(get(ub(0), 100), tabulate(100, std::identity()));
           }},
          {"warning overlap: Cast", [] { Cast(ub(0), ub<half>(0)[256], CAST_NONE, 256); }},
          {"error overlap: Axpy: an fp32 destination", [] { Axpy(ub(0), ub<half>(0), 2, 8); }},
          {"", [] { WholeReduceSum(ub(0), ub(0), 64, 8, 1, 1, 8); }},
          {"error overlap: WholeReduceSum: repeat 1", [] { WholeReduceSum(ub(0)[64], ub(0), 64, 8, 1, 1, 8); }},
          {"", [] { ReduceMax(ub(0), ub(0), ub(0), 4000, true); }},
          {"", [] { Compare(ub<uint8_t>(0), ub(0), ub(1), CMPMODE::LT, 512); }},
          {"error overlap: Select: repeat 1", [] { Select(ub(0), ub<uint8_t>(0), ub(1), 0, by_scalar, 128); }},
          {"error overlap: Brcb: repeat 1", [] { Brcb(ub(0), ub(0), 2, {}); }},
          {"warning overlap: Brcb: the reference forbids", [] { Brcb(ub(0), ub(0), 1, {}); }},
          {"", [] { Gather(ub(0), ub(1), put(ub<uint32_t>(0), std::vector<uint32_t>(128)), 0, 128); }},
          {"warning overlap: Gather",
           [] { Gather(ub(0), ub(0), put(ub<uint32_t>(1), std::vector<uint32_t>(64)), 0, 64); }},
          {"error overlap: Gather reads byte 256",
           [] { Gather(ub(0)[64], ub(0), put(ub<uint32_t>(1), std::vector<uint32_t>(65, 256)), 0, 65); }},
          {"error overlap: Gatherb reads byte 256",
           [] {
             Gatherb(ub<uint32_t>(0)[64], ub<uint32_t>(0), put(ub<uint32_t>(1), std::vector<uint32_t>(16, 256)), 2, {});
           }},
          {"",
           [] {
             uint64_t kept = 0;
             GatherMask(ub(0), ub(0), 1, false, 0, {1, 4, 8, 0}, kept);
           }},
          {"error overlap: GatherMask reads",
           [] {
             uint64_t kept = 0;
             GatherMask(ub(0)[64], ub(0), 1, false, 0, {1, 4, 8, 0}, kept);
           }},
          {"error overlap: Sort32: repeat 1", [] { Sort32(ub(0), ub(0), ub<uint32_t>(1), 2); }},
          {"error overlap: MrgSort", [] { merge(ub(0), ub(0)[24], 8); }},
          {"", [] { Transpose(ub<half>(0), ub<half>(0)); }},
          {"error overlap: Transpose", [] { Transpose(ub<half>(0)[128], ub<half>(0)); }},
          {"", [=] { transpose(0, 16); }},
          {"error overlap: TransDataTo5HD: repeat 1", [=] { transpose(16, 16); }},
          {"", [] { DataCopy(ub(0), ub(0)[8], 512); }},
          {"error overlap: DataCopy: it writes byte 256", [] { DataCopy(ub(0)[8], ub(0), 512); }},
          {"", [=] { select_with_ub_taken_to(184 * kibibyte, SELMODE::VSEL_TENSOR_TENSOR_MODE); }},
          {"", [=] { select_with_ub_taken_to(192 * kibibyte, SELMODE::VSEL_CMPMASK_SPR); }},
          {"warning overlap: Select overwrites bytes 188416 to 188543",
           [=] { select_with_ub_taken_to(192 * kibibyte, SELMODE::VSEL_TENSOR_TENSOR_MODE); }},
      });
}

void copy_slice(const SliceInfo& inner, const SliceInfo& outer) {
  const SliceInfo dst[] = {{0, 15, 0, 1, 16}, {0, 1, 0, 1, 2}};
  const SliceInfo src[] = {inner, outer};
  DataCopy(ub(0), gm(), dst, src, 2);
}

TEST(Rules, OfCopiesWithUb) {
  expect_rules(
      CoreKind::Vector,
      {
          {"error alignment: DataCopy: the source starts at byte 2", [] { DataCopy(ub(0), gm(2), 8); }},
          {"error range: DataCopy cannot turn fp16 into fp32",
           [] { DataCopy(ub(0), ub<half>(1), DataCopyParams{1, 1, 0, 0}); }},
          {"error range: Atlas A2 has no path from UB to L1", [] { DataCopy(local<float>(TSCM), ub(0), 8); }},
          {"", [] { copy_slice({1, 19, 3, 1, 20}, {0, 2, 1, 1, 3}); }},
          {"error range: DataCopy: on axis 0 of the source", [] { copy_slice({1, 18, 3, 1, 20}, {0, 2, 1, 1, 3}); }},
          {"error range: DataCopy: axis 0 of the source runs from 1 to 19",
           [] { copy_slice({1, 19, 3, 1, 18}, {0, 2, 1, 1, 3}); }},
          {"error range: DataCopy: burstLen is 2 on axis 1", [] { copy_slice({1, 19, 3, 1, 20}, {0, 2, 1, 2, 3}); }},
          {"error range: DataCopy: the source's slice has 6 pieces",
           [] { copy_slice({1, 19, 3, 1, 20}, {0, 2, 0, 1, 3}); }},
          {"error range: DataCopy from NZ: dValue is 24",
           [] { DataCopy(gm(), ub(0), Nz2NdParamsFull{1, 4, 24, 1, 4, 32, 1}); }},
          {"error range: DataCopy from NZ takes",
           [] { DataCopy(gm<int8_t>(), ub<int8_t>(0), Nz2NdParamsFull{1, 4, 32, 1, 4, 32, 1}); }},
          {"error range: srcNStride is 4097", [] { DataCopy(gm(), ub(0), Nz2NdParamsFull{1, 4, 32, 1, 4097, 32, 1}); }},
      });
}

template <class T = half, class Change>
void load_image(Change change, TPosition side = A2) {
  LoadData3DParamsV2<T> params;
  params.l1H = 1;
  params.l1W = params.mExtension = params.channelSize = params.kExtension = 64;
  change(params);
  LoadData(local<T>(side), local<T>(A1), params);
}

template <const FixpipeConfig& config = CFG_ROW_MAJOR, class Sum = float, class Dst>
void store(const Dst& dst, const FixpipeParamsV220& params) {
  Fixpipe<typename Dst::PrimType, Sum, config>(dst, local<Sum>(CO1), params);
}

constexpr FixpipeConfig to_ub{CO2Layout::ROW_MAJOR, true};

TEST(Rules, OfTheCubeCore) {
  const auto unchanged = [](auto&) {};
  expect_rules(
      CoreKind::Cube,
      {
          {"", [] { DataCopy(local<float>(A1), gm(1), 8); }},
          {"warning alignment: DataCopy to BT moves units of 64 B, so only 0 of these 32 B",
           [] { DataCopy(local<float>(C2), local<float>(C1), 8); }},
          {"warning alignment: DataCopy to FB moves units of 128 B",
           [] { DataCopy(local<uint64_t>(C2PIPE2GM), local<uint64_t>(C1), 24); }},
          {"error alignment: DataCopy: the destination starts at byte 64 of FB",
           [] { DataCopy(local<uint64_t>(C2PIPE2GM, 64), local<uint64_t>(C1), 16); }},
          {"warning range: DataCopy: the reference does not list fp16",
           [] { DataCopy(local<half>(C2), local<half>(C1), 32); }},
          {"error range: DataCopyNd2Nz: the element's width",
           [] { DataCopy(local<int64_t>(A1), gm<int64_t>(), Nd2NzParams{1, 4, 4, 0, 4, 4, 1, 0}); }},
          {"", [] { DataCopy(local<half>(A1), gm<half>(), Nd2NzParams{2, 8, 23, 384, 32, 17, 2, 560}); }},
          {"", [] { DataCopy(local<half>(A1), gm<half>(), Nd2NzParams{1, 8, 32, 0, 32, 3, 2, 0}); }},
          {"error overlap: DataCopyNd2Nz",
           [] { DataCopy(local<half>(A1), gm<half>(), Nd2NzParams{1, 17, 32, 0, 32, 16, 1, 0}); }},
          {"error range: LoadData: the element's width in bits is 4",
           [] { LoadData(local<int4b_t>(A2), gm<int4b_t>(), LoadData2DParams{0, 1, 1, 0, 0, false, 0}); }},
          {"error range: LoadData: ifTranspose",
           [] { LoadData(local<float>(A2), local<float>(A1), LoadData2DParams{0, 1, 1, 0, 0, true, 0}); }},
          {"warning range: LoadData: the reference offers addrMode",
           [] { LoadData(local<half>(A2), local<half>(A1), LoadData2DParams{1, 2, 1, 0, 0, false, 1}); }},
          {"error overlap: LoadDataWithTranspose",
           [] { LoadDataWithTranspose(local<int8_t>(B2), local<int8_t>(B1), {0, 2, 1, 0, 0}); }},
          {"warning range: LoadDataWithTranspose: the reference does not list int16",
           [] { LoadDataWithTranspose(local<int16_t>(B2), local<int16_t>(B1), {0, 1, 1, 0, 0}); }},
          {"error range: LoadDataWithSparse: it cannot move",
           [] {
             LoadDataWithSparse(local<int8_t>(A2), local<int8_t>(B1), local<uint8_t>(B1), {0, 1, 0, 0, 0, false, 0});
           }},
          {"", [=] { load_image<int8_t>(unchanged); }},
          {"error range: LoadData3D: it cannot transpose int8", [=] { load_image<int8_t>(unchanged, B2); }},
          {"error range: LoadData3D: it cannot transpose int8",
           [] { load_image<int8_t>([](auto& p) { p.enTranspose = true; }); }},
          {"", [] { load_image([](auto& p) { p.strideH = 63; }); }},
          {"error range: LoadData3D: strideH is 64", [] { load_image([](auto& p) { p.strideH = 64; }); }},
          {"warning range: LoadData3D: the reference does not say", [] { load_image([](auto& p) { p.strideW = 0; }); }},
          {"error range: LoadData3D: l1W is 32768", [] { load_image([](auto& p) { p.l1W = 32768; }); }},
          {"", [] { load_image([](auto& p) { p.l1H = 0; }); }},
          {"", [] { load_image([](auto& p) { p.filterW = 0; }); }},
          {"", [] { load_image([](auto& p) { p.dilationFilterW = 0; }); }},
          {"error alignment: LoadData3D: kStartPt is 8", [] { load_image([](auto& p) { p.kStartPt = 8; }); }},
          {"", [] { load_image([](auto& p) { p.kExtension = p.mExtension = 49; }); }},
          {"warning alignment: LoadData3D: kExtension is 47", [] { load_image([](auto& p) { p.kExtension = 47; }); }},
          {"warning alignment: LoadData3D: mExtension is 47", [] { load_image([](auto& p) { p.mExtension = 47; }); }},
          {"warning alignment: LoadData3D: channelSize is 60", [] { load_image([](auto& p) { p.channelSize = 60; }); }},
          {"warning range: LoadData3D: Atlas A2 no longer offers enSmallK",
           [] { load_image([](auto& p) { p.enSmallK = true; }); }},
          {"error range: LoadData3D: the boundary is 512",
           [=] {
             SetLoadDataBoundary(512);
             load_image(unchanged);
           }},
          {"error range: repeatTime is 256", [] { SetLoadDataRepeat({1, 256, 0}); }},
          {"warning range: Fill", [] { Fill(local<int8_t>(A1), {1, 1, 0, 0}); }},
          {"error range: Mmad: the bias is fp16",
           [] {
             Mmad(local<float>(CO1), local<half>(A2), local<half>(B2), local<half>(C2), {16, 16, 16, 0, true, false});
           }},
          {"error range: MmadWithSparse takes neither",
           [] {
             MmadWithSparse(local<int32_t>(CO1), local<int8_t>(A2), local<int8_t>(B2), {1, 16, 64, 0, false, true});
           }},
          {"", [] { store(gm(1), {5, 16, 16, 5, false}); }},
          {"error overlap: Fixpipe", [] { store(gm(), {16, 16, 16, 15, false}); }},
          {"error range: Fixpipe: nSize is 24, but for NZ", [] { store<CFG_NZ>(gm(), {24, 16, 16, 32, false}); }},
          {"", [] { store<CFG_NZ>(gm(), {24, 16, 16, 16, false, NoQuant, 0, 1, 0, 0, 0, true}); }},
          {"error range: Fixpipe: channel split",
           [] { store<CFG_NZ>(gm(), {24, 16, 16, 16, false, NoQuant, 0, 1, 0, 0, 3, true}); }},
          {"error alignment: Fixpipe: the destination starts at byte 4",
           [] { store<CFG_NZ>(gm(4), {16, 16, 16, 32, false}); }},
          {"", [] { store<CFG_NZ>(local<half>(C1), {16, 16, 16, 16, false, F322F16}); }},
          {"warning range: Fixpipe: towards L1 the result is NZ",
           [] { store(local<half>(C1), {16, 16, 16, 16, false, F322F16}); }},
          {"error range: Fixpipe: Atlas A2 has no fp32 form",
           [] { store<CFG_NZ>(local<float>(C1), {16, 16, 16, 32, false}); }},
          {"error range: Fixpipe: the scale is",
           [] { store<CFG_ROW_MAJOR, int32_t>(gm<half>(), {16, 16, 16, 16, false, DEQF16, 1}); }},
          {"error range: Fixpipe: isToUB", [] { store<to_ub>(gm(), {16, 16, 16, 16, false}); }},
          {"error range: the table of scales lies in L0C", [] { SetFixPipeConfig(local<float>(CO1)); }},
      });
}

}  // namespace
}  // namespace npusim::testing::rig
