#include "sim/isa/dtype.h"

#include <algorithm>

#include "base/text.h"

namespace npusim {

std::optional<DType> parse_dtype(std::string_view text) {
  std::string word = lower_case(trimmed(text));
  if (word.ends_with("_t")) word.resize(word.size() - 2);
  if (word == "half" || word == "float16") return DType::Fp16;
  if (word == "bfloat16") return DType::Bf16;
  if (word == "float" || word == "float32") return DType::Fp32;
  const auto* found = std::ranges::find(dtype_names, word);
  if (found == dtype_names.end()) return std::nullopt;
  return static_cast<DType>(found - dtype_names.begin());
}

}  // namespace npusim
