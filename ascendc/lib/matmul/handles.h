#pragma once

// How the engine, which knows types only at run time, gets tensors and flags for the API's calls.

#include "ascendc/api/pipe.h"
#include "ascendc/lib/matmul/job.h"

namespace npusim::api::mm {

template <class T>
AscendC::GlobalTensor<T> global_at(const Place& place) {
  AscendC::GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<T*>(place.address));  // NOLINT(performance-no-int-to-ptr)
  if (place.home == Home::GmPastL2) tensor.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);
  return tensor;
}

template <class T>
AscendC::LocalTensor<T> local_at(AscendC::TPosition position, Bytes offset) {
  AscendC::TBuffAddr address;
  address.bufferAddr = offset;
  address.logicPos = static_cast<uint8_t>(position);
  AscendC::LocalTensor<T> tensor;
  tensor.SetAddr(address);
  return tensor;
}

template <class T>
Place place_of(const AscendC::GlobalTensor<T>& tensor) {
  return {reinterpret_cast<uint64_t>(tensor.GetPhyAddr()),
          tensor.operand().address.bypass_l2 ? Home::GmPastL2 : Home::Gm};
}

template <class T>
Place place_of(const AscendC::LocalTensor<T>& tensor) {
  const Space space = space_of(static_cast<AscendC::TPosition>(tensor.GetPosition()));
  return {static_cast<uint64_t>(tensor.address_.bufferAddr), space == Space::L1    ? Home::L1
                                                             : space == Space::L0c ? Home::L0c
                                                             : space == Space::Ub  ? Home::Ub
                                                                                   : Home::Nowhere};
}

// Calls `use.template operator()<T>()` with the one of `Types` that `type` stands for.
template <class... Types, class Use>
void with_type(DType type, Use use) {
  static_cast<void>(((type == dtype_of<Types>() && (use.template operator()<Types>(), true)) || ...));
}

template <class Use>
void with_input_type(DType type, Use use) {
  with_type<half, bfloat16_t, int8_t, float, AscendC::int4b_t>(type, use);
}

template <AscendC::HardEvent event>
void hand_over() {
  const AscendC::TEventID id = GetTPipePtr()->FetchEventID(event);
  AscendC::SetFlag<event>(id);
  AscendC::WaitFlag<event>(id);
}

// A flag that may have been set, and holds one of the TPipe's ids until it is awaited.
template <AscendC::HardEvent event>
class Signal {
 public:
  void raise() {
    await();
    id_ = GetTPipePtr()->AllocEventID<event>();
    AscendC::SetFlag<event>(id_);
  }
  bool is_raised() const { return id_ >= 0; }
  void await() {
    if (id_ < 0) return;
    AscendC::WaitFlag<event>(id_);
    GetTPipePtr()->ReleaseEventID<event>(id_);
    id_ = -1;
  }

 private:
  AscendC::TEventID id_ = -1;
};

}  // namespace npusim::api::mm
