#pragma once

// The device's qualifiers and the macros that name its kind of core. They leave the marks of compiler/pass/marks.h.

#include "ascendc/api/language.h"

#define NPUSIM_MARK(...) __attribute__((annotate(__VA_ARGS__)))

#undef __aicore__
#define __aicore__ NPUSIM_MARK("npusim.device")
#define __global__ NPUSIM_MARK("npusim.kernel")
#define __host__ NPUSIM_MARK("npusim.host")
// compiler/rewrite.h drops this word, and marks the arrays that it declares.
#undef __ubuf__
#define __ubuf__ npusim_in_ub
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __forceinline__ inline
#define __inout_pipe__(...)
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __sync_alias__
#define __BLOCK_LOCAL__  // every global is
#define ENABLE_FEATURE_FOR_COMPILE(feature, value)
#define ENABLE_DETERMINISTIC()
#define __schedmode__(mode)
#define __kfc_workspace__ NPUSIM_MARK("npusim.workspace")

#define __mix__(cubes, vectors) NPUSIM_MARK("npusim.cores", cubes, vectors)
#define __vector__ __mix__(0, 1)
#define __cube__ __mix__(1, 0)

// The pass removes its calls. Of those that a kernel reaches, the highest priority above 0 counts.
extern "C" int npusim_declare_cores(int cubes, int vectors, int priority) noexcept;

#define NPUSIM_KERNEL_TYPE_AIV_ONLY 0, 1
#define NPUSIM_KERNEL_TYPE_MIX_AIV_1_0 0, 1
#define NPUSIM_KERNEL_TYPE_AIC_ONLY 1, 0
#define NPUSIM_KERNEL_TYPE_MIX_AIC_1_0 1, 0
#define NPUSIM_KERNEL_TYPE_MIX_AIC_1_1 1, 1
#define NPUSIM_KERNEL_TYPE_MIX_AIC_1_2 1, 2
// For vector kernels that also use the separate vector cores of some inference chips.
#define NPUSIM_KERNEL_TYPE_MIX_VECTOR_CORE 0, 1
#define NPUSIM_JOIN(a, b) a##b
#define NPUSIM_DECLARE_CORES(number, type, priority) \
  [[maybe_unused]] const int NPUSIM_JOIN(npusim_cores_, number) = ::npusim_declare_cores(NPUSIM_##type, priority);
#define KERNEL_TASK_TYPE_DEFAULT(type) NPUSIM_DECLARE_CORES(__COUNTER__, type, 1)
#define KERNEL_TASK_TYPE(key, type) NPUSIM_DECLARE_CORES(__COUNTER__, type, TILING_KEY_VAR == (key) ? 2 : 0)

enum KernelMetaType : uint8_t {
  KERNEL_TYPE_AIV_ONLY,
  KERNEL_TYPE_AIC_ONLY,
  KERNEL_TYPE_MIX_AIV_1_0,
  KERNEL_TYPE_MIX_AIC_1_0,
  KERNEL_TYPE_MIX_AIC_1_1,
  KERNEL_TYPE_MIX_AIC_1_2,
};

#define __CCE__ 1

#ifdef __NPU_HOST__
inline constexpr int32_t g_coreType = AscendC::MIX;
#elif defined(__DAV_CUBE__)
#define __NPU_DEVICE__
inline constexpr int32_t g_coreType = AscendC::AIC;
#else
#define __NPU_DEVICE__
inline constexpr int32_t g_coreType = AscendC::AIV;
#endif
#define ASCEND_IS_AIC constexpr(g_coreType == AscendC::AIC)
#define ASCEND_IS_AIV constexpr(g_coreType == AscendC::AIV)
#define ASCEND_IS_NOT_AIC ASCEND_IS_AIV
#define ASCEND_IS_NOT_AIV ASCEND_IS_AIC
