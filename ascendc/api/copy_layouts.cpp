#include "ascendc/api/copy_layouts.h"

#include <algorithm>
#include <optional>
#include <span>

#include "ascendc/api/core_state.h"

namespace npusim::api {
namespace {

constexpr std::size_t max_slice_axes = AscendC::K_MAX_DIM;

// The pieces of a slice, in elements.
class Slice {
 public:
  static std::optional<Slice> of(std::span<const AscendC::SliceInfo> axes, DType type, const char* role, Line line) {
    CoreState& core = state();
    Slice slice;
    int64_t pitch = 1;
    for (std::size_t i = 0; i < axes.size(); ++i) {
      const AscendC::SliceInfo& axis = axes[i];
      const int64_t piece = i == 0 ? int64_t{axis.burstLen} * block_bytes / bytes_of(type) : 1;
      const int64_t span = int64_t{axis.endIndex} - axis.startIndex + 1 + axis.stride;
      const bool needs_extent = i + 1 < axes.size();
      if (axis.burstLen == 0 || (i > 0 && axis.burstLen != 1)) {
        core.report(FaultKind::Range, line, "DataCopy: burstLen is {} on axis {} of the {}, but must be {}",
                    axis.burstLen, i, role, i == 0 ? "at least 1" : "1");
      } else if (axis.endIndex < axis.startIndex ||
                 (axis.endIndex > axis.shapeValue && (needs_extent || axis.shapeValue != 0))) {
        core.report(FaultKind::Range, line, "DataCopy: axis {} of the {} runs from {} to {}, but its shapeValue is {}",
                    i, role, axis.startIndex, axis.endIndex, axis.shapeValue);
      } else if (span % (piece + axis.stride) != 0) {
        core.report(FaultKind::Range, line,
                    "DataCopy: on axis {} of the {}, pieces of {} elements that are {} apart do not end at {}", i, role,
                    piece, axis.stride, axis.endIndex);
      } else {
        slice.first_ += axis.startIndex * pitch;
        slice.strides_[i] = {span / (piece + axis.stride), (piece + axis.stride) * pitch};
        slice.pieces_ *= slice.strides_[i].count;
        pitch *= axis.shapeValue;
        if (!core.fits("the size of a sliced tensor", std::max(pitch, slice.pieces_), INT32_MAX, line))
          return std::nullopt;
        continue;
      }
      return std::nullopt;
    }
    return slice;
  }

  int64_t pieces() const { return pieces_; }
  int64_t row_pieces() const { return strides_[0].count; }
  int64_t pitch() const { return strides_[0].pitch; }

  int64_t start_of(int64_t piece) const {
    int64_t start = first_;
    for (const Axis& axis : strides_) {
      start += piece % axis.count * axis.pitch;
      piece /= axis.count;
    }
    return start;
  }

 private:
  struct Axis {
    int64_t count = 1;
    int64_t pitch = 0;
  };

  int64_t first_ = 0;
  int64_t pieces_ = 1;
  std::array<Axis, max_slice_axes> strides_;
};

// Gaps count bytes on both sides.
void copy_pieces(const Operand& dst, const Operand& src, int64_t pieces, Bytes bytes, Bytes dst_gap, Bytes src_gap,
                 Line line) {
  const bool loads = src.address.space == Space::Gm;
  const Bytes ub_gap = loads ? dst_gap : src_gap;
  if (pieces > 1 && ub_gap % block_bytes != 0) {
    return state().report(FaultKind::Alignment, line, "DataCopy: the pieces in UB are {} B apart, not a multiple of 32",
                          ub_gap);
  }
  copy_padded(dst, src,
              AscendC::DataCopyExtParams{pieces, bytes, loads ? src_gap : ub_gap / block_bytes,
                                         loads ? ub_gap / block_bytes : dst_gap, 0},
              {}, line);
}

}  // namespace

void copy_slices(const Operand& dst, const Operand& src, const AscendC::SliceInfo* dst_axes,
                 const AscendC::SliceInfo* src_axes, uint32_t axes, Line line) {
  CoreState& core = state();
  if (core.skips(CoreKind::Vector) || !core.fits("dimValue", axes, max_slice_axes, line) || axes == 0) return;
  const std::optional<Slice> to = Slice::of({dst_axes, axes}, dst.type, "destination", line);
  const std::optional<Slice> from = Slice::of({src_axes, axes}, src.type, "source", line);
  if (!to || !from) return;
  if (dst_axes->burstLen != src_axes->burstLen || to->pieces() != from->pieces()) {
    return core.report(FaultKind::Range, line,
                       "DataCopy: the source's slice has {} pieces of {} blocks, and the destination's {} of {}",
                       from->pieces(), src_axes->burstLen, to->pieces(), dst_axes->burstLen);
  }
  const Bytes bytes = src_axes->burstLen * block_bytes;
  for (int64_t done = 0, some = 0; done < to->pieces(); done += some) {
    some = std::min(
        {to->row_pieces() - done % to->row_pieces(), from->row_pieces() - done % from->row_pieces(), max_bursts});
    copy_pieces(element_at(dst, to->start_of(done)), element_at(src, from->start_of(done)), some, bytes,
                bytes_of(dst.type, to->pitch()) - bytes, bytes_of(src.type, from->pitch()) - bytes, line);
  }
}

void copy_from_nz(const Operand& dst, const Operand& src, const AscendC::Nz2NdParamsFull& params, Line line) {
  CoreState& core = state();
  const bool has_several = params.ndNum > 1;
  if (core.skips(CoreKind::Vector) || !core.fits("ndNum", params.ndNum, max_bursts, line) ||
      !core.fits("nValue", params.nValue, 8192, line) || !core.fits("dValue", params.dValue, 8192, line) ||
      !core.fits("srcNdMatrixStride", has_several ? params.srcNdMatrixStride : 0, 512, line) ||
      !core.fits("srcNStride", params.srcNStride, 4096, line) ||
      !core.fits("dstDStride", params.dstDStride, UINT16_MAX, line) ||
      !core.fits("dstNdMatrixStride", has_several ? params.dstNdMatrixStride : 0, UINT16_MAX, line)) {
    return;
  }
  if (bits_of(src.type) != 16 && bits_of(src.type) != 32) {
    return core.report(FaultKind::Range, line, "DataCopy from NZ takes 16-bit and 32-bit types, not {}",
                       name_of(src.type));
  }
  if (params.dValue % fractal_rows != 0 || (params.nValue > 1 && params.dstDStride < params.dValue)) {
    return core.report(FaultKind::Range, line,
                       "DataCopy from NZ: dValue is {}, but must be a multiple of 16, and at most dstDStride",
                       params.dValue);
  }
  for (int64_t matrix = 0; matrix < params.ndNum; ++matrix) {
    for (int64_t column = 0; column < params.dValue; column += fractal_rows) {
      for (int64_t row = 0; row < params.nValue; row += max_bursts) {
        const int64_t from =
            (matrix * params.srcNdMatrixStride * fractal_rows + row) * fractal_rows + column * params.srcNStride;
        copy_pieces(element_at(dst, matrix * params.dstNdMatrixStride + row * params.dstDStride + column),
                    element_at(src, from), std::min(max_bursts, params.nValue - row), bytes_of(src.type, fractal_rows),
                    bytes_of(dst.type, params.dstDStride - fractal_rows), 0, line);
      }
    }
  }
}

}  // namespace npusim::api
