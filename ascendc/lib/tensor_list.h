#pragma once

// A dynamic input or output: in GM, the offset of the pointers, then each tensor's rank, index and shape, then the
// pointers. All are words of 64 bits, and a tensor of rank 0 still has one word of shape.

#include "ascendc/api/tensor.h"

namespace AscendC {

template <class T>
class TensorDesc {
 public:
  void SetShapeAddr(uint64_t* shape) { shape_ = shape; }
  uint64_t GetDim() const { return dims_; }
  uint64_t GetIndex() const { return index_; }
  uint64_t GetShape(uint32_t axis) const { return shape_[axis]; }
  T* GetDataPtr() const { return data_; }
  GlobalTensor<T> GetDataObj() const {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(data_);
    return tensor;
  }

 private:
  friend class ListTensorDesc;

  uint64_t dims_ = 0;
  uint64_t index_ = 0;
  uint64_t* shape_ = nullptr;
  T* data_ = nullptr;
};

class ListTensorDesc {
 public:
  ListTensorDesc() = default;
  ListTensorDesc(void* data, uint32_t = UINT32_MAX, uint32_t = UINT32_MAX) { Init(data); }

  void Init(void* data, uint32_t = UINT32_MAX, uint32_t = UINT32_MAX) {
    words_.SetGlobalBuffer(static_cast<uint64_t*>(data));
    pointers_ = words_.GetValue(0) / sizeof(uint64_t);
  }

  uint32_t GetSize() const {
    uint32_t tensors = 0;
    for (uint64_t at = 1; at < pointers_; at = after(at)) ++tensors;
    return tensors;
  }

  template <class T>
  T* GetDataPtr(uint32_t index) const {
    return reinterpret_cast<T*>(words_.GetValue(pointers_ + index));  // NOLINT(performance-no-int-to-ptr)
  }

  template <class T>
  void GetDesc(TensorDesc<T>& desc, uint32_t index) const {
    uint64_t at = 1;
    for (uint32_t i = 0; i < index; ++i) at = after(at);
    const uint64_t head = words_.GetValue(at);
    desc.dims_ = static_cast<uint32_t>(head);
    desc.index_ = head >> 32;
    for (uint64_t i = 0; i < desc.dims_; ++i) desc.shape_[i] = words_.GetValue(at + 1 + i);
    desc.data_ = GetDataPtr<T>(index);
  }

 private:
  uint64_t after(uint64_t at) const {
    const auto dims = static_cast<uint32_t>(words_.GetValue(at));
    return at + 1 + (dims == 0 ? 1 : dims);
  }

  GlobalTensor<uint64_t> words_;
  uint64_t pointers_ = 0;  // the word that they start at
};

}  // namespace AscendC
