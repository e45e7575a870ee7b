// Element by element from each operation's definition, knowing nothing of the schedule's pieces.

#include <algorithm>

#include "kernels/common/vector_planning.h"
#include "kernels/move/problem.h"

namespace npusim::move {
namespace {

using Elements = std::vector<std::uint64_t>;

template <class Visit>
void for_each_position(const Shape& shape, Visit visit) {
  Shape position(shape.size());
  for (std::int64_t flat = 0, count = element_count(shape); flat < count; ++flat) {
    visit(flat, position);
    for (std::size_t axis = shape.size(); axis-- > 0; position[axis] = 0) {
      if (++position[axis] < shape[axis]) break;
    }
  }
}

std::int64_t flat_of(const Shape& position, const Shape& shape) {
  std::int64_t flat = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) flat = flat * shape[axis] + position[axis];
  return flat;
}

std::int64_t modulo(std::int64_t value, std::int64_t period) { return (value % period + period) % period; }

// Takes a position in the other tensor to the one in the tensor of `spec.shape`. False if there is none.
bool locate(const Spec& spec, const Elements& indices, Shape& at) {
  if (spec.op == Op::Trilu) {
    const std::int64_t diagonal = at.back() - at.rbegin()[1];
    return spec.upper ? diagonal >= spec.diagonal : diagonal <= spec.diagonal;
  }
  if (spec.is_indexed()) {
    const std::uint64_t* index = &indices[at[spec.axis] * spec.depth];
    at.insert(at.erase(at.begin() + spec.axis), index, index + spec.depth);
  }
  for (std::size_t axis = 0; axis < at.size(); ++axis) {
    const std::int64_t length = spec.shape[axis];
    std::int64_t& i = at[axis];
    if (spec.op == Op::Slice) i = spec.starts[axis] + i * spec.steps[axis];
    if (spec.op == Op::Pad) i += spec.starts[axis];
    if (i >= 0 && i < length) continue;
    if (spec.op != Op::Pad || spec.mode == PadMode::Wrap) {
      i = modulo(i, length);
    } else if (spec.mode == PadMode::Constant) {
      return false;
    } else if (spec.mode == PadMode::Edge || length == 1) {
      i = std::clamp<std::int64_t>(i, 0, length - 1);
    } else {
      i = length - 1 - std::abs(modulo(i, 2 * length - 2) - (length - 1));
    }
  }
  return true;
}

}  // namespace

std::vector<Expectation> reference(const Spec& spec, const TensorBytes& inputs) {
  std::map<std::string, Elements> data;
  for (const TensorSpec& tensor : spec.tensors) {
    data[tensor.name] = tensor.role == TensorRole::Output ? Elements(element_count(tensor.shape))
                                                          : decode_integers(tensor.dtype, inputs.at(tensor.name));
  }
  Elements& x = data["x"];
  Elements& y = data["y"];
  Shape at;
  if (spec.op == Op::Split || spec.op == Op::Concat) {
    std::int64_t start = 0;
    for (std::size_t i = 0; i < spec.sizes.size(); start += spec.sizes[i++]) {
      const TensorSpec& tensor = spec.tensors[spec.op == Op::Split ? i + 1 : i];
      Elements& part = data[tensor.name];
      for_each_position(tensor.shape, [&](std::int64_t flat, const Shape& position) {
        (at = position)[spec.axis] += start;
        if (spec.op == Op::Split) part[flat] = x[flat_of(at, spec.shape)];
        if (spec.op == Op::Concat) y[flat_of(at, spec.shape)] = part[flat];
      });
    }
  } else {
    const Elements& indices = data["index"];
    const std::uint64_t filler = data.contains("value") ? data["value"].front() : 0;
    for_each_position(spec.sizes, [&](std::int64_t flat, const Shape& position) {
      const bool is_inside = locate(spec, indices, at = position);
      if (spec.op == Op::Scatter) y[flat_of(at, spec.shape)] = x[flat];
      if (spec.op != Op::Scatter) y[flat] = is_inside ? x[flat_of(at, spec.shape)] : filler;
    });
  }

  std::vector<Expectation> results;
  for (const TensorSpec& tensor : spec.tensors) {
    if (tensor.role == TensorRole::Input) continue;
    results.push_back(exactly(tensor.name, tensor.dtype, encode_integers(tensor.dtype, data[tensor.name])));
  }
  return results;
}

}  // namespace npusim::move
