#pragma once

// A case file as it was written: checked in itself, but not yet against the source that it names.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/yaml.h"
#include "compiler/unit.h"
#include "kernels/plan.h"
#include "tiling/space.h"

namespace npusim::cases {

inline constexpr std::size_t max_arguments = 256;

using compiler::BlockShape;

struct FieldValue {
  std::string path;  // as C++ spells it: "shape.rows", "steps[1].count"
  YamlNode value;    // a number, or a list of them
};

struct CaseArgument {
  enum class Kind : std::uint8_t { Tensor, Struct, Value, Absent };

  Kind kind = Kind::Tensor;
  std::string name;
  YamlNode node;
  std::optional<DType> dtype;
  TensorSpec tensor;
  std::function<Expectation()> expectation;  // unset without `expect`
  std::string struct_name;
  std::string struct_bytes;  // from `file`
  std::vector<FieldValue> fields;
};

struct CaseFile {
  YamlNode root;
  std::filesystem::path folder;  // absolute, like all of these paths
  std::filesystem::path source;
  std::vector<std::filesystem::path> include_folders;
  std::vector<std::filesystem::path> tiling_headers;
  std::string entry;  // perhaps with a namespace and template arguments
  std::int64_t blocks = 1;
  std::optional<BlockShape> core;
  std::optional<std::uint64_t> tiling_key;
  Assignments defines;
  std::vector<CaseArgument> arguments;
  bool marks_control = false;
  double patience = default_patience;
  bool auto_sync = true;
  TilingSpace tune;

  std::string entry_name() const;               // the function's own name
  const CaseArgument* tiling_argument() const;  // what GET_TILING_DATA reads; null if there is no struct
};

CaseFile read_case_file(const std::filesystem::path& path);

}  // namespace npusim::cases
