#include <map>
#include <tuple>
#include <vector>

#include "ascendc/api/tensor.h"

namespace npusim::api {
namespace {

std::vector<AscendC::ShapeInfo>& numbered_shapes() {
  static std::vector<AscendC::ShapeInfo> shapes(1);
  return shapes;
}

}  // namespace

uint32_t number_of_shape(const AscendC::ShapeInfo& shape) {
  const std::tuple key(shape.shapeDim, shape.originalShapeDim, shape.dataFormat, std::to_array(shape.shape),
                       std::to_array(shape.originalShape));
  static std::map<std::remove_const_t<decltype(key)>, uint32_t> numbers;
  const auto [found, is_new] = numbers.try_emplace(key, numbered_shapes().size());
  if (is_new) numbered_shapes().push_back(shape);
  return found->second;
}

AscendC::ShapeInfo numbered_shape(uint32_t number, uint32_t elements) {
  return number > 0 && number < numbered_shapes().size() ? numbered_shapes()[number] : AscendC::ShapeInfo(1, &elements);
}

}  // namespace npusim::api
