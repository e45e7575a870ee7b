#pragma once

// The device's side of one source: code for each kind of core, and what the pass found out about it.

#include <array>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "sim/config/architecture.h"
#include "sim/isa/diagnostic.h"

namespace npusim::compiler {

// The cores of one block.
struct BlockShape {
  bool has_cube = false;
  std::int64_t vectors = 1;

  bool has(CoreKind kind) const { return kind == CoreKind::Cube ? has_cube : vectors > 0; }
  std::string name() const;  // as a case file's `core` takes it
};

// compiler/pass/facts.h says what these hold.
struct Reach {
  std::set<std::string> uses;
  std::set<std::string> effects;
};

struct ParameterFacts {
  std::string name;
  Bytes offset = 0;
  bool is_pointer = false;
  bool is_workspace = false;
};

struct KernelFacts {
  std::string symbol;
  std::string name;
  Location location;
  std::optional<BlockShape> declared_shape;
  std::vector<ParameterFacts> parameters;
  Reach reach;
  bool auto_sync = true;
};

struct TypeOutline {
  std::string name;
  Bytes bytes = 0;
  std::string number;  // the type of it or its elements, as a dtype is named or "fp64"; empty if they are no numbers
  bool is_array = false;
  bool is_pointer = false;
};

struct FieldLayout {
  std::string path;  // "shape.rows", "steps[1].count"
  Bytes offset = 0;
  bool is_optional = false;  // in a union, or in an array of structs
  TypeOutline type;
};

struct TypeLayout {
  TypeOutline outline;
  std::vector<FieldLayout> fields;  // of the struct that it is or points to
};

struct DeviceCode {
  std::string object;  // empty if this side was not compiled
  std::vector<KernelFacts> kernels;
  std::vector<Reach> exported;  // of the functions that other sources may call
  bool has_globals = false;
  std::map<std::string, std::vector<TypeLayout>> types;  // by the function that asked for them

  const KernelFacts* find(const std::string& symbol) const;
};

struct Unit {
  std::array<DeviceCode, 2> sides;  // by CoreKind
  Generation generation = Generation::A2;

  const DeviceCode& side(CoreKind kind) const { return sides[index_of(kind)]; }
  // From a side that has it; null if neither does.
  const KernelFacts* find(const std::string& symbol) const;
};

// What one side's compiler wrote.
struct CompiledSide {
  std::string object;
  std::string facts;
};

// What the command line says of every kernel.
struct KernelOptions {
  int workspace_from_end = 0;  // which parameter is the workspace, the last being 1; 0 if the source says
  bool auto_sync = true;
  Generation generation = Generation::A2;

  std::string key() const {
    return std::to_string(workspace_from_end) + (auto_sync ? " " : " unsynchronised ") +
           std::to_string(index_of(generation));
  }
};

std::string encode_unit(const std::array<CompiledSide, 2>& sides, const KernelOptions& options);
// Throws InputError if another build of npusim encoded it.
Unit decode_unit(std::string_view bytes);

// As declared, or else from what each side reaches. `others` hold the functions that it calls in other sources.
BlockShape shape_of(const Unit& unit, const std::string& symbol, std::span<const Unit* const> others);

}  // namespace npusim::compiler
