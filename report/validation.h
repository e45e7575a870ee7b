#pragma once

// Views of the model's error against measurements, and of a calibration.

#include <string>

#include "report/json.h"
#include "study/calibrate.h"

namespace npusim {

// Lists the `listed_rows` rows of largest error, or all in the table's order if there are no more than that.
std::string validation_text(const Validation& validation, std::size_t listed_rows);
std::string calibration_text(const Calibration& calibration);

Json validation_json(const Validation& validation);
Json calibration_json(const Calibration& calibration);
std::string validation_page(const Validation& validation, const std::string& table_name);

}  // namespace npusim
