#pragma once

// The parameters of the cube core's calls. Constructors take them in the documented order.

#include "ascendc/api/copy.h"

enum QuantMode_t : uint8_t {
  NoQuant,
  F322F16,
  F322BF16,
  DEQF16,
  VDEQF16,
  QF322B8_PRE,
  VQF322B8_PRE,
  REQ8,
  VREQ8,
  // Ascend 950's.
  QF322FP8_PRE,
  VQF322FP8_PRE,
  QF322HIF8_PRE,
  VQF322HIF8_PRE,
  QF322HIF8_PRE_HYBRID,
  VQF322HIF8_PRE_HYBRID,
  QS322BF16_PRE,
  VQS322BF16_PRE,
  QF322F16_PRE,
  VQF322F16_PRE,
  QF322BF16_PRE,
  VQF322BF16_PRE,
  QF322F32_PRE,
  VQF322F32_PRE,
};

namespace AscendC {

using ::QuantMode_t;

// In fractals.
struct LoadData2DParams {
  using Field = npusim::api::Field;

  constexpr LoadData2DParams() = default;
  constexpr LoadData2DParams(Field start, Field repeats, Field src_pitch, Field stream, Field dst_gap, bool transposes,
                             Field backwards)
      : startIndex(start),
        repeatTimes(repeats),
        srcStride(src_pitch),
        sid(stream),
        dstGap(dst_gap),
        ifTranspose(transposes),
        addrMode(backwards) {}

  uint32_t startIndex = 0;
  uint32_t repeatTimes = 0;
  uint32_t srcStride = 0;
  uint32_t sid = 0;
  uint32_t dstGap = 0;
  bool ifTranspose = false;
  uint32_t addrMode = 0;
};
using LoadData2dParams = LoadData2DParams;

// Ascend 950's, as are the other forms called V2. An m step is 16 rows, a k step 32 B, and strides count fractals.
struct LoadData2DParamsV2 {
  using Field = npusim::api::Field;

  constexpr LoadData2DParamsV2() = default;
  constexpr LoadData2DParamsV2(Field m_start, Field k_start, Field m_steps, Field k_steps, Field src_pitch,
                               Field dst_pitch, bool transposes, Field stream)
      : mStartPosition(m_start),
        kStartPosition(k_start),
        mStep(m_steps),
        kStep(k_steps),
        srcStride(static_cast<int32_t>(src_pitch.value)),
        dstStride(dst_pitch),
        ifTranspose(transposes),
        sid(stream) {}

  uint32_t mStartPosition = 0;
  uint32_t kStartPosition = 0;
  uint32_t mStep = 0;
  uint32_t kStep = 0;
  int32_t srcStride = 0;
  uint32_t dstStride = 0;
  bool ifTranspose = false;
  uint32_t sid = 0;
};

// The source is counted in squares, the destination in fractals.
struct LoadData2dTransposeParams {
  using Field = npusim::api::Field;

  constexpr LoadData2dTransposeParams() = default;
  constexpr LoadData2dTransposeParams(Field start, Field repeats, Field src_pitch, Field dst_gap, Field dst_fractal_gap,
                                      Field backwards = 0)
      : startIndex(start),
        repeatTimes(repeats),
        srcStride(src_pitch),
        dstGap(dst_gap),
        dstFracGap(dst_fractal_gap),
        addrMode(backwards) {}

  uint32_t startIndex = 0;
  uint32_t repeatTimes = 0;
  uint32_t srcStride = 0;
  uint32_t dstGap = 0;
  uint32_t dstFracGap = 0;
  uint32_t addrMode = 0;
};

// The source is counted in fractals too.
struct LoadData2dTransposeParamsV2 : LoadData2dTransposeParams {
  constexpr LoadData2dTransposeParamsV2() = default;
  constexpr LoadData2dTransposeParamsV2(Field start, Field repeats, Field src_pitch, Field dst_gap,
                                        Field dst_fractal_gap, Field src_fractal_gap, Field backwards = 0)
      : LoadData2dTransposeParams(start, repeats, src_pitch, dst_gap, dst_fractal_gap, backwards),
        srcFracGap(src_fractal_gap) {}

  uint32_t srcFracGap = 0;
};

}  // namespace AscendC

namespace npusim::api {

// LoadData3DParamsV2 without its padding value.
struct ImageWindow {
  uint8_t padList[4] = {};  // left, right, top, bottom
  uint32_t l1H = 0;
  uint32_t l1W = 0;
  uint32_t channelSize = 0;
  uint32_t kExtension = 0;
  uint32_t mExtension = 0;
  uint32_t kStartPt = 0;
  uint32_t mStartPt = 0;
  uint32_t strideW = 1;
  uint32_t strideH = 1;
  uint32_t filterW = 1;
  uint32_t filterH = 1;
  uint32_t dilationFilterW = 1;
  uint32_t dilationFilterH = 1;
  bool enTranspose = false;
  bool enSmallK = false;
  bool filterSizeW = false;  // adds 256 to filterW
  bool filterSizeH = false;
  bool fMatrixCtrl = false;  // describes the map with the right-hand register
};

// A `uint8_t[4]`, or a brace list of four.
struct PadList {
  constexpr PadList(const uint8_t* pads) : PadList(pads[0], pads[1], pads[2], pads[3]) {}
  constexpr PadList(Field left, Field right, Field top, Field bottom)
      : pads{static_cast<uint8_t>(left), static_cast<uint8_t>(right), static_cast<uint8_t>(top),
             static_cast<uint8_t>(bottom)} {}

  uint8_t pads[4];
};

}  // namespace npusim::api

namespace AscendC {

template <class T>
struct LoadData3DParamsV2 : npusim::api::ImageWindow {
  using Field = npusim::api::Field;

  constexpr LoadData3DParamsV2() = default;
  template <class Value = T>
  constexpr LoadData3DParamsV2(npusim::api::PadList list, Field height, Field width, Field channels, Field k, Field m,
                               Field k_start, Field m_start, Field stride_width, Field stride_height,
                               Field filter_width, Field filter_height, Field dilation_width, Field dilation_height,
                               bool transposes, bool small_k, const Value& padding, bool wide_filter = false,
                               bool tall_filter = false, bool right_map = false)
      : ImageWindow{{list.pads[0], list.pads[1], list.pads[2], list.pads[3]},
                    height,
                    width,
                    channels,
                    k,
                    m,
                    k_start,
                    m_start,
                    stride_width,
                    stride_height,
                    filter_width,
                    filter_height,
                    dilation_width,
                    dilation_height,
                    transposes,
                    small_k,
                    wide_filter,
                    tall_filter,
                    right_map},
        padValue(npusim::api::pad_value<T>(padding)) {}

  npusim::api::PadValue<T> padValue{};
};

// The feature map's size and padding come from SetFmatrix, and the padding's value from SetLoadDataPaddingValue.
struct LoadData3DParamsV2Pro {
  using Field = npusim::api::Field;

  constexpr LoadData3DParamsV2Pro() = default;
  constexpr LoadData3DParamsV2Pro(Field channels, bool transposes, bool small_k, bool wide_filter, bool tall_filter,
                                  bool right_map, uint64_t extents, uint64_t filter)
      : channelSize(channels),
        enTranspose(transposes),
        enSmallK(small_k),
        filterSizeW(wide_filter),
        filterSizeH(tall_filter),
        fMatrixCtrl(right_map),
        extConfig(extents),
        filterConfig(filter) {}

  uint32_t channelSize = 0;
  bool enTranspose = false;
  bool enSmallK = false;
  bool filterSizeW = false;
  bool filterSizeH = false;
  bool fMatrixCtrl = false;
  uint64_t extConfig = 0;                  // 16 bits each, from the lowest: kExtension, mExtension, kStartPt, mStartPt
  uint64_t filterConfig = 0x010101010101;  // 8 bits each, for width and then height: stride, filter, dilation
};

struct LoadDataRepeatParam {
  using Field = npusim::api::Field;

  constexpr LoadDataRepeatParam() = default;
  constexpr LoadDataRepeatParam(Field pitch, Field repeats, Field along_k)
      : repeatStride(pitch), repeatTime(repeats), repeatMode(along_k) {}

  uint32_t repeatStride = 0;  // fractals
  uint32_t repeatTime = 1;
  uint32_t repeatMode = 0;
};

inline constexpr uint8_t PAD_SIZE = 4;

struct IsResetLoad3dConfig {
  bool isSetFMatrix = true;
  bool isSetPadding = true;
};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG{};

enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };

// In blocks for L1, and in fractals for L0A and L0B.
template <class T>
struct InitConstValueParams {
  using Field = npusim::api::Field;

  constexpr InitConstValueParams() = default;
  template <class Value = T>
  constexpr InitConstValueParams(Field repeats, Field units, Field gap, const Value& value)
      : repeatTimes(repeats), blockNum(units), dstGap(gap), initValue(static_cast<T>(value)) {}

  uint32_t repeatTimes = 0;
  uint32_t blockNum = 0;
  uint32_t dstGap = 0;
  T initValue{};
};

struct MmadParams {
  using Field = npusim::api::Field;

  constexpr MmadParams() = default;
  constexpr MmadParams(Field rows, Field columns, Field depth, Field unit_flag, bool from_bias, bool from_zero)
      : m(rows), n(columns), k(depth), unitFlag(unit_flag), cmatrixSource(from_bias), cmatrixInitVal(from_zero) {}
  // The older form, whose last four belong to other chips.
  constexpr MmadParams(Field rows, Field columns, Field depth, bool accumulates, Field, bool, bool, bool)
      : m(rows), n(columns), k(depth), isBias(accumulates) {}

  uint32_t m = 0;
  uint32_t n = 0;
  uint32_t k = 0;
  uint32_t unitFlag = 0;
  bool cmatrixSource = false;
  bool cmatrixInitVal = true;
  bool isBias = false;  // accumulates, whatever cmatrixInitVal says
  bool kDirectionAlign = false;
  bool disableGemv = false;  // Ascend 950's
  int32_t fmOffset = 0;      // neither chip takes any notice of the rest
  bool enSsparse = false;
  bool enWinogradA = false;
  bool enWinogradB = false;
};

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR, COLUMN_MAJOR };  // the last is Ascend 950's

struct FixpipeConfig {
  CO2Layout format = CO2Layout::ROW_MAJOR;
  bool isToUB = false;  // Ascend 950's; the destination's position says the same
};
inline constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ};
inline constexpr FixpipeConfig CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR};
inline constexpr FixpipeConfig CFG_COLUMN_MAJOR{CO2Layout::COLUMN_MAJOR};

struct FixpipeParamsV220 {
  using Field = npusim::api::Field;

  constexpr FixpipeParamsV220() = default;
  constexpr FixpipeParamsV220(Field n, Field m, Field src_pitch, Field dst_pitch, bool relu,
                              QuantMode_t quant = NoQuant, uint64_t scale = 0, Field matrices = 1,
                              Field src_matrix_pitch = 0, Field dst_matrix_pitch = 0, Field unit_flag = 0,
                              bool splits_channels = false)
      : nSize(n),
        mSize(m),
        srcStride(src_pitch),
        dstStride(dst_pitch),
        reluEn(relu),
        quantPre(quant),
        deqScalar(scale),
        ndNum(matrices),
        srcNdStride(src_matrix_pitch),
        dstNdStride(dst_matrix_pitch),
        unitFlag(unit_flag),
        isChannelSplit(splits_channels) {}

  uint32_t nSize = 0;
  uint32_t mSize = 0;
  uint32_t srcStride = 0;  // rows
  uint32_t dstStride = 0;  // row-major: elements. NZ: blocks
  bool reluEn = false;
  QuantMode_t quantPre = NoQuant;
  uint64_t deqScalar = 0;
  uint32_t ndNum = 1;
  uint32_t srcNdStride = 0;
  uint32_t dstNdStride = 0;
  uint32_t unitFlag = 0;
  bool isChannelSplit = false;
};

using FixpipeParamsM300 = FixpipeParamsV220;

// A Fixpipe spelled as a DataCopy, which takes its scales and matrix count from registers.
struct DataCopyCO12DstParams {
  using Field = npusim::api::Field;

  constexpr DataCopyCO12DstParams() = default;
  constexpr DataCopyCO12DstParams(Field n, Field m, Field dst_pitch, Field src_pitch, QuantMode_t quant, Field relu,
                                  bool splits_channels, bool row_major)
      : nSize(n),
        mSize(m),
        dstStride(dst_pitch),
        srcStride(src_pitch),
        quantPre(quant),
        reluPre(relu),
        channelSplit(splits_channels),
        nz2ndEn(row_major) {}

  uint32_t nSize = 0;
  uint32_t mSize = 0;
  uint32_t dstStride = 0;
  uint32_t srcStride = 0;
  QuantMode_t quantPre = NoQuant;
  uint32_t reluPre = 0;
  bool channelSplit = false;
  bool nz2ndEn = false;
  uint32_t unitFlag = 0;
  uint32_t sid = 0;
};

}  // namespace AscendC
