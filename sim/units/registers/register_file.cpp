#include "sim/units/registers/register_file.h"

namespace npusim::effects {

void RegisterFile::begin(const isa::VectorProgram& program) {
  free_count_ = 0;
  for (Register& place : places_) free_[free_count_++] = place.data();
  if (values_.size() <= program.values) values_.resize(program.values + 1);
  for (const isa::RegisterOp& op : program.ops) {
    for (const isa::Value value : op.sources) values_[value].last_user = &op;
    for (const isa::Value value : op.results) values_[value].last_user = &op;
  }
  values_[0] = {zeros_.data()};
}

void RegisterFile::add_place() {
  free_.push_back(nullptr);
  free_[free_count_++] = places_.emplace_back().data();
}

}  // namespace npusim::effects
