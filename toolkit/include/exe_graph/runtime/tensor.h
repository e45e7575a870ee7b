#pragma once

#include <exe_graph/runtime/shape.h>
#include <graph/ge_error_codes.h>
#include <graph/types.h>

namespace gert {

enum TensorPlacement { kOnDeviceHbm, kOnHost, kFollowing, kOnDeviceP2p, kTensorPlacementEnd };

struct ExpandDimsType {};

struct StorageFormat {
 public:
  StorageFormat() = default;
  StorageFormat(ge::Format origin, ge::Format storage, const ExpandDimsType& /*expansion*/)
      : origin_(origin), storage_(storage) {}

  ge::Format GetOriginFormat() const { return origin_; }
  ge::Format GetStorageFormat() const { return storage_; }

 private:
  ge::Format origin_ = ge::FORMAT_ND;
  ge::Format storage_ = ge::FORMAT_ND;
};

class CompileTimeTensorDesc {
 public:
  CompileTimeTensorDesc() = default;
  CompileTimeTensorDesc(const StorageFormat& format, ge::DataType type) : format_(format), type_(type) {}

  ge::DataType GetDataType() const { return type_; }
  const StorageFormat& GetFormat() const { return format_; }
  ge::Format GetOriginFormat() const { return format_.GetOriginFormat(); }
  ge::Format GetStorageFormat() const { return format_.GetStorageFormat(); }
  void SetDataType(ge::DataType type) { type_ = type; }

 private:
  StorageFormat format_;
  ge::DataType type_ = ge::DT_UNDEFINED;
};

// It has data only if the operator declares that it depends on this input's values.
class Tensor : public CompileTimeTensorDesc {
 public:
  Tensor() = default;
  Tensor(const StorageShape& shape, const StorageFormat& format, TensorPlacement placement, ge::DataType type,
         void* data)
      : CompileTimeTensorDesc(format, type), shape_(shape), placement_(placement), data_(data) {}

  const StorageShape& GetShape() const { return shape_; }
  StorageShape& GetShape() { return shape_; }
  const Shape& GetOriginShape() const { return shape_.GetOriginShape(); }
  const Shape& GetStorageShape() const { return shape_.GetStorageShape(); }
  Shape& MutableOriginShape() { return shape_.MutableOriginShape(); }
  Shape& MutableStorageShape() { return shape_.MutableStorageShape(); }
  std::int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
  std::size_t GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), GetDataType()); }
  TensorPlacement GetPlacement() const { return placement_; }

  const void* GetAddr() const { return data_; }
  template <class T>
  const T* GetData() const {
    return static_cast<const T*>(data_);
  }

 private:
  StorageShape shape_;
  TensorPlacement placement_ = kOnDeviceHbm;
  void* data_ = nullptr;
};

}  // namespace gert
