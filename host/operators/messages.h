#pragma once

// What npusim and an operator's host program tell each other. Types and formats are the graph engine's numbers.

#include <npusim/attribute.h>

#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace npusim::operators {

using npusim_operator::Attribute;

// An input or output, as ops::OpParamDef describes it.
struct Parameter {
  std::string name;
  bool is_optional = false;
  bool is_list = false;
  std::vector<int> types;
  std::vector<int> formats;
  bool lists_types = false;
  bool lists_formats = false;
  std::string type_from;
  std::string format_from;
  std::string shape_from;
  bool is_read_by_host = false;
  std::vector<double> initial_values;
  bool is_shaped_by_kernel = false;
};

struct Definition {
  std::string type;
  std::vector<Parameter> inputs;
  std::vector<Parameter> outputs;
  std::vector<Attribute> attributes;
  std::vector<std::string> other_chips;  // empty if it runs on this one
  std::string kernel_file;               // these two are empty unless it names them
  std::string kernel_entry;
  bool has_tiling = false;
  bool infers_shapes = false;
};

struct CallTensor {
  int type = 0;
  int format = 0;
  bool has_shape = false;
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> origin_shape;
  std::string data;  // if the host reads it
};

// For each parameter its tensors: none, one or a list.
using CallTensors = std::vector<std::vector<CallTensor>>;

struct Call {
  enum class Task : std::uint8_t { Describe, InferTypes, InferShapes, Tile };

  Task task = Task::Describe;
  std::string platform;              // the bytes of an NpusimPlatform
  std::vector<std::string> configs;  // the chip's names, the first being preferred
  std::string type;
  CallTensors inputs;
  CallTensors outputs;
  std::vector<Attribute> attributes;
  bool is_deterministic = false;
};

struct StructDeclaration {
  std::string file;  // where the host declares it
  std::string code;  // C++, for the kernel
};

struct Tiling {
  std::int64_t blocks = 0;
  std::uint64_t key = 0;
  std::uint64_t workspace_bytes = 0;
  std::string data;
  bool clears_outputs = false;
  std::string written_struct;                     // empty if the data was copied as bytes
  std::map<std::string, std::string> registered;  // by operator, perhaps with "_" and a key
  std::vector<StructDeclaration> structs;         // the registered ones, after those that they hold
  std::set<std::string> limits;                   // of the model, which the host code met
};

struct Reply {
  std::string failure;  // "its tiling function failed"
  std::vector<Definition> definitions;
  CallTensors outputs;
  Tiling tiling;
};

// Written as it is, by a signal handler.
struct Crash {
  int signal = 0;                          // 0 if the code called exit
  std::uint64_t address = 0;               // that it touched
  std::array<std::uint64_t, 32> frames{};  // in the program, from the innermost; then zeros
};

// The program's arguments.
enum Argument : std::uint8_t { CallFile = 1, ReplyFile, CrashFile, ProcessorMilliseconds, ClockSeconds, ArgumentCount };

}  // namespace npusim::operators
