#pragma once

// The core's place in the launch, its mode registers and its scalar cache.

#include "ascendc/api/tensor.h"
#include "sim/isa/transfer_ops.h"

namespace npusim::api {

void set_atomic(isa::Atomic atomic, Line line);
void set_atomic_type(DType type, Line line);
void flush_cache(const Address& address, bool entire_cache, Line line);
uint64_t read_scalar_uncached(const void* pointer, uint32_t bytes, Line line);
NPUSIM_USES("effect") void write_scalar_uncached(void* pointer, uint32_t bytes, uint64_t bits, Line line);
void await_scalar_accesses(bool in_ub, Line line);

}  // namespace npusim::api

namespace AscendC {

[[gnu::const]] int64_t get_block_idx();  // of the group, in a mixed launch
[[gnu::const]] int64_t get_block_num();
[[gnu::const]] int64_t get_subblockid();
[[gnu::const]] int64_t get_subblockdim();

inline int64_t GetBlockIdx() { return get_block_idx() * get_subblockdim() + get_subblockid(); }
inline int64_t GetBlockNum() { return get_block_num(); }
inline int64_t GetSubBlockIdx() { return get_subblockid(); }
inline int64_t GetSubBlockNum() { return get_subblockdim(); }
inline int64_t GetTaskRatio() { return get_subblockdim(); }
inline int64_t GetTaskRation() { return get_subblockdim(); }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
int64_t GetSystemCycle();

inline constexpr uint64_t RESERVED_WORKSPACE = 16 * 1024 * 1024;  // the system's part, which comes first
GM_ADDR GetSysWorkSpacePtr();
NPUSIM_USES("workspace") void SetSysWorkspace(GM_ADDR workspace);
NPUSIM_USES("workspace") void SetSysWorkspaceForce(GM_ADDR workspace);
inline void SetSysWorkSpace(GM_ADDR workspace) { SetSysWorkspace(workspace); }
inline void SetSysWorkSpacePtr(GM_ADDR workspace) { SetSysWorkspaceForce(workspace); }
NPUSIM_USES("workspace") GM_ADDR GetUserWorkspace(GM_ADDR workspace);

void InitSocState(NPUSIM_CALLER);

template <class T>
void SetAtomicAdd(NPUSIM_CALLER) {
  npusim::api::set_atomic({npusim::isa::AtomicOp::Add, npusim::api::dtype_of<T>()}, line);
}
template <class T>
void SetAtomicMax(NPUSIM_CALLER) {
  npusim::api::set_atomic({npusim::isa::AtomicOp::Max, npusim::api::dtype_of<T>()}, line);
}
template <class T>
void SetAtomicMin(NPUSIM_CALLER) {
  npusim::api::set_atomic({npusim::isa::AtomicOp::Min, npusim::api::dtype_of<T>()}, line);
}
template <class T>
void SetAtomicType(NPUSIM_CALLER) {
  npusim::api::set_atomic_type(npusim::api::dtype_of<T>(), line);
}
inline void SetAtomicNone(NPUSIM_CALLER) { npusim::api::set_atomic({}, line); }
inline void DisableDmaAtomic(NPUSIM_CALLER) { SetAtomicNone(line); }

enum class CacheLine : uint8_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint8_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

template <class T, CacheLine extent, DcciDst = DcciDst::CACHELINE_ALL>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& tensor, NPUSIM_CALLER) {
  npusim::api::flush_cache(tensor.operand().address, extent == CacheLine::ENTIRE_DATA_CACHE, line);
}

template <class T>
  requires std::is_integral_v<T>
T ReadGmByPassDCache(T* address, NPUSIM_CALLER) {
  return static_cast<T>(npusim::api::read_scalar_uncached(const_cast<std::remove_cv_t<T>*>(address), sizeof(T), line));
}
template <class T>
  requires std::is_integral_v<T>
void WriteGmByPassDCache(T* address, std::type_identity_t<T> value, NPUSIM_CALLER) {
  npusim::api::write_scalar_uncached(const_cast<std::remove_cv_t<T>*>(address), sizeof(T), value, line);
}

enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };

template <MemDsbT memory>
void DataSyncBarrier(NPUSIM_CALLER) {
  npusim::api::await_scalar_accesses(memory == MemDsbT::ALL || memory == MemDsbT::UB, line);
}

inline void ICachePreLoad(int64_t /*length*/, NPUSIM_CALLER) {
  npusim::api::state_limit("the instruction cache is not modelled, so preloading it changes no time here", line);
}
inline int64_t GetICachePreloadStatus() { return 0; }
template <class T>
void DataCachePreload(const GlobalTensor<uint64_t>& /*tensor*/, T /*offset*/, NPUSIM_CALLER) {
  npusim::api::state_limit("prefetching is not modelled, so the scalar load that follows is timed as a miss", line);
}

// These act only where kernels are fused into a SuperKernel.
template <bool FORCE = false>
void WaitPreTaskEnd() {}
template <pipe_t AIV_PIPE = PIPE_MTE3, pipe_t AIC_PIPE = PIPE_FIX, bool FORCE = false>
void SetNextTaskStart() {}

}  // namespace AscendC

enum cache_line_t : uint8_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum dcci_dst_t : uint8_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum mem_dsb_t : uint8_t { DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ };

inline void dcci(const volatile void* address, uint64_t extent, uint64_t = CACHELINE_ALL, NPUSIM_CALLER) {
  npusim::api::flush_cache(npusim::api::locate(const_cast<const void*>(address)), extent == ENTIRE_DATA_CACHE, line);
}
inline void dsb(mem_dsb_t memory, NPUSIM_CALLER) {
  npusim::api::await_scalar_accesses(memory == DSB_ALL || memory == DSB_UB, line);
}

using AscendC::get_block_idx;
using AscendC::get_block_num;
using AscendC::get_subblockdim;
using AscendC::get_subblockid;
using AscendC::GetSysWorkSpacePtr;
