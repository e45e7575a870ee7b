#pragma once

// The device's qualifiers and the macros that name its kind of core. The marks that these leave are read, and then
// erased, between the preprocessor and the compiler.

#include "ascendc/api/language.h"

#undef __aicore__
#undef __host_aicore__
#define __aicore__ [aicore]
#define __host_aicore__ [aicore]
#define __global__ npusim_global
#define __host__
#define __forceinline__ inline
#define __inout_pipe__(...)
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __sync_alias__
#define __schedmode__(mode)
#define __kfc_workspace__

#define __vector__ npusim_cores(0, 1)
#define __cube__ npusim_cores(1, 0)
#define __mix__(cubes, vectors) npusim_cores(cubes, vectors)

#define NPUSIM_KERNEL_TYPE_AIV_ONLY 0, 1
#define NPUSIM_KERNEL_TYPE_MIX_AIV_1_0 0, 1
#define NPUSIM_KERNEL_TYPE_AIC_ONLY 1, 0
#define NPUSIM_KERNEL_TYPE_MIX_AIC_1_0 1, 0
#define NPUSIM_KERNEL_TYPE_MIX_AIC_1_1 1, 1
#define NPUSIM_KERNEL_TYPE_MIX_AIC_1_2 1, 2
#define NPUSIM_CORES_OF(type) NPUSIM_##type
#define KERNEL_TASK_TYPE_DEFAULT(type) npusim_cores(NPUSIM_CORES_OF(type)) static_assert(sizeof(::type) > 0);
#define KERNEL_TASK_TYPE(key, type) npusim_cores(NPUSIM_CORES_OF(type), key) static_assert(sizeof(::type) > 0);

enum KernelMetaType : uint8_t {
  KERNEL_TYPE_AIV_ONLY,
  KERNEL_TYPE_AIC_ONLY,
  KERNEL_TYPE_MIX_AIV_1_0,
  KERNEL_TYPE_MIX_AIC_1_0,
  KERNEL_TYPE_MIX_AIC_1_1,
  KERNEL_TYPE_MIX_AIC_1_2,
};

#define __CCE_AICORE__ 220
#define __NPU_ARCH__ 2201

#ifdef __DAV_C220_CUBE__
#define __DAV_CUBE__
inline constexpr int32_t g_coreType = AscendC::AIC;
#else
#define __DAV_VEC__
inline constexpr int32_t g_coreType = AscendC::AIV;
#endif
#define ASCEND_IS_AIC constexpr(g_coreType == AscendC::AIC)
#define ASCEND_IS_AIV constexpr(g_coreType == AscendC::AIV)
#define ASCEND_IS_NOT_AIC ASCEND_IS_AIV
#define ASCEND_IS_NOT_AIV ASCEND_IS_AIC
