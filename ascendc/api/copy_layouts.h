#pragma once

// Copies between GM and UB that Atlas A2 makes of several plain ones: slices, and NZ to ND.

#include "ascendc/api/copy.h"

namespace AscendC {

// One axis, the innermost first. Pieces lie from startIndex to endIndex inclusive, `stride` elements apart. A piece is
// `burstLen` blocks long on the innermost axis, and one element on the others.
struct SliceInfo {
  constexpr SliceInfo() = default;
  constexpr SliceInfo(uint32_t start, uint32_t end, uint32_t gap, uint32_t blocks, uint32_t extent = 0)
      : startIndex(start), endIndex(end), stride(gap), burstLen(blocks), shapeValue(extent) {}

  uint32_t startIndex = 0;
  uint32_t endIndex = ONE_BLK_SIZE - 1;
  uint32_t stride = 0;
  uint32_t burstLen = ONE_BLK_SIZE;
  uint32_t shapeValue = 0;  // the axis's extent
};

struct Nz2NdParamsFull {
  using Field = npusim::api::Field;

  constexpr Nz2NdParamsFull() = default;
  constexpr Nz2NdParamsFull(Field matrices, Field rows, Field columns, Field src_matrix_pitch, Field src_strip_pitch,
                            Field dst_row_pitch, Field dst_matrix_pitch)
      : ndNum(matrices),
        nValue(rows),
        dValue(columns),
        srcNdMatrixStride(src_matrix_pitch),
        srcNStride(src_strip_pitch),
        dstDStride(dst_row_pitch),
        dstNdMatrixStride(dst_matrix_pitch) {}

  uint32_t ndNum = 1;
  uint32_t nValue = 0;
  uint32_t dValue = 0;
  uint32_t srcNdMatrixStride = 1;  // tiles of 16 x 16
  uint32_t srcNStride = 0;         // rows of 16
  uint32_t dstDStride = 0;         // elements
  uint32_t dstNdMatrixStride = 1;  // elements
};

}  // namespace AscendC

namespace npusim::api {

NPUSIM_USES("vector")
void copy_slices(const Operand& dst, const Operand& src, const AscendC::SliceInfo* dst_axes,
                 const AscendC::SliceInfo* src_axes, uint32_t axes, Line line);
NPUSIM_USES("vector")
void copy_from_nz(const Operand& dst, const Operand& src, const AscendC::Nz2NdParamsFull& params, Line line);

// Without a shapeValue, the extents are those of the tensors' ShapeInfo.
template <class Dst, class Src>
void copy_slices_of(const Dst& dst, const Src& src, const AscendC::SliceInfo* dst_axes,
                    const AscendC::SliceInfo* src_axes, uint32_t axes, Line line) {
  if (axes < 2 || axes > AscendC::K_MAX_DIM || src_axes[0].shapeValue != 0) {
    return copy_slices(dst.operand(), src.operand(), dst_axes, src_axes, axes, line);
  }
  const AscendC::ShapeInfo shapes[] = {dst.GetShapeInfo(), src.GetShapeInfo()};
  AscendC::SliceInfo shaped[2][AscendC::K_MAX_DIM];
  for (int side = 0; side < 2; ++side) {
    for (uint32_t i = 0; i < axes; ++i) {
      shaped[side][i] = (side == 0 ? dst_axes : src_axes)[i];
      shaped[side][i].shapeValue = shapes[side].shapeDim == axes ? shapes[side].shape[i] : 0;
    }
  }
  copy_slices(dst.operand(), src.operand(), shaped[0], shaped[1], axes, line);
}

}  // namespace npusim::api

namespace AscendC {

template <class T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const SliceInfo dstSliceInfo[],
              const SliceInfo srcSliceInfo[], uint32_t dimValue = 1, NPUSIM_CALLER) {
  npusim::api::copy_slices_of(dst, src, dstSliceInfo, srcSliceInfo, dimValue, line);
}
template <class T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const SliceInfo dstSliceInfo[],
              const SliceInfo srcSliceInfo[], uint32_t dimValue = 1, NPUSIM_CALLER) {
  npusim::api::copy_slices_of(dst, src, dstSliceInfo, srcSliceInfo, dimValue, line);
}

template <class T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Nz2NdParamsFull& params, NPUSIM_CALLER) {
  npusim::api::copy_from_nz(dst.operand(), src.operand(), params, line);
}

}  // namespace AscendC
