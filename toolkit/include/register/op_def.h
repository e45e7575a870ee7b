#pragma once

// An operator's definition: its inputs, outputs and attributes, and the chips that it runs on.

#include <register/op_impl_registry.h>

#include <list>

// For the calls that matter only to the graph engine, or to the wrappers that the vendor's build generates.
#define NPUSIM_IGNORED(Class, call) \
  Class& call { return *this; }

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class FollowType : std::uint32_t { ALL, DTYPE, FORMAT, SHAPE };
enum class DependScope : std::uint32_t { ALL, TILING };
enum class FormatCheckOption : std::uint32_t { DEFAULT, STRICT };
enum class HcclServerType : std::uint32_t { AICPU, AICORE, CCU };
enum class ScalarType : std::uint32_t { UINT64, INT64, UINT32, INT32, UINT16, INT16, UINT8, INT8, FLOAT32, FLOAT16 };

struct ScalarVar {
  ScalarVar() = default;
  template <class Number>
  ScalarVar(ScalarType /*type*/, Number number) : value(static_cast<double>(number)) {}

  double value = 0;
};

// DataType and Format give one column for each combination that the operator takes. What the List forms give goes with
// any column.
class OpParamDef {
 public:
  explicit OpParamDef(const char* its_name) : name(its_name) {}

  OpParamDef& ParamType(Option option) { return set(kind, option); }
  OpParamDef& DataType(std::vector<ge::DataType> column) { return set(types, column).set(lists_types, false); }
  OpParamDef& DataTypeList(std::vector<ge::DataType> list) { return set(types, list).set(lists_types, true); }
  OpParamDef& Format(std::vector<ge::Format> column) { return set(formats, column).set(lists_formats, false); }
  OpParamDef& FormatList(std::vector<ge::Format> list) { return set(formats, list).set(lists_formats, true); }
  OpParamDef& Follow(const char* input, FollowType what = FollowType::ALL) {
    if (what == FollowType::ALL || what == FollowType::DTYPE) type_from = input;
    if (what == FollowType::ALL || what == FollowType::FORMAT) format_from = input;
    if (what == FollowType::ALL || what == FollowType::SHAPE) shape_from = input;
    return *this;
  }
  OpParamDef& ValueDepend(Option option, DependScope /*scope*/ = DependScope::ALL) { return set(value_use, option); }
  OpParamDef& InitValue(std::uint64_t value) { return InitValue(ScalarVar(ScalarType::UINT64, value)); }
  OpParamDef& InitValue(const ScalarVar& value) { return InitValue(std::vector<ScalarVar>(1, value)); }
  OpParamDef& InitValue(const std::vector<ScalarVar>& by_column) { return set(initial_values, by_column); }
  OpParamDef& OutputShapeDependOnCompute() { return set(is_shaped_by_kernel, true); }

  NPUSIM_IGNORED(OpParamDef, UnknownShapeFormat(std::vector<ge::Format>))
  NPUSIM_IGNORED(OpParamDef, DataTypeForBinQuery(std::vector<ge::DataType>))
  NPUSIM_IGNORED(OpParamDef, FormatForBinQuery(std::vector<ge::Format>))
  NPUSIM_IGNORED(OpParamDef, AutoContiguous())
  NPUSIM_IGNORED(OpParamDef, IgnoreContiguous())
  NPUSIM_IGNORED(OpParamDef, Scalar())
  NPUSIM_IGNORED(OpParamDef, ScalarList())
  NPUSIM_IGNORED(OpParamDef, To(ge::DataType))
  NPUSIM_IGNORED(OpParamDef, To(const char*))
  NPUSIM_IGNORED(OpParamDef, Version(std::uint32_t))
  NPUSIM_IGNORED(OpParamDef, Comment(const char*))

  std::string name;
  Option kind = REQUIRED;
  std::vector<ge::DataType> types;
  std::vector<ge::Format> formats;
  bool lists_types = false;
  bool lists_formats = false;
  std::string type_from;
  std::string format_from;
  std::string shape_from;
  Option value_use = IGNORE;
  std::vector<ScalarVar> initial_values;
  bool is_shaped_by_kernel = false;

 private:
  template <class T>
  OpParamDef& set(T& setting, const T& value) {
    setting = value;
    return *this;
  }
};

class OpAttrDef : public npusim_operator::Attribute {
 public:
  explicit OpAttrDef(const char* its_name) { name = its_name; }

#define NPUSIM_ATTRIBUTE_TYPE(call, ...) \
  OpAttrDef& call(__VA_ARGS__ value) {   \
    set(value);                          \
    return *this;                        \
  }                                      \
  OpAttrDef& call() {                    \
    set(__VA_ARGS__());                  \
    has_value = false;                   \
    return *this;                        \
  }
  NPUSIM_ATTRIBUTE_TYPE(Int, std::int64_t)
  NPUSIM_ATTRIBUTE_TYPE(Float, float)
  NPUSIM_ATTRIBUTE_TYPE(Bool, bool)
  NPUSIM_ATTRIBUTE_TYPE(String, std::string)
  NPUSIM_ATTRIBUTE_TYPE(ListInt, std::vector<std::int64_t>)
  NPUSIM_ATTRIBUTE_TYPE(ListFloat, std::vector<float>)
  NPUSIM_ATTRIBUTE_TYPE(ListBool, std::vector<bool>)
  NPUSIM_ATTRIBUTE_TYPE(ListListInt, std::vector<std::vector<std::int64_t>>)
#undef NPUSIM_ATTRIBUTE_TYPE

  OpAttrDef& AttrType(Option option) {
    is_optional = option == OPTIONAL;
    return *this;
  }
  NPUSIM_IGNORED(OpAttrDef, Version(std::uint32_t))
  NPUSIM_IGNORED(OpAttrDef, Comment(const char*))

  bool is_optional = false;
};

// Naming one again goes on with the same one.
class OpParameters {
 public:
  OpParamDef& Input(const char* name) { return named(npusim_inputs, name); }
  OpParamDef& Output(const char* name) { return named(npusim_outputs, name); }

  std::list<OpParamDef> npusim_inputs;
  std::list<OpParamDef> npusim_outputs;

 protected:
  template <class T>
  static T& named(std::list<T>& all, const char* name) {
    for (T& each : all) {
      if (each.name == name) return each;
    }
    return all.emplace_back(name);
  }
};

// What differs on one chip.
class OpAICoreConfig : public OpParameters {
 public:
  OpAICoreConfig() = default;
  OpAICoreConfig(const char* /*chip*/) {}

  OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value) {
    settings[key] = value;
    return *this;
  }
  NPUSIM_IGNORED(OpAICoreConfig, DynamicCompileStaticFlag(bool))
  NPUSIM_IGNORED(OpAICoreConfig, DynamicFormatFlag(bool))
  NPUSIM_IGNORED(OpAICoreConfig, DynamicRankSupportFlag(bool))
  NPUSIM_IGNORED(OpAICoreConfig, DynamicShapeSupportFlag(bool))
  NPUSIM_IGNORED(OpAICoreConfig, NeedCheckSupportFlag(bool))
  NPUSIM_IGNORED(OpAICoreConfig, PrecisionReduceFlag(bool))

  std::map<std::string, std::string> settings;
};

class OpAICoreDef {
 public:
  using GraphCheck = ge::graphStatus (*)(const ge::Operator&, ge::AscendString&);

  OpAICoreDef& SetTiling(gert::OpImplRegisterV2::TilingKernelFunc function) {
    tiling = function;
    return *this;
  }
  OpAICoreDef& AddConfig(const char* chip, const OpAICoreConfig& config = {}) {
    configs[chip] = config;
    return *this;
  }
  NPUSIM_IGNORED(OpAICoreDef, SetCheckSupport(GraphCheck))
  NPUSIM_IGNORED(OpAICoreDef, SetOpSelectFormat(GraphCheck))
  NPUSIM_IGNORED(OpAICoreDef, SetOpSupportInfo(GraphCheck))
  NPUSIM_IGNORED(OpAICoreDef, SetOpSpecInfo(GraphCheck))
  NPUSIM_IGNORED(OpAICoreDef, LaunchWithZeroEleOutputTensors(bool))

  gert::OpImplRegisterV2::TilingKernelFunc tiling = nullptr;
  std::map<std::string, OpAICoreConfig> configs;
};

class OpMC2Def {
 public:
  NPUSIM_IGNORED(OpMC2Def, HcclGroup(const char*))
  NPUSIM_IGNORED(OpMC2Def, HcclGroup(std::initializer_list<const char*>))
  NPUSIM_IGNORED(OpMC2Def, HcclServerType(ops::HcclServerType, const char* = nullptr))
};

class OpDef : public OpParameters {
 public:
  explicit OpDef(const char* type) : npusim_functions_(type) {}

  OpAttrDef& Attr(const char* name) { return named(npusim_attributes, name); }
  OpAICoreDef& AICore() { return npusim_core; }
  OpMC2Def& MC2() { return npusim_communication_; }

  OpDef& SetInferShape(gert::OpImplRegisterV2::InferShapeKernelFunc function) {
    npusim_functions_.InferShape(function);
    return *this;
  }
  OpDef& SetInferDataType(gert::OpImplRegisterV2::InferDataTypeKernelFunc function) {
    npusim_functions_.InferDataType(function);
    return *this;
  }
  NPUSIM_IGNORED(OpDef, SetInferShapeRange(gert::OpImplRegisterV2::InferShapeRangeKernelFunc))
  NPUSIM_IGNORED(OpDef, FormatMatchMode(FormatCheckOption))
  NPUSIM_IGNORED(OpDef, EnableFallBack())

  std::list<OpAttrDef> npusim_attributes;
  OpAICoreDef npusim_core;

 private:
  gert::OpImplRegisterV2 npusim_functions_;
  OpMC2Def npusim_communication_;
};

// They run once all files' globals are ready.
bool register_definition(const char* type, OpDef (*make)(const char* type));
bool register_config(const char* type, const char* chip, OpAICoreConfig (*make)());

}  // namespace ops

#define OP_ADD(Class, ...)                   \
  static const bool npusim_defines_##Class = \
      ::ops::register_definition(#Class, [](const char* npusim_type) -> ::ops::OpDef { return Class(npusim_type); });
#define REGISTER_OP_AICORE_CONFIG(Class, chip, make) \
  static const bool npusim_configures_##Class##_##chip = ::ops::register_config(#Class, #chip, make);
