#pragma once

// Views of a sweep or a search.

#include <string>

#include "report/json.h"
#include "study/tune.h"

namespace npusim {

// A sweep lists every candidate in order; a search its `top` fastest.
std::string tuning_text(const TuneResult& result, std::size_t top);
Json tuning_json(const Machine& machine, const TuneResult& result);
std::string tuning_page(const Machine& machine, const TuneResult& result);

}  // namespace npusim
