#include "sim/units/vector/repeat.h"

#include <algorithm>

namespace npusim::effects {

void Repeat::read(const isa::VectorOperand& operand, DType type, float* values) const {
  RepeatBytes spare;
  read_floats(type, read(operand, type, spare), values, span_);
}

void Repeat::read(const isa::VectorOperand& operand, DType type, std::int64_t* values) const {
  RepeatBytes spare;
  read_integers(type, read(operand, type, spare), values, span_);
}

void Repeat::write(const isa::VectorOperand& operand, DType type, const Byte* lanes) const {
  const Bytes bytes = bytes_of(type, span_);
  if (bits_of(type) == 4) {
    for (std::int64_t lane = 0; lane < span_; ++lane) {
      if (is_active(lane)) store_int4(at(operand, lane / 2), lane % 2, load_int4(lanes, lane));
    }
  } else if (has_holes_) {
    const Bytes element = bytes_of(type);
    for (std::int64_t lane = 0; lane < span_; ++lane) {
      if (is_active(lane)) std::memmove(at(operand, lane * element), lanes + lane * element, element);
    }
  } else if (operand.block_stride == 1) {
    std::memmove(at(operand, 0), lanes, bytes);
  } else {
    for (Bytes done = 0; done < bytes; done += block_bytes) {
      std::memmove(at(operand, done), lanes + done, std::min(block_bytes, bytes - done));
    }
  }
}

void Repeat::write(const isa::VectorOperand& operand, DType type, const float* values) const {
  if (operand.block_stride == 1 && !has_holes_) return write_floats(type, values, at(operand, 0), span_);
  RepeatBytes lanes{};
  write_floats(type, values, lanes.data(), span_);
  write(operand, type, lanes.data());
}

void Repeat::write(const isa::VectorOperand& operand, DType type, const std::int64_t* values) const {
  RepeatBytes lanes{};
  write_integers(type, values, lanes.data(), span_);
  write(operand, type, lanes.data());
}

}  // namespace npusim::effects
