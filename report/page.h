#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/json.h"

namespace npusim {

// One HTML file that needs no network. `scripts` name files of report/assets; they run in order after Chart.js and
// page.js, whose helpers build the page from the constant `data`.
std::string html_page(std::string_view title, const Json& data, const std::vector<std::string>& scripts);

}  // namespace npusim
