#pragma once

// The core's place in the launch, its mode registers and its scalar cache.

#include "ascendc/api/tensor.h"
#include "sim/isa/transfer_ops.h"

namespace npusim::api {

void set_atomic(isa::Atomic atomic, Line line);
void set_atomic_type(DType type, Line line);
void flush_cache(const Address& address, bool entire_cache, Line line);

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

// The instruction cache is not modelled.
inline void ICachePreLoad(int64_t) {}

}  // namespace AscendC

using AscendC::get_block_idx;
using AscendC::get_block_num;
using AscendC::get_subblockdim;
using AscendC::get_subblockid;
using AscendC::GetSysWorkSpacePtr;
