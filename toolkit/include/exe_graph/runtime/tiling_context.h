#pragma once

// The contexts of an operator's tiling function, and of the function that prepares for it.

#include <exe_graph/runtime/extended_kernel_context.h>
#include <npusim/tiling_records.h>
#include <platform/platform_infos_def.h>

// The vendor's headers let these out, and operators rely on it.
using std::map, std::string, std::vector;

namespace gert {

class TilingData {
 public:
  explicit TilingData(std::size_t capacity) : words_(capacity / sizeof(std::uint64_t)) {}

  void* GetData() { return words_.data(); }
  const void* GetData() const { return words_.data(); }
  std::size_t GetCapacity() const { return words_.size() * sizeof(std::uint64_t); }
  std::size_t GetDataSize() const { return size_; }
  void SetDataSize(std::size_t size) { size_ = size; }

  template <class T>
  ge::graphStatus Append(const T* values, std::size_t count) {
    if (size_ > GetCapacity() || count > (GetCapacity() - size_) / sizeof(T)) return ge::GRAPH_FAILED;
    __builtin_memcpy(static_cast<char*>(GetData()) + size_, values, count * sizeof(T));
    size_ += count * sizeof(T);
    return ge::GRAPH_SUCCESS;
  }
  template <class T>
  ge::graphStatus Append(const T& value) {
    return Append(&value, 1);
  }

 private:
  std::vector<std::uint64_t> words_;
  std::size_t size_ = 0;
};

class TilingParseContext : public ExtendedKernelContext {
 public:
  TilingParseContext(const ComputeNodeInfo& node, void* compile_info)
      : ExtendedKernelContext(node), compile_info_(compile_info) {}

  fe::PlatFormInfos* GetPlatformInfo() const { return &fe::PlatFormInfos::only(); }
  // Only the compiler of the older TBE operators has something to say here.
  const char* GetCompiledJson() const { return "{}"; }
  template <class T>
  T* GetCompiledInfo() const {
    return static_cast<T*>(compile_info_);
  }

 private:
  void* compile_info_;
};

class TilingContext : public ExtendedKernelContext {
  static const StorageShape* shape_of(const Tensor* tensor) {
    return tensor != nullptr ? &tensor->GetShape() : nullptr;
  }

  template <class T, class Value>
  static ge::graphStatus set(T& setting, Value value) {
    setting = value;
    return ge::GRAPH_SUCCESS;
  }

 public:
  static constexpr std::size_t data_capacity = 256 << 10;
  static constexpr std::size_t most_workspaces = 16;

  TilingContext(const ComputeNodeInfo& node, const void* compile_info)
      : ExtendedKernelContext(node), compile_info_(compile_info) {}

  NPUSIM_INPUT_GETTERS(Shape, shape_of)
  const StorageShape* GetOutputShape(std::size_t index) const { return shape_of(node_->outputs.at(index)); }
  // Tensors are contiguous.
  bool InputIsView(std::size_t /*index*/) const { return false; }
  bool OptionalInputIsView(std::size_t /*ir_index*/) const { return false; }
  const Stride* GetInputStride(std::size_t /*index*/) const { return nullptr; }
  const Stride* GetOptionalInputStride(std::size_t /*ir_index*/) const { return nullptr; }

  fe::PlatFormInfos* GetPlatformInfo() const { return &fe::PlatFormInfos::only(); }
  const void* GetCompileInfo() const { return compile_info_; }
  template <class T>
  const T* GetCompileInfo() const {
    return static_cast<const T*>(compile_info_);
  }
  std::int32_t GetDeterministic() const { return is_deterministic ? 1 : 0; }
  std::int32_t GetDeterministicLevel() const { return GetDeterministic(); }

  ge::graphStatus SetBlockDim(std::uint32_t blocks) { return set(blocks_, blocks); }
  ge::graphStatus SetSimdNumBlocks(std::uint32_t blocks) { return set(blocks_, blocks); }
  ge::graphStatus SetTilingKey(std::uint64_t key) { return set(key_, key); }
  ge::graphStatus SetNeedAtomic(bool clears_outputs) { return set(clears_outputs_, clears_outputs); }
  ge::graphStatus SetTilingCond(std::int32_t condition) { return set(condition_, condition); }
  ge::graphStatus SetScheduleMode(std::uint32_t mode) { return set(schedule_mode_, mode); }
  ge::graphStatus SetLocalMemorySize(std::uint32_t bytes) { return set(local_memory_bytes_, bytes); }
  ge::graphStatus SetAicpuBlockDim(std::uint32_t /*blocks*/) { return ge::GRAPH_SUCCESS; }
  std::uint32_t GetBlockDim() const { return blocks_; }
  std::uint32_t GetSimdNumBlocks() const { return blocks_; }
  std::uint64_t GetTilingKey() const { return key_; }
  bool NeedAtomic() const { return clears_outputs_; }
  std::int32_t GetTilingCond() const { return condition_; }
  std::uint32_t GetScheduleMode() const { return schedule_mode_; }
  std::uint32_t GetLocalMemorySize() const { return local_memory_bytes_; }

  std::size_t GetWorkspaceNum() const { return workspaces_; }
  std::size_t* GetWorkspaceSizes(std::size_t count) {
    if (count > most_workspaces) return nullptr;
    workspaces_ = count;
    return workspace_bytes_;
  }

  TilingData* GetRawTilingData() { return &data_; }
  template <class T>
  T* GetTilingData() {
    if (sizeof(T) > data_.GetCapacity()) return nullptr;
    data_.SetDataSize(sizeof(T));
    npusim_operator::note_written(data_.GetData(), npusim_operator::name_of<T>());
    return static_cast<T*>(data_.GetData());
  }

  bool is_deterministic = false;

 private:
  const void* compile_info_;
  TilingData data_{data_capacity};
  std::uint64_t key_ = 0;
  std::uint32_t blocks_ = 0;
  bool clears_outputs_ = false;
  std::int32_t condition_ = 0;
  std::uint32_t schedule_mode_ = 0;
  std::uint32_t local_memory_bytes_ = 0;
  std::size_t workspaces_ = 0;
  std::size_t workspace_bytes_[most_workspaces] = {};
};

}  // namespace gert
