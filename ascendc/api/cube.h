#pragma once

// The cube core: loads into L0A and L0B, the matrix product, and the fixpipe out of L0C.

#include "ascendc/api/cube_params.h"
#include "ascendc/api/tensor.h"

namespace npusim::api {

// The instructions imply L0C, so on the chip a tensor that was never placed is its start. Public kernels rely on it.
inline Operand in_l0c(Operand operand) {
  if (operand.address.tensor == unbound) operand.address = {.offset = operand.address.offset, .space = Space::L0c};
  return operand;
}

enum class Product : uint8_t { Dense, Sparse, Mx };

// Mmad itself takes operands as MX if they are fp4, or of a type that says so.
template <class T>
inline constexpr Product product_of = dtype_of<T>() == DType::Fp4E2m1 || dtype_of<T>() == DType::Fp4E1m2 || requires {
  typename T::IsMx;
} ? Product::Mx : Product::Dense;

// What Ascend 950's parameters of Fixpipe add to those of Atlas A2.
struct FixpipeExtras {
  uint32_t split = 0;
  bool is_for_second_ub = false;
  uint32_t src_row_pitch = 1;
};

NPUSIM_USES("cube")
void load_matrix(const Operand& dst, const Operand& src, const AscendC::LoadData2DParamsV2& params, Line line);
NPUSIM_USES("cube")
void load_transposed(const Operand& dst, const Operand& src, const AscendC::LoadData2dTransposeParamsV2& params,
                     Line line);
NPUSIM_USES("cube")
void load_2d(const Operand& dst, const Operand& src, const AscendC::LoadData2DParams& params, Line line);
NPUSIM_USES("cube")
void load_sparse(const Operand& dst, const Operand& src, const Operand& indices,
                 const AscendC::LoadData2DParams& params, Line line);
NPUSIM_USES("cube")
void load_transposed(const Operand& dst, const Operand& src, const AscendC::LoadData2dTransposeParams& params,
                     Line line);
NPUSIM_USES("cube")
void load_3d(const Operand& dst, const Operand& src, const ImageWindow& window, uint32_t padding_bits,
             AscendC::IsResetLoad3dConfig config, Line line, bool is_strided = false);
NPUSIM_USES("cube")
void load_3d(const Operand& dst, const Operand& src, const AscendC::LoadData3DParamsV2Pro& params, Line line);
void set_load_padding(uint32_t bits, Line line);
NPUSIM_USES("cube")
void fill_local(const Operand& dst, uint32_t repeats, uint32_t units, uint32_t gap, uint64_t bits, Line line);
// `bias` and `scales` may be null.
NPUSIM_USES("cube")
void mmad(const Operand& sums, const Operand& a, const Operand& b, const Operand* bias,
          const AscendC::MmadParams& params, Product product, Line line);
NPUSIM_USES("cube")
void fixpipe(const Operand& dst, const Operand& sums, const Operand* scales, const AscendC::FixpipeParamsV220& params,
             AscendC::FixpipeConfig config, Line line, const FixpipeExtras& extras = {});
NPUSIM_USES("cube")
void copy_from_l0c(const Operand& dst, const Operand& src, const AscendC::DataCopyCO12DstParams& params, Line line);
NPUSIM_USES("cube") void refuse_on_cube(const char* message, Line line);
void configure_fixpipe(const Operand& scales, bool clears_unit_flags, Line line);

}  // namespace npusim::api

namespace AscendC {

template <class T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData2DParams& params, NPUSIM_CALLER) {
  npusim::api::load_2d(dst.operand(), src.operand(), params, line);
}
template <class T>
void LoadData(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const LoadData2DParams& params, NPUSIM_CALLER) {
  npusim::api::load_2d(dst.operand(), src.operand(), params, line);
}
template <class T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData2DParamsV2& params, NPUSIM_CALLER) {
  npusim::api::load_matrix(dst.operand(), src.operand(), params, line);
}
template <class T>
void LoadData(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const LoadData2DParamsV2& params, NPUSIM_CALLER) {
  npusim::api::load_matrix(dst.operand(), src.operand(), params, line);
}
template <class T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG, class U = T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<U>& params,
              NPUSIM_CALLER) {
  npusim::api::load_3d(dst.operand(), src.operand(), params, npusim::api::to_bits(params.padValue), config, line);
}

template <class T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2Pro& params,
              NPUSIM_CALLER) {
  npusim::api::load_3d(dst.operand(), src.operand(), params, line);
}

template <class T = int8_t, class U = uint8_t>
void LoadDataWithSparse(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& indices,
                        const LoadData2DParams& params, NPUSIM_CALLER) {
  static_assert(std::is_same_v<T, int8_t> && std::is_same_v<U, uint8_t>,
                "LoadDataWithSparse takes int8_t, and indices of uint8_t");
  npusim::api::load_sparse(dst.operand(), src.operand(), indices.operand(), params, line);
}

template <class T>
void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                           const LoadData2dTransposeParams& params, NPUSIM_CALLER) {
  npusim::api::load_transposed(dst.operand(), src.operand(), params, line);
}
// The parameters' type is deduced, so that a brace list always means the form above.
template <class T, std::same_as<LoadData2dTransposeParamsV2> Params>
void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Params& params, NPUSIM_CALLER) {
  npusim::api::load_transposed(dst.operand(), src.operand(), params, line);
}

void SetFmatrix(uint16_t height, uint16_t width, npusim::api::PadList padding, FmatrixMode mode, NPUSIM_CALLER);
void SetLoadDataRepeat(const LoadDataRepeatParam& params, NPUSIM_CALLER);
void SetLoadDataBoundary(uint32_t bytes, NPUSIM_CALLER);

template <class T>
void SetLoadDataPaddingValue(T value, NPUSIM_CALLER) {
  npusim::api::set_load_padding(npusim::api::to_bits(value), line);
}

template <class T, class U = T>
void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<U>& params, NPUSIM_CALLER) {
  npusim::api::fill_local(dst.template ReinterpretCast<U>().operand(), params.repeatTimes, params.blockNum,
                          params.dstGap, npusim::api::to_bits(params.initValue), line);
}
template <class T, class U = T>
void Fill(const LocalTensor<T>& dst, const InitConstValueParams<U>& params, NPUSIM_CALLER) {
  InitConstValue(dst, params, line);
}

template <class C, class A, class B>
void Mmad(const LocalTensor<C>& c, const LocalTensor<A>& a, const LocalTensor<B>& b, const MmadParams& params,
          NPUSIM_CALLER) {
  npusim::api::mmad(c.operand(), a.operand(), b.operand(), nullptr, params, npusim::api::product_of<A>, line);
}
template <class C, class A, class B, class Bias>
void Mmad(const LocalTensor<C>& c, const LocalTensor<A>& a, const LocalTensor<B>& b, const LocalTensor<Bias>& bias,
          const MmadParams& params, NPUSIM_CALLER) {
  const npusim::api::Operand start = bias.operand();
  npusim::api::mmad(c.operand(), a.operand(), b.operand(), &start, params, npusim::api::product_of<A>, line);
}
template <class C = int32_t, class A = int8_t>
void MmadWithSparse(const LocalTensor<C>& c, const LocalTensor<A>& a, const LocalTensor<A>& b, const MmadParams& params,
                    NPUSIM_CALLER) {
  npusim::api::mmad(c.operand(), a.operand(), b.operand(), nullptr, params, npusim::api::Product::Sparse, line);
}

// The order in which Mmad fills L0C. It changes no result, and the model hands L0C over at one rate in either order.
void SetMMLayoutTransform(bool row_major, NPUSIM_CALLER);
inline void SetMMRowMajor(NPUSIM_CALLER) { SetMMLayoutTransform(true, line); }
inline void SetMMColumnMajor(NPUSIM_CALLER) { SetMMLayoutTransform(false, line); }

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NPUSIM_FIXPIPE(Dst)                                                                                         \
  template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR>                                          \
  void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src, const FixpipeParamsV220& params, NPUSIM_CALLER) {      \
    npusim::api::fixpipe(dst.operand(), src.operand(), nullptr, params, config, line);                              \
  }                                                                                                                 \
  template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR>                                          \
  void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src, const LocalTensor<uint64_t>& scales,                   \
               const FixpipeParamsV220& params, NPUSIM_CALLER) {                                                    \
    const npusim::api::Operand table = scales.operand();                                                            \
    npusim::api::fixpipe(dst.operand(), src.operand(), &table, params, config, line);                               \
  }                                                                                                                 \
  template <class T, class U>                                                                                       \
  void DataCopy(const Dst<T>& dst, const LocalTensor<U>& src, const DataCopyCO12DstParams& params, NPUSIM_CALLER) { \
    npusim::api::copy_from_l0c(dst.operand(), src.operand(), params, line);                                         \
  }
// NOLINTEND(bugprone-macro-parentheses)
NPUSIM_FIXPIPE(GlobalTensor)
NPUSIM_FIXPIPE(LocalTensor)
#undef NPUSIM_FIXPIPE

enum class HF32Mode : uint8_t { DISABLE, ENABLE };
void SetHF32Mode(bool enabled, NPUSIM_CALLER);
inline void SetHF32Mode(HF32Mode mode, NPUSIM_CALLER) { SetHF32Mode(mode == HF32Mode::ENABLE, line); }

enum class HF32TransMode : uint8_t { NEAREST_ZERO, NEAREST_EVEN };
void SetHF32TransMode(bool ties_to_zero, NPUSIM_CALLER);
inline void SetHF32TransMode(HF32TransMode mode, NPUSIM_CALLER) {
  SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO, line);
}

void SetFixpipeNz2ndFlag(uint16_t ndNum, uint16_t srcNdStride, uint32_t dstNdStride, NPUSIM_CALLER);
void SetFixpipePreQuantFlag(uint64_t scale, NPUSIM_CALLER);

// To clear the unit flags alone, `scales` may be a tensor in L0C.
template <class T, bool setRelu = false>
void SetFixPipeConfig(const LocalTensor<T>& scales, bool isUnitFlag = false, NPUSIM_CALLER) {
  static_assert(!setRelu, "Atlas A2 takes no ReLU table");
  npusim::api::configure_fixpipe(scales.operand(), isUnitFlag, line);
}
template <class T>
void SetFixPipeConfig(const LocalTensor<T>& /*reserved*/, const LocalTensor<T>& scales, bool isUnitFlag = false,
                      NPUSIM_CALLER) {
  SetFixPipeConfig(scales, isUnitFlag, line);
}

}  // namespace AscendC
