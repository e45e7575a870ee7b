#pragma once

#include "graph/mapping/operators.h"
#include "graph/onnx/model_file.h"
#include "graph/rules/bindings.h"

namespace npusim::model {

struct ImportOptions {
  Assignments dims;    // sizes, by symbol
  Assignments values;  // of small integer inputs, as "0+2"
  // By name. Their shapes bind symbolic sizes; their contents may be unset.
  std::map<std::string, StoredTensor> inputs;
  bool skip_unsupported = false;
  rules::Bindings bindings;
  // What the user types for these, in messages.
  std::string dims_option = "--dim";
  std::string skip_option = "--skip-unsupported";
};

struct NamedValue {
  std::string name;
  std::optional<mapping::Value> value;  // unset if its type or shape is not known
};

struct ImportedNode {
  std::string name;
  std::string op;
  std::vector<TensorType> inputs;
  std::vector<TensorType> outputs;
  std::size_t first_step = 0;
  std::size_t end_step = 0;
  std::string skipped;  // why, if it was
};

// The nodes of one operator that were skipped for one reason.
struct Missing {
  std::string op;
  std::string reason;
  std::vector<std::string> nodes;
};

struct Import {
  std::map<std::string, std::int64_t> dims;
  std::vector<NamedValue> inputs;
  std::vector<NamedValue> outputs;
  std::vector<ImportedNode> nodes;
  std::vector<Missing> missing;
  std::vector<std::string> notes;
};

// Appends the model's launches to the operators' program. Throws InputError.
Import import_model(const ModelFile& file, const ImportOptions& options, mapping::Operators& operators);

// A line for each.
std::string missing_text(const std::vector<Missing>& missing);

}  // namespace npusim::model
