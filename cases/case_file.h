#pragma once

// One launch of a case file, as it was written or as an operator's host code made it: checked in itself, but not yet
// against the source that it names.

#include <graph/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/yaml.h"
#include "compiler/unit.h"
#include "kernels/plan.h"

namespace npusim::cases {

inline constexpr std::size_t max_arguments = 256;

using compiler::BlockShape;

struct FieldValue {
  std::string path;  // as C++ spells it: "shape.rows", "steps[1].count"
  YamlNode value;    // a number, or a list of them
};

struct CaseArgument {
  enum class Kind : std::uint8_t { Tensor, List, Struct, Value, Absent };

  Kind kind = Kind::Tensor;
  std::string name;
  YamlNode node;
  std::optional<DType> dtype;
  int format = ge::FORMAT_ND;
  bool is_output = false;                    // of an operator
  TensorSpec tensor;                         // of a list or a struct, only its name
  std::vector<CaseArgument> members;         // of a list
  std::function<Expectation()> expectation;  // unset without `expect`
  std::string struct_name;
  std::string struct_bytes;  // from `file`, or from the host code
  std::vector<FieldValue> fields;
};

// What an operator's host code chose, beyond what a case file can say.
struct HostChoices {
  std::string operator_type;
  Bytes workspace_bytes = 0;
  std::string written_struct;
  std::map<std::string, std::string> registered_structs;
  std::string declarations;                   // of those, in C++
  std::string flat_tree;                      // see operators::Folder
  std::map<std::string, std::string> macros;  // of its build; the case's own win
  std::set<std::string> limits;               // of the model
};

struct CaseFile {
  YamlNode root;
  std::string step_name;
  Generation generation = Generation::A2;
  std::filesystem::path folder;  // absolute, like all of these paths
  std::filesystem::path source;
  std::vector<std::filesystem::path> include_folders;
  std::vector<std::filesystem::path> tiling_headers;
  std::string entry;  // perhaps with a namespace and template arguments
  std::int64_t blocks = 1;
  std::optional<BlockShape> core;
  std::optional<std::uint64_t> tiling_key;
  Assignments defines;
  Assignments template_arguments;  // by parameter, in place of the entry's own
  std::vector<CaseArgument> arguments;
  bool marks_control = false;
  double patience = default_patience;
  bool auto_sync = true;
  bool has_padded_tensors = false;
  std::optional<HostChoices> host;  // then the last argument is the tiling data

  std::string entry_name() const;               // the function's own name
  const CaseArgument* tiling_argument() const;  // what GET_TILING_DATA reads; null if there is no struct
  // Where to lay an error about this key, which an operator's launch does not have.
  const YamlNode& node_of(std::string_view key) const { return root.at(host ? "operator" : key); }
};

class SharedTensors;

// All but its `defines`.
CaseFile read_kernel_launch(const YamlNode& node, SharedTensors& tensors);

// The keys that this kind of launch takes, after `more`.
std::vector<std::string> launch_keys(const YamlNode& launch, std::vector<std::string> more);
// Those that both kinds have.
void read_common_keys(CaseFile& file);
double patience_in(const YamlNode& launch);
Assignments defines_in(const YamlNode& launch);
std::vector<std::filesystem::path> paths_in(const YamlNode* node, const std::filesystem::path& folder,
                                            std::filesystem::file_type type);

bool is_one_line(std::string_view macro_value);
// Throws InputError unless it has only names, numbers and arithmetic.
void check_template_argument(const std::string& parameter, std::string_view text);
std::uint64_t parse_tiling_key(std::string_view text);  // throws InputError

}  // namespace npusim::cases
