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

// It reads the memory as the host does, so it is no access for the checker: a dump decides no result.
void dump(const Operand& tensor, uint32_t tag, uint32_t count, uint32_t row_length, Line line) {
  constexpr Bytes largest_on_chip = 30 * kibibyte;
  CoreState& core = state();
  const Address& address = tensor.address;
  if (core.skips(address.space) || !core.is_bound(address, line)) return;
  barrier(Pipe::All, line);
  const Bytes width = bytes_of(tensor.type);
  const Bytes capacity =
      address.space == Space::Gm ? core.core.tensor_bytes(address.tensor) : core.core.capacity(address.space);
  if (address.offset < 0 || address.offset + count * width > capacity) {
    return core.report(FaultKind::Bounds, line, "DumpTensor reads bytes {} to {} of {}, which has {} B", address.offset,
                       address.offset + count * width - 1,
                       address.space == Space::Gm ? "a tensor" : name_of(address.space), capacity);
  }
  if (count * width > largest_on_chip) {
    core.warn(FaultKind::Range, line,
              "DumpTensor: by default the chip prints nothing for more than 30 KiB, and this is {} B", count * width);
  }
  if (count == 0) return;
  const uint8_t* bytes = core.core.data(address);
  std::string text =
      fmt::format("DumpTensor {}: {} {} in {}:", tag, count, name_of(tensor.type), name_of(address.space));
  for (Bytes i = 0; i < count; ++i) {
    uint64_t bits = 0;
    if (bytes != nullptr) std::memcpy(&bits, bytes + i * width, width);
    text += (row_length != 0 && i % row_length == 0 ? "\n  " : " ") + element_text(tensor.type, bits);
  }
  core.core.print(text.c_str());
}

Address locate_anywhere(const void* pointer) {
  const CoreState& core = state();
  for (std::size_t space = index_of(Space::Ub); space < space_count; ++space) {
    const uint8_t* begin = core.pointed_into[space];
    const auto offset = reinterpret_cast<std::intptr_t>(pointer) - reinterpret_cast<std::intptr_t>(begin);
    if (begin != nullptr && offset >= 0 && offset < core.core.capacity(static_cast<Space>(space))) {
      return {.offset = offset, .space = static_cast<Space>(space)};
    }
  }
  return locate(pointer);
}

void trap(const char* reason, Line line) { state().abort(FaultKind::Crash, line, "{}", reason); }

}  // namespace npusim::api
