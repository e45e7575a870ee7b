#pragma once

// The template arguments of the Matmul class: its matrices' types, its callbacks and its policies.

#include "ascendc/api/cube_params.h"
#include "ascendc/api/tensor.h"
#include "ascendc/lib/matmul/config.h"

namespace npusim::api::mm {

// Which of C's base blocks are computed, by their row and column.
enum class Triangle : uint8_t { Whole, Upper, Lower };

// As dualDstCtl.
enum class Split : uint8_t { None, Rows, Columns };

template <Triangle which, Split halves = Split::None>
struct Policy {
  static constexpr Triangle triangle = which;
  static constexpr Split split = halves;  // of each block, between the two vector cores
};

}  // namespace npusim::api::mm

namespace AscendC {

using ::BatchMode, ::CubeFormat, ::IterateOrder, ::LayoutMode, ::MatmulConfig, ::MatrixOffset, ::ScheduleType;

template <TPosition POSITION, CubeFormat FORMAT, class TYPE, bool ISTRANS = false, LayoutMode LAYOUT = LayoutMode::NONE,
          bool IBSHARE = false, TPosition SRCPOS = TPosition::GM>
struct MatmulType {
  using T = TYPE;
  static constexpr TPosition pos = POSITION;
  static constexpr CubeFormat format = FORMAT;
  static constexpr bool isTrans = ISTRANS;
  static constexpr LayoutMode layout = LAYOUT;
  static constexpr bool ibShare = IBSHARE;
  static constexpr TPosition srcPos = SRCPOS;
};

// A B that keeps two of every four values along K, with an index of which two.
template <TPosition POSITION, TPosition INDEX_POSITION, CubeFormat FORMAT, class TYPE, bool ISTRANS = false,
          LayoutMode LAYOUT = LayoutMode::NONE, bool IBSHARE = false>
struct SparseMatmulType : MatmulType<POSITION, FORMAT, TYPE, ISTRANS, LAYOUT, IBSHARE> {
  static constexpr TPosition indexPosition = INDEX_POSITION;
};

// An operand of an MX product, with a scale for every 32 values along K.
template <TPosition POSITION, TPosition SCALE_POSITION, CubeFormat FORMAT, class TYPE, bool ISTRANS = false,
          TPosition SRCPOS = TPosition::GM, CubeFormat SCALE_FORMAT = FORMAT, bool SCALE_ISTRANS = ISTRANS,
          TPosition SCALE_SRCPOS = SRCPOS>
struct MatmulTypeWithScale : MatmulType<POSITION, FORMAT, TYPE, ISTRANS, LayoutMode::NONE, false, SRCPOS> {
  static constexpr TPosition scalePosition = SCALE_POSITION;
  static constexpr CubeFormat scaleFormat = SCALE_FORMAT;
  static constexpr bool isScaleTrans = SCALE_ISTRANS;
  static constexpr TPosition srcScalePos = SCALE_SRCPOS;
};

template <class T>
struct GetMmDstType {
  using Type =
      std::conditional_t<sizeof(T) == 1 && !npusim::is_narrow_float(npusim::api::dtype_of<T>()), int32_t, float>;
};
template <class T>
using GetDstType = GetMmDstType<T>;

constexpr bool PhyPosIsGM(TPosition position) { return npusim::api::space_of(position) == npusim::Space::Gm; }
constexpr bool PhyPosIsUB(TPosition position) { return npusim::api::space_of(position) == npusim::Space::Ub; }
constexpr bool PhyPosIsL1(TPosition position) { return npusim::api::space_of(position) == npusim::Space::L1; }
constexpr bool PhyPosIsL0C(TPosition position) { return npusim::api::space_of(position) == npusim::Space::L0c; }

// What a callback that stores C is told of the block in L0C.
struct DataCopyOutParams {
  uint16_t cBurstNum = 0;  // strips of 16 columns
  uint16_t burstLen = 0;   // of a strip, in blocks
  uint16_t srcStride = 0;  // the gap between strips, in blocks
  uint32_t dstStride = 0;  // as in FixpipeParamsV220
  uint16_t oriNSize = 0;
  bool enUnitFlag = false;
  uint64_t quantScalar = 0;
  uint64_t cbufWorkspaceAddr = 0;  // of the scales in L1
  int32_t curM = 0;
  int32_t curN = 0;
};

using MatmulCopyOut = void (*)(const void* gm, const LocalTensor<int8_t>& co1, const void* params, uint64_t tilingPtr,
                               uint64_t dataPtr);
using MatmulCopyIn = void (*)(const LocalTensor<int8_t>& l1, const void* gm, int row, int col, int height, int width,
                              uint64_t tilingPtr, uint64_t dataPtr);

template <MatmulCopyOut copy_out = nullptr, MatmulCopyIn copy_a = nullptr, MatmulCopyIn copy_b = nullptr>
struct MatmulCallBackFunc {
  static constexpr MatmulCopyOut DataCopyOutPtr = copy_out;
  static constexpr MatmulCopyIn CopyA1Ptr = copy_a;
  static constexpr MatmulCopyIn CopyB1Ptr = copy_b;
};

namespace Impl {

inline constexpr int32_t L1_SIZE = TOTAL_L1_SIZE;
inline constexpr int32_t QUEUE_DEPTH = 1;

namespace Detail {

template <const auto& MM_CFG, class IMPL, class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE>
struct MatmulPolicy : npusim::api::mm::Policy<npusim::api::mm::Triangle::Whole> {};
template <const auto& MM_CFG, class IMPL, class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE>
struct TrianUpperMatmulPolicy : npusim::api::mm::Policy<npusim::api::mm::Triangle::Upper> {};
template <const auto& MM_CFG, class IMPL, class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE>
struct TrianLowerMatmulPolicy : npusim::api::mm::Policy<npusim::api::mm::Triangle::Lower> {};
// The steps and depths of its tiling keep A in L1.
template <const auto& MM_CFG, class IMPL, class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE>
struct NBuffer33MatmulPolicy : npusim::api::mm::Policy<npusim::api::mm::Triangle::Whole> {};
// Ascend 950's. The operands' types are what makes a product MX.
template <const auto& MM_CFG, class IMPL, class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE>
struct MatmulWithScalePolicy : npusim::api::mm::Policy<npusim::api::mm::Triangle::Whole> {};
template <const auto& MM_CFG, class IMPL, class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE>
struct SplitMMatmulPolicy : npusim::api::mm::Policy<npusim::api::mm::Triangle::Whole, npusim::api::mm::Split::Rows> {};
template <const auto& MM_CFG, class IMPL, class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE>
struct SplitNMatmulPolicy : npusim::api::mm::Policy<npusim::api::mm::Triangle::Whole, npusim::api::mm::Split::Columns> {
};

}  // namespace Detail
}  // namespace Impl
}  // namespace AscendC

#define MATMUL_POLICY_DEFAULT_OF(DEFAULT)   \
  template <const auto& = MM_CFG, class...> \
  class MATMUL_POLICY = ::AscendC::Impl::Detail::DEFAULT
