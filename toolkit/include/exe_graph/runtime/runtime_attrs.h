#pragma once

// An operator's attributes, by their position in its definition.

#include <cstddef>
#include <cstdint>
#include <vector>

namespace gert {

class ContinuousVector {
 public:
  ContinuousVector(void* data, std::size_t size) : data_(data), size_(size) {}

  std::size_t GetSize() const { return size_; }
  std::size_t GetCapacity() const { return size_; }
  const void* GetData() const { return data_; }
  void* MutableData() { return data_; }

 private:
  void* data_;
  std::size_t size_;
};

template <class T>
class TypedContinuousVector : public ContinuousVector {
 public:
  using ContinuousVector::ContinuousVector;

  const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
  T* MutableData() { return static_cast<T*>(ContinuousVector::MutableData()); }
};

class ContinuousVectorVector {
 public:
  std::size_t GetSize() const { return lists.size(); }
  const ContinuousVector* Get(std::size_t index) const { return index < lists.size() ? &lists[index] : nullptr; }

  std::vector<ContinuousVector> lists;
};

class RuntimeAttrs {
 public:
  std::size_t GetAttrNum() const { return values.size(); }

  // Nothing checks T, as on the real host: an integer is often read as an int.
  template <class T>
  const T* GetAttrPointer(std::size_t index) const {
    return index < values.size() ? static_cast<const T*>(values[index]) : nullptr;
  }
  const std::int64_t* GetInt(std::size_t index) const { return GetAttrPointer<std::int64_t>(index); }
  const float* GetFloat(std::size_t index) const { return GetAttrPointer<float>(index); }
  const bool* GetBool(std::size_t index) const { return GetAttrPointer<bool>(index); }
  const char* GetStr(std::size_t index) const { return GetAttrPointer<char>(index); }
  const TypedContinuousVector<std::int64_t>* GetListInt(std::size_t index) const {
    return GetAttrPointer<TypedContinuousVector<std::int64_t>>(index);
  }
  const TypedContinuousVector<float>* GetListFloat(std::size_t index) const {
    return GetAttrPointer<TypedContinuousVector<float>>(index);
  }
  const ContinuousVectorVector* GetListListInt(std::size_t index) const {
    return GetAttrPointer<ContinuousVectorVector>(index);
  }

  std::vector<const void*> values;
};

}  // namespace gert
