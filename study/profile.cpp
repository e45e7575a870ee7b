#include "study/profile.h"

#include <algorithm>

#include "compiler/tokens.h"

namespace npusim {
namespace {

constexpr std::size_t longest_code = 160;

char plain(char letter) { return letter >= ' ' && letter <= '~' ? letter : letter == '\t' ? ' ' : '?'; }

}  // namespace

void Profile::add_source(const std::string& file, std::string_view text) {
  std::int64_t line = 1;
  const char* counted = text.data();
  const char* last_end = nullptr;
  for (const std::string_view token : compiler::tokenize(text)) {
    line += std::ranges::count(std::string_view(counted, token.data() - counted), '\n');
    counted = token.data();
    std::string& written = code[{file, line}];
    if (!written.empty() && token.data() != last_end) written += ' ';
    std::ranges::transform(token, std::back_inserter(written), plain);
    written.resize(std::min(written.size(), longest_code));
    last_end = token.data() + token.size();
  }
}

}  // namespace npusim
