#pragma once

// The library's tiling structs, with the toolkit's fields, since kernels read them and count on their sizes. npusim's
// calls use only the fields that give the shape and the rows at a time; the host leaves most others 0.

#include <npusim/library_scratch.h>
#include <register/tilingdata_base.h>

// These short names are the user's too.
#pragma push_macro("U")
#undef U
#define U(name) TILING_DATA_FIELD_DEF(std::uint32_t, name)
#pragma push_macro("F")
#undef F
#define F(name) TILING_DATA_FIELD_DEF(float, name)
#pragma push_macro("I")
#undef I
#define I(name) TILING_DATA_FIELD_DEF(std::int32_t, name)
#pragma push_macro("H")
#undef H
#define H(name) TILING_DATA_FIELD_DEF(std::uint16_t, name)
#pragma push_macro("B")
#undef B
#define B(name) TILING_DATA_FIELD_DEF(bool, name)

namespace AscendC::tiling {

// clang-format off
BEGIN_TILING_DATA_DEF(SoftMaxTiling)
  U(srcM) U(srcK) U(srcSize) U(outMaxM) U(outMaxK) U(outMaxSize) U(splitM) U(splitK) U(splitSize) U(reduceM) U(reduceK)
  U(reduceSize) U(rangeM) U(tailM) U(tailSplitSize) U(tailReduceSize)
END_TILING_DATA_DEF
BEGIN_TILING_DATA_DEF(BatchNormTiling)
  U(originalBLength) U(meanVarSize) U(meanTmpTensorPos) U(varianceTmpTensorPos) U(tmpBufSize) U(oneTmpSize)
  U(firstTmpStartPos) U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) U(inputTailSize) U(inputTailPos)
  U(meanVarTailSize) U(meanVarTailPos) U(bshCurLength) U(shCurLength) F(firstDimValueBack) U(castHalfRepStride)
  U(shCurLengthBlockNum) U(castHalfOutRepStride)
END_TILING_DATA_DEF
BEGIN_TILING_DATA_DEF(LayerNormTiling)
  U(bLength) U(sLength) U(hLength) U(originalHLength) U(inputXSize) U(meanVarSize) U(numberOfTmpBuf) U(meanTmpTensorPos)
  U(meanTmpTensorSize) U(varianceTmpTensorPos) U(varianceTmpTensorSize) U(tmpBufSize) U(oneTmpSize) U(firstTmpStartPos)
  U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) U(inputRoundSize) U(inputTailSize) U(inputTailPos)
  U(meanVarRoundSize) U(meanVarTailSize) U(meanVarTailPos) U(bshCurLength) U(bsCurLength) F(lastDimValueBack)
END_TILING_DATA_DEF
BEGIN_TILING_DATA_DEF(GroupNormTiling)
  U(n) U(c) U(hw) U(g) U(d) U(hwAlignSize) U(dhwAlignSize) U(inputXSize) U(meanVarSize) U(numberOfTmpBuf)
  U(meanTmpTensorPos) U(meanTmpTensorSize) U(varianceTmpTensorPos) U(varianceTmpTensorSize) U(tmpBufSize) U(oneTmpSize)
  U(firstTmpStartPos) U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) U(inputRoundSize) U(inputTailSize)
  U(inputTailPos) U(meanVarRoundSize) U(meanVarTailSize) U(meanVarTailPos) U(bshCurLength) U(bsCurLength) F(factor)
  B(smallShape)
END_TILING_DATA_DEF
BEGIN_TILING_DATA_DEF(LayerNormGradBetaTiling)
  U(stackBufferSize) U(bLength) U(sLength) U(hLength) U(originalHLength) U(bshLength) U(bsLength) U(oneCalSize)
  U(numberOfTmpBuf) U(loopRound) U(inputTailSize) U(inputTailPos) U(bsTailSize) U(bshCurLength) U(bsCurLength)
  U(gammaTempTensorPos) U(betaTempTensorPos) U(inputDyTmpTensorPos) U(resForGammaTmpTensorPos) U(reserved)
END_TILING_DATA_DEF
BEGIN_TILING_DATA_DEF(LayerNormGradTiling)
  U(stackBufferSize) U(bLength) U(sLength) U(hLength) U(originalHLength) U(oneCalSize) U(nohCalSize) U(loopNum)
  U(tailSize) U(nohTailSize) U(tmpTensorBSHPos) U(tmpTensorBSHSize) U(pdVarTensorPos) U(pdVarTensorSize)
  U(pdMeanTensorPos) U(pdMeanTensorSize) U(x1TensorPos) U(x1TensorSize) U(x2TensorPos) U(x2TensorSize) U(x3TensorPos)
  U(x3TensorSize) U(tmpTensorPos) U(tmpTensorSize) U(tmpTensor1Pos) U(tmpTensor1Size) U(tmpTensor2Pos) U(tmpTensor2Size)
  U(lastDimValueBack) U(lastDimValueBackMulTwo)
END_TILING_DATA_DEF
BEGIN_TILING_DATA_DEF(LayerNormSeparateTiling)
  U(aLength) U(rLength) U(halfAddRepeatTimes) U(rHeadLength) F(k2Rec) F(k2RRec) U(inputXSize) U(meanVarSize)
  U(numberOfTmpBuf) U(varianceTmpTensorPos) U(varianceTmpTensorSize) U(tmpBufSize) U(oneTmpSize) U(firstTmpStartPos)
  U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) U(inputRoundSize) U(inputTailSize) U(inputTailPos)
  U(meanVarRoundSize) U(meanVarTailSize) U(meanVarTailPos) U(arCurLength) U(aCurLength) F(rValueBack)
END_TILING_DATA_DEF
BEGIN_TILING_DATA_DEF(RmsNormTiling)
  U(bLength) U(sLength) U(hLength) U(originalHLength) F(reciprocalOfHLength) U(mainBshLength) U(mainBsLength)
  U(mainBsLengthAlign) U(loopRound) U(inputTailPos) U(tailBshLength) U(tailBsLength)
END_TILING_DATA_DEF
BEGIN_TILING_DATA_DEF(UnPadTiling)
  U(srcHeight) U(srcWidth) U(tmpBuffer1BlockNum) U(tmpBuffer1RowNum) U(tmpBuffer2Offset) U(widthTiling) U(widthFractal)
  U(widthFractalTail)
END_TILING_DATA_DEF
BEGIN_TILING_DATA_DEF(PadTiling)
  U(srcHeight) U(srcWidth) U(srcOriWidth) U(widthWithoutLastBlock) U(blocksPerRow) U(heightTiling) U(heightFractal)
  U(heightFractalTail) U(mainLoopOffset) U(tailBlockOffset) U(tmpBuffer1BlockNum) U(tmpBuffer1RowNum)
  U(tmpBuffer2Offset) U(widthTiling) U(widthFractal) U(widthFractalTail) U(widthFractalTailAlingned) U(brcbTiling)
  U(brcbFractal) U(brcbFractalTail) U(maxRepeatTimes) U(brcbTilingRepeatTimes) U(brcbTilingRepeatTimesTail)
  U(brcbFractalTailRepeatTimes) U(brcbFractalTailRepeatTimesTail) U(reserved)
END_TILING_DATA_DEF
BEGIN_TILING_DATA_DEF(TopkTiling)
  I(tmpLocalSize) I(allDataSize) I(innerDataSize) U(sortRepeat) I(mrgSortRepeat) I(kAlignFourBytes) I(kAlignTwoBytes)
  I(maskOffset) I(maskVreducev2FourBytes) I(maskVreducev2TwoBytes) I(mrgSortSrc1offset) I(mrgSortSrc2offset)
  I(mrgSortSrc3offset) I(mrgSortTwoQueueSrc1Offset) I(mrgFourQueueTailPara1) I(mrgFourQueueTailPara2) I(srcIndexOffset)
  U(copyUbToUbBlockCount) I(topkMrgSrc1MaskSizeOffset) I(topkNSmallSrcIndexOffset) U(vreduceValMask0) U(vreduceValMask1)
  U(vreduceIdxMask0) U(vreduceIdxMask1) H(vreducehalfValMask0) H(vreducehalfValMask1) H(vreducehalfValMask2)
  H(vreducehalfValMask3) H(vreducehalfValMask4) H(vreducehalfValMask5) H(vreducehalfValMask6) H(vreducehalfValMask7)
END_TILING_DATA_DEF
BEGIN_TILING_DATA_DEF(ConfusionTransposeTiling)
  U(param0) U(param1) U(param2) U(param3) U(param4) U(param5) U(param6) U(param7) U(param8) U(param9) U(param10)
  U(param11) U(param12) U(param13) U(param14) U(param15) U(param16) U(param17)
END_TILING_DATA_DEF
    // clang-format on

    using LogSoftMaxTiling = SoftMaxTiling;
using DeepNormTiling = LayerNormTiling;

}  // namespace AscendC::tiling

#pragma pop_macro("U")
#pragma pop_macro("F")
#pragma pop_macro("I")
#pragma pop_macro("H")
#pragma pop_macro("B")

using AscendC::tiling::SoftMaxTiling, AscendC::tiling::BatchNormTiling, AscendC::tiling::LayerNormTiling,
    AscendC::tiling::GroupNormTiling, AscendC::tiling::LayerNormGradBetaTiling, AscendC::tiling::LayerNormGradTiling,
    AscendC::tiling::LayerNormSeparateTiling, AscendC::tiling::RmsNormTiling, AscendC::tiling::UnPadTiling,
    AscendC::tiling::PadTiling, AscendC::tiling::TopkTiling, AscendC::tiling::ConfusionTransposeTiling,
    AscendC::tiling::LogSoftMaxTiling, AscendC::tiling::DeepNormTiling;

namespace optiling {
using ::SoftMaxTiling, ::BatchNormTiling, ::LayerNormTiling, ::GroupNormTiling, ::LayerNormGradBetaTiling,
    ::LayerNormGradTiling, ::LayerNormSeparateTiling, ::RmsNormTiling, ::UnPadTiling, ::PadTiling, ::TopkTiling,
    ::ConfusionTransposeTiling, ::LogSoftMaxTiling, ::DeepNormTiling;
}  // namespace optiling

namespace AscendC {

enum class ReducePattern : std::uint32_t { AR, RA };
enum class TopKMode : std::uint8_t { TOPK_NORMAL, TOPK_NSMALL };
enum class TopKAlgo : std::uint8_t { RADIX_SELECT, MERGE_SORT };
enum class TopKOrder : std::uint8_t { UNSET, LARGEST, SMALLEST };

enum class SortType : std::uint8_t { RADIX_SORT, MERGE_SORT };
struct SortConfig {
  SortType type = SortType::RADIX_SORT;
  bool isDescend = false;
  bool hasSrcIndex = false;
  bool hasDstIndex = false;
};

struct TopKConfig {
  TopKAlgo algo = TopKAlgo::MERGE_SORT;
  TopKOrder order = TopKOrder::UNSET;
  bool sorted = true;
};

}  // namespace AscendC

namespace npusim::scratch {

// Hosts and kernels both make these. `width` is that of the sums and maxima.
constexpr SoftMaxTiling softmax_tiling(Count rows, Count columns, Count width, const Need& need, Count bytes) {
  constexpr Count basic_rows = 8;
  Count batch = need.batch(bytes) > 0 ? need.batch(bytes) : 1;
  if (batch > basic_rows && batch < rows) batch -= batch % basic_rows;
  const Count copies = width > 0 ? block / width : 0;
  const auto field = [](Count value) { return static_cast<std::uint32_t>(value); };
  SoftMaxTiling tiling;
  tiling.srcM = tiling.outMaxM = field(rows);
  tiling.srcK = tiling.splitK = field(columns);
  tiling.srcSize = field(rows * columns);
  tiling.outMaxK = tiling.reduceK = field(copies);
  tiling.outMaxSize = field(rows * copies);
  tiling.splitM = tiling.reduceM = field(batch);
  tiling.splitSize = field(batch * columns);
  tiling.reduceSize = field(batch * copies);
  tiling.rangeM = field(rows / batch);
  tiling.tailM = field(rows % batch);
  tiling.tailSplitSize = field(rows % batch * columns);
  tiling.tailReduceSize = field(rows % batch * copies);
  return tiling;
}

}  // namespace npusim::scratch
