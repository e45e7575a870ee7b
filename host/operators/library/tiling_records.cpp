#include <npusim/tiling_records.h>

#include <algorithm>
#include <set>

#include "host/operators/library/library.h"

namespace {

using npusim_operator::StructRecord;

struct Move {
  const char* object;
  std::size_t bytes;
  char* buffer;

  bool holds(const void* field) const { return object <= field && field < object + bytes; }
};

struct Records {
  std::map<std::string, const StructRecord*> registered;
  std::map<const void*, std::string> written;
  std::vector<Move> moves;
};

Records& records() {
  static Records all;
  return all;
}

void declare(const StructRecord& record, std::set<std::string>& declared, npusim::operators::Tiling& tiling) {
  if (!declared.insert(record.name).second) return;
  std::string code = std::string("struct alignas(8) ") + record.name + " {";
  for (const StructRecord::Field& field : record.fields) {
    if (field.nested != nullptr) declare(*field.nested, declared, tiling);
    code += " " + (field.nested != nullptr ? field.nested->name : field.type) + " " + field.name +
            (field.count > 0 ? "[" + std::to_string(field.count) + "]" : "") + " = {};";
  }
  tiling.structs.push_back({record.file, code + " };\n"});
}

}  // namespace

bool npusim_operator::register_struct(const char* user, const StructRecord& record) {
  return records().registered.emplace(user, &record).second;
}

void npusim_operator::note_written(const void* buffer, const std::string& struct_name) {
  records().written[buffer] = struct_name;
}

void npusim_operator::move_fields(const void* object, std::size_t bytes, void* buffer) {
  forget_moves(object);
  records().moves.push_back({static_cast<const char*>(object), bytes, static_cast<char*>(buffer)});
}

void npusim_operator::forget_moves(const void* object) {
  std::erase_if(records().moves, [&](const Move& move) { return move.holds(object); });
}

void* npusim_operator::moved_place(const void* field) {
  for (const Move& move : records().moves) {
    if (move.holds(field)) return move.buffer + (static_cast<const char*>(field) - move.object);
  }
  return const_cast<void*>(field);
}

void npusim::operators::describe_structs(const void* data, Tiling& tiling) {
  tiling.written_struct = records().written[data];
  std::set<std::string> declared;
  for (const auto& [user, record] : records().registered) {
    tiling.registered[user] = record->name;
    declare(*record, declared, tiling);
  }
}
