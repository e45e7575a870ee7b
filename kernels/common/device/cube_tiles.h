#pragma once

// Device code for the cube core that matrix kernels share: GM to L1, L1 to L0, and the multiply. Reports
// attribute the instructions to the caller's line.

#include <algorithm>
#include <cstdint>

#include "ascendc/api/architecture.h"
#include "base/units.h"
#include "kernel_operator.h"
#include "sim/isa/cube_ops.h"

namespace npusim::cube {

inline constexpr std::int64_t fractal_side = AscendC::BLOCK_CUBE;
inline constexpr std::int64_t max_stride = 65535;
inline constexpr std::int64_t max_repeats = AscendC::MAX_REPEAT_TIMES;

// The elements in one 32 B row of a fractal.
template <class T>
inline constexpr std::int64_t c0 = AscendC::ONE_BLK_SIZE / sizeof(T);

template <class T>
using Accumulator = std::conditional_t<std::is_integral_v<T>, std::int32_t, float>;

// Unit flags of Mmad and Fixpipe.
inline constexpr std::uint8_t unit_flag_keep = 2;
inline constexpr std::uint8_t unit_flag_last = 3;

template <class T>
AscendC::GlobalTensor<T> global_tensor(GM_ADDR address) {
  AscendC::GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
  return tensor;
}

// An operand in L1, in the NZ layout: strips of C0 columns, each `row_pitch` rows long.
template <class T>
struct L1Matrix {
  AscendC::LocalTensor<T> data;
  std::int64_t row_pitch = 0;
  bool rows_are_k = false;  // then it is transposed on its way to L0

  // 8-bit operands are transposed in squares of 32 rows.
  static L1Matrix of(const AscendC::LocalTensor<T>& data, std::int64_t rows, bool rows_are_k) {
    return {data, round_up(rows, rows_are_k ? std::max(fractal_side, c0<T>) : fractal_side), rows_are_k};
  }
};

// Copies rows of a row-major matrix into `dst`, from its row `first_row` on.
template <class T>
void load_rows(const L1Matrix<T>& dst, std::int64_t first_row, const AscendC::GlobalTensor<T>& src, std::int64_t rows,
               std::int64_t columns, std::int64_t src_pitch, NPUSIM_CALLER) {
  // A pitch too long for its field leaves one copy for each row.
  const bool at_once = src_pitch <= max_stride;
  AscendC::Nd2NzParams params;
  params.ndNum = 1;
  params.nValue = at_once ? rows : 1;
  params.dValue = columns;
  params.srcDValue = at_once ? src_pitch : columns;
  params.dstNzC0Stride = dst.row_pitch;
  params.dstNzNStride = 1;
  for (std::int64_t row = 0; row < (at_once ? 1 : rows); ++row) {
    AscendC::DataCopy(dst.data[(first_row + row) * c0<T>], src[row * src_pitch], params, line);
  }
}

// The same from a matrix that is already NZ in GM, with strips of `src_row_pitch` rows.
template <class T>
void load_strips(const L1Matrix<T>& dst, const AscendC::GlobalTensor<T>& src, std::int64_t rows, std::int64_t columns,
                 std::int64_t src_row_pitch, NPUSIM_CALLER) {
  const std::int64_t strips = ceil_div(columns, c0<T>);
  const bool at_once = src_row_pitch - rows <= max_stride;
  AscendC::DataCopyParams params;
  params.blockCount = at_once ? strips : 1;
  params.blockLen = rows;
  params.srcStride = at_once ? src_row_pitch - rows : 0;
  params.dstStride = dst.row_pitch - rows;
  for (std::int64_t strip = 0; strip < (at_once ? 1 : strips); ++strip) {
    AscendC::DataCopy(dst.data[strip * dst.row_pitch * c0<T>], src[strip * src_row_pitch * c0<T>], params, line);
  }
}

// One Mmad: an m by k part of A times a k by n part of B, each starting at some depth of its L1 matrix.
struct Part {
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  std::int64_t a_depth = 0;
  std::int64_t b_depth = 0;
  bool is_first = false;   // overwrites L0C
  bool from_bias = false;  // with the bias table's row, in place of zero
  std::uint8_t unit_flag = 0;
};

// Feeds the cube through the two halves of L0A and of L0B in turn. It owns the M_MTE1 and MTE1_M ids 0 and 1.
template <class T>
class Multiplier {
 public:
  Multiplier(Bytes l0a_half, Bytes l0b_half) {
    for (int half = 0; half < 2; ++half) {
      l0a_[half] = AscendC::LocalTensor<T>(AscendC::TPosition::A2, half * l0a_half, l0a_half / sizeof(T));
      l0b_[half] = AscendC::LocalTensor<T>(AscendC::TPosition::B2, half * l0b_half, l0b_half / sizeof(T));
      AscendC::SetFlag<AscendC::HardEvent::M_MTE1>(half);
    }
  }

  // Takes back the flags, so that none is left set.
  void finish() {
    for (int half = 0; half < 2; ++half) AscendC::WaitFlag<AscendC::HardEvent::M_MTE1>(half);
  }

  void load(const L1Matrix<T>& a, const L1Matrix<T>& b, const Part& part, NPUSIM_CALLER) {
    AscendC::WaitFlag<AscendC::HardEvent::M_MTE1>(half_, line);
    api::by_architecture(
        [&] {
          load_nz(l0a_[half_], a, part.a_depth, part.m, part.k, line);
          load_nz(l0b_[half_], b, part.b_depth, part.n, part.k, line);
        },
        [&] {
          load_a(a, part, line);
          load_b(b, part, line);
          pads_k_to_16_ = sizeof(T) == 4 && a.rows_are_k;
        });
    AscendC::SetFlag<AscendC::HardEvent::MTE1_M>(half_, line);
  }

  void multiply(const AscendC::LocalTensor<Accumulator<T>>& c, const Part& part, NPUSIM_CALLER) {
    AscendC::MmadParams params;
    params.m = std::max<std::int64_t>(part.m, 2);  // one row would be read as a plain vector, not as fractals
    params.n = part.n;
    params.k = part.k;
    params.cmatrixInitVal = part.is_first && !part.from_bias;
    params.cmatrixSource = part.from_bias;
    params.unitFlag = part.unit_flag;
    params.kDirectionAlign = pads_k_to_16_;
    AscendC::WaitFlag<AscendC::HardEvent::MTE1_M>(half_, line);
    AscendC::Mmad(c, l0a_[half_], l0b_[half_], params, line);
    if ((params.m / fractal_side) * (params.n / fractal_side) < isa::self_ordering_fractals)
      AscendC::PipeBarrier<PIPE_M>(line);
    AscendC::SetFlag<AscendC::HardEvent::M_MTE1>(half_, line);
    half_ ^= 1;
  }

 private:
  // On Ascend 950 both operands lie in L0 as strips of k, each `side` rows long.
  static void load_nz(const AscendC::LocalTensor<T>& dst, const L1Matrix<T>& src, std::int64_t depth, std::int64_t side,
                      std::int64_t k, SourceLine line) {
    const std::int64_t fractals = ceil_div(side, fractal_side);
    AscendC::LoadData2DParamsV2 params;
    params.srcStride = src.row_pitch / fractal_side;
    params.dstStride = fractals;
    params.ifTranspose = src.rows_are_k;
    if (!src.rows_are_k) {
      params.kStartPosition = depth / c0<T>;
      params.mStep = fractals;
      params.kStep = ceil_div(k, c0<T>);
      return AscendC::LoadData(dst, src.data, params, line);
    }
    // Whole squares are transposed. The spare half of an odd last one lands on the next strip, which so must come
    // later.
    constexpr std::int64_t square = std::max(fractal_side, c0<T>);
    const std::int64_t at_once = round_up(side, square) == fractals * fractal_side ? round_up(k, square) : square;
    params.mStep = at_once / fractal_side;
    params.kStep = round_up(side, square) / c0<T>;
    for (std::int64_t done = 0; done < k; done += at_once) {
      if (done > 0) AscendC::PipeBarrier<PIPE_MTE1>(line);
      params.mStartPosition = (depth + done) / fractal_side;
      AscendC::LoadData(dst[done * fractals * fractal_side], src.data, params, line);
    }
  }

  void load_a(const L1Matrix<T>& a, const Part& part, SourceLine line) const {
    const AscendC::LocalTensor<T>& dst = l0a_[half_];
    const std::int64_t m = round_up(part.m, fractal_side);
    if (!a.rows_are_k) {
      load_tile(dst, a.data[part.a_depth * a.row_pitch], a.row_pitch, 0, m, round_up(part.k, c0<T>), false, line);
    } else if constexpr (sizeof(T) > 1) {
      load_tile(dst, a.data, a.row_pitch, part.a_depth, round_up(part.k, fractal_side), m, true, line);
    } else {
      // A square becomes two fractals, one below the other.
      const std::int64_t depth = ceil_div(part.k, c0<T>);
      for (std::int64_t column = 0; column < m; column += c0<T>) {
        transpose_squares(dst[column * depth * c0<T>], a.data[column * a.row_pitch + part.a_depth * c0<T>], depth, 1, 0,
                          depth - 1, line);
      }
    }
  }

  void load_b(const L1Matrix<T>& b, const Part& part, SourceLine line) const {
    const AscendC::LocalTensor<T>& dst = l0b_[half_];
    const std::int64_t n = round_up(part.n, fractal_side);
    if (!b.rows_are_k) {
      copy_fractals(dst, b.data[part.b_depth * b.row_pitch], n / fractal_side * ceil_div(part.k, c0<T>), line);
    } else if constexpr (sizeof(T) > 1) {
      load_tile(dst, b.data, b.row_pitch, part.b_depth, round_up(part.k, fractal_side), n, true, line);
    } else {
      // A square becomes two fractals side by side. The spare half of an odd last one goes behind the matrix.
      const std::int64_t depth = ceil_div(part.k, c0<T>);
      const std::int64_t squares = n / c0<T>;
      for (std::int64_t row = 0; row < depth; ++row) {
        const auto source = b.data[(part.b_depth + row * c0<T>)*c0<T>];
        if (squares > 0) transpose_squares(dst[row * n * c0<T>], source, squares, b.row_pitch / c0<T>, 1, 0, line);
        if (n % c0<T> == 0) continue;
        const std::int64_t to_spare = (depth - 1 - row) * (n / fractal_side) + row;
        transpose_squares(dst[(row * n + squares * c0<T>)*c0<T>], source[squares * c0<T> * b.row_pitch], 1, 1, 0,
                          to_spare, line);
      }
    }
  }

  // Image-to-column with a 1 x 1 filter moves a whole tile in one instruction.
  static void load_tile(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src, std::int64_t row_pitch,
                        std::int64_t first_row, std::int64_t rows, std::int64_t columns, bool transpose,
                        SourceLine line) {
    AscendC::LoadData3DParamsV2<T> params;
    params.l1H = 1;
    params.l1W = row_pitch;
    params.channelSize = columns;
    params.kExtension = columns;
    params.mExtension = rows;
    params.mStartPt = first_row;
    params.enTranspose = transpose;
    AscendC::LoadData(dst, src, params, line);
  }

  static void copy_fractals(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src, std::int64_t count,
                            SourceLine line) {
    AscendC::LoadData2DParams params;
    params.srcStride = 1;
    for (std::int64_t done = 0; done < count; done += max_repeats) {
      params.repeatTimes = std::min(max_repeats, count - done);
      AscendC::LoadData(dst[done * fractal_side * c0<T>], src[done * fractal_side * c0<T>], params, line);
    }
  }

  static void transpose_squares(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src,
                                std::int64_t count, std::int64_t src_pitch, std::int64_t dst_gap,
                                std::int64_t fractal_gap, SourceLine line) {
    AscendC::LoadData2dTransposeParams params;
    params.repeatTimes = count;
    params.srcStride = src_pitch;
    params.dstGap = dst_gap;
    params.dstFracGap = fractal_gap;
    AscendC::LoadDataWithTranspose(dst, src, params, line);
  }

  AscendC::LocalTensor<T> l0a_[2];
  AscendC::LocalTensor<T> l0b_[2];
  int half_ = 0;
  bool pads_k_to_16_ = false;
};

// Writes an m by n tile of L0C to a row-major matrix, rounding to its type.
template <class Out, class Sum>
void store_tile(const AscendC::GlobalTensor<Out>& dst, std::int64_t dst_pitch, const AscendC::LocalTensor<Sum>& src,
                std::int64_t m, std::int64_t n, std::uint8_t unit_flag, NPUSIM_CALLER) {
  AscendC::FixpipeParamsV220 params;
  params.nSize = n;
  params.mSize = m;
  params.srcStride = round_up(m, fractal_side);
  params.dstStride = dst_pitch;
  params.unitFlag = unit_flag;
  if constexpr (std::is_same_v<Out, half>) params.quantPre = QuantMode_t::F322F16;
  if constexpr (std::is_same_v<Out, bfloat16_t>) params.quantPre = QuantMode_t::F322BF16;
  AscendC::Fixpipe<Out, Sum, AscendC::CFG_ROW_MAJOR>(dst, src, params, line);
}

}  // namespace npusim::cube
