#pragma once

#include <string>

#include "kernels/plan.h"
#include "report/json.h"

namespace npusim {

std::string plan_text(const std::string& kernel, DType dtype, const Plan& plan);
Json plan_json(const std::string& kernel, DType dtype, const Plan& plan);

}  // namespace npusim
