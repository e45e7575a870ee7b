#include "sim/events/events.h"

#include <fmt/format.h>

namespace npusim {

std::string name_of(CoreId core) {
  return fmt::format("{} core {}", core.kind == CoreKind::Cube ? "cube" : "vector", core.index);
}

std::string_view pipe_label(CoreKind kind, Pipe pipe) {
  using Labels = std::array<std::string_view, pipe_names.size()>;
  static constexpr Labels cube = {"aic_scalar", "aic_mte1", "aic_mte2", "aic_mte3", "", "aic_cube", "aic_fixpipe", ""};
  static constexpr Labels vector = {"aiv_scalar", "", "aiv_mte2", "aiv_mte3", "aiv_vector", "", "", ""};
  return (kind == CoreKind::Cube ? cube : vector)[index_of(pipe)];
}

}  // namespace npusim
