#include <base/dlog_pub.h>

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

// Many macros log an error and then report it too.
bool has_logged_error = false;

void print_line(const char* format, std::va_list values) {
  std::vfprintf(stderr, format, values);  // NOLINT(clang-diagnostic-format-nonliteral)
  if (!std::string_view(format).ends_with('\n')) std::fputc('\n', stderr);
}

}  // namespace

std::int32_t CheckLogLevel(std::int32_t /*module*/, std::int32_t level) {
  const char* chosen = std::getenv("ASCEND_GLOBAL_LOG_LEVEL");
  const long least = chosen != nullptr ? std::strtol(chosen, nullptr, 10) : DLOG_ERROR;
  return level != DLOG_EVENT && level >= std::min<long>(least, DLOG_ERROR) ? 1 : 0;
}

void DlogRecord(std::int32_t module, std::int32_t level, const char* format, ...) {
  if (CheckLogLevel(module, level) == 0) return;
  has_logged_error = has_logged_error || level == DLOG_ERROR;
  std::va_list values;
  va_start(values, format);
  print_line(format, values);
  va_end(values);
}

void npusim_operator::report_error(const char* code, const char* format, ...) {
  if (has_logged_error) return;
  std::fprintf(stderr, "%s: ", code);
  std::va_list values;
  va_start(values, format);
  print_line(format, values);
  va_end(values);
}

void npusim_operator::report_error(const char* code, const std::vector<const char*>& keys,
                                   const std::vector<const char*>& values) {
  std::string text;
  for (std::size_t i = 0; i < std::min(keys.size(), values.size()); ++i) {
    text.append(i > 0 ? ", " : "").append(keys[i]).append("=").append(values[i]);
  }
  report_error(code, "%s", text.c_str());
}
