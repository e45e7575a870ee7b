#include "ascendc/api/debug.h"

#include <fmt/args.h>
#include <fmt/printf.h>

#include <cstring>

#include "ascendc/api/core_state.h"

namespace npusim::api {
namespace {

std::string formatted(const char* format, std::initializer_list<Printed> values) {
  fmt::dynamic_format_arg_store<fmt::printf_context> store;
  for (const Printed& value : values) {
    if (value.kind == Printed::Kind::Signed) store.push_back(static_cast<int64_t>(value.bits));
    if (value.kind == Printed::Kind::Unsigned) store.push_back(value.bits);
    if (value.kind == Printed::Kind::Real) store.push_back(value.real);
    if (value.kind == Printed::Kind::Text) store.push_back(value.text);
  }
  // The device's %d takes 64 bits too, and pointers arrive here as numbers.
  std::string widened;
  for (std::string_view rest = format; !rest.empty();) {
    const std::size_t letter = rest.front() == '%' ? rest.find_first_not_of("0123456789.+-# *", 1) : 0;
    if (letter == std::string_view::npos) return widened.append(rest);
    const bool is_integer = letter > 0 && std::strchr("diuxXp", rest[letter]) != nullptr;
    widened.append(rest.substr(0, letter)).append(is_integer ? "ll" : "");
    widened += is_integer && rest[letter] == 'p' ? 'x' : rest[letter];
    rest.remove_prefix(letter + 1);
  }
  return fmt::vsprintf(fmt::string_view(widened), fmt::printf_args(store));
}

std::string element_text(DType type, uint64_t bits) {
  if (type == DType::Fp16) return fmt::format("{:.5g}", static_cast<float>(from_bits<half>(bits)));
  if (type == DType::Bf16) return fmt::format("{:.4g}", static_cast<float>(from_bits<bfloat16_t>(bits)));
  if (type == DType::Fp32) return fmt::format("{}", from_bits<float>(bits));
  if (!name_of(type).starts_with("int")) return fmt::format("{}", bits);
  const int64_t unused = 64 - bits_of(type);
  return fmt::format("{}", static_cast<int64_t>(bits << unused) >> unused);
}

}  // namespace

void print(Format format, std::initializer_list<Printed> values) {
  CoreState& core = state();
  core.settle();
  core.core.run_trail({});
  std::string text;
  try {
    text = formatted(format.text, values);
  } catch (const fmt::format_error& error) {
    text = fmt::format("{} (printf's values do not suit its format: {})", format.text, error.what());
  }
  core.core.print(text.c_str());
}

void dump(const Operand& tensor, uint32_t tag, uint32_t count, Line line) {
  CoreState& core = state();
  const Space space = tensor.address.space;
  if (core.skips(space) || !core.is_bound(tensor.address, line)) return;
  barrier(Pipe::All, line);
  const auto width = static_cast<uint32_t>(bytes_of(tensor.type));
  const bool is_on_cube = space != Space::Gm && space != Space::Ub;
  if (is_on_cube && !core.fits("the end of the dump", tensor.address.offset + Bytes{count} * width,
                               tensor.address.offset < 0 ? 0 : core.core.capacity(space), line)) {
    return;
  }
  std::string text = fmt::format("DumpTensor {}: {} {} in {}:", tag, count, name_of(tensor.type), name_of(space));
  for (Bytes i = 0; i < count; ++i) {
    const Address address = tensor.address + i * width;
    uint64_t bits = 0;
    if (is_on_cube) {
      std::memcpy(&bits, core.core.data(address), width);
    } else {
      bits = read_scalar(address, width, line);
    }
    text += " " + element_text(tensor.type, bits);
  }
  core.core.print(text.c_str());
}

void trap(const char* reason, Line line) { state().abort(FaultKind::Crash, line, "{}", reason); }

}  // namespace npusim::api
