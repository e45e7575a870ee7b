#include "sim/isa/rules.h"

#include <fmt/format.h>

#include "base/text.h"

namespace npusim::isa {

std::string TypeSet::text() const {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < dtype_names.size(); ++i) {
    if (contains(static_cast<DType>(i))) names.emplace_back(dtype_names[i]);
  }
  return joined(names, ", ");
}

void fail(FaultKind kind, std::string message) { throw Violation{kind, std::move(message)}; }

void fail_chip(std::string predicate) { throw Violation{FaultKind::Range, std::move(predicate), true}; }

void fail_range(const char* field, std::int64_t value, std::int64_t min, std::int64_t max) {
  fail(FaultKind::Range, fmt::format("{} is {}, outside its range of {} to {}", field, value, min, max));
}

void fail_alignment(const char* operand, Space space, Bytes offset, Bytes alignment) {
  fail(FaultKind::Alignment, fmt::format("the {} starts at byte {} of {}, which is not a multiple of {} B", operand,
                                         offset, space == Space::Gm ? "its tensor" : name_of(space), alignment));
}

void fail_type(DType type, TypeSet allowed) {
  fail_chip(fmt::format("has no {} form of it, only {}; cast first", name_of(type), allowed.text()));
}

}  // namespace npusim::isa
