#pragma once

// The compiler's own names for the registers, and the few of its intrinsics that kernels mix with the register API.

#include "ascendc/reg/across_lanes.h"
#include "ascendc/reg/aligned.h"
#include "ascendc/reg/masks.h"

using vector_bool = AscendC::Reg::MaskReg;
using vector_align = AscendC::Reg::UnalignReg;
using vector_address = AscendC::Reg::AddrReg;
using vector_s8 = AscendC::Reg::RawRegister<int8_t>;
using vector_u8 = AscendC::Reg::RawRegister<uint8_t>;
using vector_s16 = AscendC::Reg::RawRegister<int16_t>;
using vector_u16 = AscendC::Reg::RawRegister<uint16_t>;
using vector_s32 = AscendC::Reg::RawRegister<int32_t>;
using vector_u32 = AscendC::Reg::RawRegister<uint32_t>;
using vector_s64 = AscendC::Reg::RawRegister<int64_t>;
using vector_u64 = AscendC::Reg::RawRegister<uint64_t>;
using vector_f16 = AscendC::Reg::RawRegister<half>;
using vector_bf16 = AscendC::Reg::RawRegister<bfloat16_t>;
using vector_f32 = AscendC::Reg::RawRegister<float>;
using vector_hif8 = AscendC::Reg::RawRegister<hifloat8_t>;
using vector_f8e4m3 = AscendC::Reg::RawRegister<fp8_e4m3fn_t>;
using vector_f8e5m2 = AscendC::Reg::RawRegister<fp8_e5m2_t>;
using vector_f8e8m0 = AscendC::Reg::RawRegister<fp8_e8m0_t>;
using vector_f4e2m1x2 = AscendC::Reg::RawRegister<fp4x2_e2m1_t>;
using vector_f4e1m2x2 = AscendC::Reg::RawRegister<fp4x2_e1m2_t>;
using vector_s4x2 = AscendC::Reg::RawRegister<int4x2_t>;

template <auto... values>
struct NpusimChoice {};

inline constexpr NpusimChoice<AscendC::Reg::MemType::VEC_ALL, AscendC::Reg::MemType::VEC_ALL> VV_ALL;
inline constexpr NpusimChoice<AscendC::Reg::MemType::VEC_STORE, AscendC::Reg::MemType::VEC_LOAD> VST_VLD;
inline constexpr NpusimChoice<AscendC::Reg::MemType::VEC_LOAD, AscendC::Reg::MemType::VEC_STORE> VLD_VST;
inline constexpr NpusimChoice<AscendC::Reg::MemType::VEC_STORE, AscendC::Reg::MemType::VEC_STORE> VST_VST;

template <AscendC::Reg::MemType earlier, AscendC::Reg::MemType later>
void mem_bar(NpusimChoice<earlier, later> /*kinds*/, NPUSIM_CALLER) {
  AscendC::Reg::LocalMemBar<earlier, later>(line);
}

inline constexpr NpusimChoice<AscendC::Reg::MaskMergeMode::MERGING> MODE_MERGING;
inline constexpr NpusimChoice<AscendC::Reg::MaskMergeMode::ZEROING> MODE_ZEROING;

template <class T, class U, AscendC::Reg::MaskMergeMode mode>
void vdup(AscendC::Reg::RegTensor<T>& dst, U scalar, vector_bool mask, NpusimChoice<mode> /*mode*/, NPUSIM_CALLER) {
  AscendC::Reg::Duplicate<T, mode>(dst, scalar, mask, line);
}

inline constexpr NpusimChoice<AscendC::Reg::MaskPattern::ALL> PAT_ALL;
inline constexpr NpusimChoice<AscendC::Reg::MaskPattern::VL1> PAT_VL1;
inline constexpr NpusimChoice<AscendC::Reg::MaskPattern::VL2> PAT_VL2;
inline constexpr NpusimChoice<AscendC::Reg::MaskPattern::VL3> PAT_VL3;
inline constexpr NpusimChoice<AscendC::Reg::MaskPattern::VL4> PAT_VL4;
inline constexpr NpusimChoice<AscendC::Reg::MaskPattern::VL8> PAT_VL8;
inline constexpr NpusimChoice<AscendC::Reg::MaskPattern::VL16> PAT_VL16;
inline constexpr NpusimChoice<AscendC::Reg::MaskPattern::VL32> PAT_VL32;
inline constexpr NpusimChoice<AscendC::Reg::MaskPattern::VL64> PAT_VL64;
inline constexpr NpusimChoice<AscendC::Reg::MaskPattern::VL128> PAT_VL128;
inline constexpr NpusimChoice<AscendC::Reg::MaskPattern::M3> PAT_M3;
inline constexpr NpusimChoice<AscendC::Reg::MaskPattern::M4> PAT_M4;
inline constexpr NpusimChoice<AscendC::Reg::MaskPattern::H> PAT_H;
inline constexpr NpusimChoice<AscendC::Reg::MaskPattern::Q> PAT_Q;
inline constexpr NpusimChoice<AscendC::Reg::MaskPattern::ALLF> PAT_ALLF;
inline constexpr NpusimChoice<> POST_UPDATE;

#define NPUSIM_MASKS(bits)                                                                   \
  template <AscendC::Reg::MaskPattern pattern>                                               \
  vector_bool pset_b##bits(NpusimChoice<pattern> /*pattern*/, NPUSIM_CALLER) {               \
    return AscendC::Reg::CreateMask<uint##bits##_t, pattern>(line);                          \
  }                                                                                          \
  template <AscendC::Reg::MaskPattern pattern>                                               \
  vector_bool pge_b##bits(NpusimChoice<pattern> choice, NPUSIM_CALLER) {                     \
    return pset_b##bits(choice, line);                                                       \
  }                                                                                          \
  inline vector_bool plt_b##bits(uint32_t& left, NpusimChoice<> /*update*/, NPUSIM_CALLER) { \
    return AscendC::Reg::UpdateMask<uint##bits##_t>(left, line);                             \
  }
NPUSIM_MASKS(8)
NPUSIM_MASKS(16)
NPUSIM_MASKS(32)
#undef NPUSIM_MASKS
