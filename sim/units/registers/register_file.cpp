#include "sim/units/registers/register_file.h"

namespace npusim::effects {

void RegisterFile::begin(const isa::VectorProgram& program) {
  free_.clear();
  for (Register& place : places_) free_.push_back(&place);
  values_.assign(program.values + 1, {&zeros_, 0});
  for (const isa::RegisterOp& op : program.ops) {
    for (const isa::Value value : op.sources) {
      if (value != 0) ++values_[value].uses;
    }
    for (const isa::Value value : op.results) {
      if (value != 0) ++values_[value].uses;
    }
  }
}

}  // namespace npusim::effects
