#pragma once

// What there is to run: kernels, their keys, and the shipped configs.

#include <string>

#include "kernels/kernel.h"
#include "report/json.h"

namespace npusim {

std::string catalogue_text();
Json catalogue_json();
std::string kernel_text(const KernelInfo& info);
Json kernel_json(const KernelInfo& info);

}  // namespace npusim
