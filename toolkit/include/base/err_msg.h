#pragma once

// The toolkit's log and error reports. They are kept, and shown if the operator refuses its input.

#include <cstdint>
#include <string>
#include <vector>

enum { OP = 63 };  // the module that operators log under

extern "C" {
std::int32_t CheckLogLevel(std::int32_t module, std::int32_t level);
void DlogRecord(std::int32_t module, std::int32_t level, const char* format, ...);
}

namespace npusim_operator {
void report_error(const char* code, const std::vector<const char*>& keys, const std::vector<const char*>& values);
void report_error(const char* code, const char* format, ...);
}  // namespace npusim_operator

#define REPORT_PREDEFINED_ERR_MSG(code, keys, values) ::npusim_operator::report_error(code, keys, values)
#define REPORT_INNER_ERR_MSG(code, ...) ::npusim_operator::report_error(code, __VA_ARGS__)
#define REPORT_INNER_ERROR REPORT_INNER_ERR_MSG
#define REPORT_CALL_ERROR REPORT_INNER_ERR_MSG
#define REG_FORMAT_ERROR_MSG(texts, length)
