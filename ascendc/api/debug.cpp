#include "ascendc/api/debug.h"

#include <fmt/args.h>
#include <fmt/printf.h>

#include <cstring>

#include "ascendc/api/core_state.h"
#include "ascendc/reg/recorders.h"
#include "sim/isa/register_table.h"
#include "sim/units/numbers/formats.h"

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
  if (type == DType::Fp16) return fmt::format("{:f}", static_cast<float>(from_bits<half>(bits)));
  if (type == DType::Bf16) return fmt::format("{:f}", static_cast<float>(from_bits<bfloat16_t>(bits)));
  if (type == DType::Fp32) return fmt::format("{:f}", from_bits<float>(bits));
  if (is_narrow_float(type)) return fmt::format("{:f}", effects::codes_of(type).value[bits]);
  if (!name_of(type).starts_with("int")) return fmt::format("{}", bits);
  const int64_t unused = 64 - bits_of(type);
  return fmt::format("{}", static_cast<int64_t>(bits << unused) >> unused);
}

struct Dump {
  Operand tensor;
  uint32_t tag = 0;
  uint32_t count = 0;
  uint32_t row_length = 0;
  std::string_view position;
  Line line;

  void operator()() const {
    constexpr std::array<std::string_view, 3> float_names = {"float16", "bfloat16", "float32"};
    // The bits of a scale that the fixpipe's buffer keeps.
    constexpr uint64_t scale_bits = 0x0000'7FE0'FFFF'E0FF;
    barrier(Pipe::All, line);
    const DType type = tensor.type;
    const uint8_t* bytes = state().core.data(tensor.address);
    std::string text = fmt::format(
        "DumpTensor: desc={}, addr={:x}, data_type={}, position={}, dump_size={}\n{}", tag, tensor.address.offset,
        is_floating(type) ? float_names[index_of(type)] : name_of(type), position, count, row_length != 0 ? "[[" : "[");
    for (Bytes i = 0; i < count; ++i) {
      uint64_t bits = 0;
      if (bytes != nullptr) std::memcpy(&bits, bytes + i * bits_of(type) / 8, bytes_of(type));
      if (bits_of(type) == 4) bits = bits >> (i % 2 * 4) & 0xF;
      if (tensor.address.space == Space::Fb && bits_of(type) == 64) bits &= scale_bits;
      if (i > 0) text += row_length == 0 ? ", " : i % row_length == 0 ? "],\n[" : ",";
      text += element_text(type, bits);
    }
    state().core.print(text.append(row_length != 0 ? "]]\n" : "]\n").c_str());
  }
};

// A vector function's instructions run once it has ended, so what prints their results must wait, and all after it.
void print_in_turn(std::function<void()> print, bool needs_results, Line line) {
  Recording& function = state().function;
  state_limit("printing and dumping take none of the time that they take on a chip", line);
  function.key.clear();
  if (function.depth == 0 || (!needs_results && function.printing.empty())) return print();
  function.printing.push_back(std::move(print));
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
  print_in_turn([text] { state().core.print(text.c_str()); }, false, format.line);
}

// It reads the memory as the host does, so it is no access for the checker: a dump decides no result.
void dump(const Operand& tensor, uint32_t tag, uint32_t count, uint32_t row_length, Line line) {
  constexpr Bytes largest_on_chip = 30 * kibibyte;
  CoreState& core = state();
  const Address& address = tensor.address;
  if (core.skips(address.space) || !core.is_bound(address, line)) return;
  const Bytes bytes = bytes_of(tensor.type, count);
  const Bytes capacity =
      address.space == Space::Gm ? core.core.tensor_bytes(address.tensor) : core.addressable(address.space);
  if (address.offset < 0 || address.offset + bytes > capacity) {
    return core.report(FaultKind::Bounds, line, "DumpTensor reads bytes {} to {} of {}, which has {} B", address.offset,
                       address.offset + bytes - 1, address.space == Space::Gm ? "a tensor" : name_of(address.space),
                       capacity);
  }
  if (bytes > largest_on_chip) {
    core.warn(FaultKind::Range, line,
              "DumpTensor: by default the chip prints nothing for more than 30 KiB, and this is {} B", bytes);
  }
  if (count == 0) return;
  const bool needs_results = std::ranges::any_of(core.function.ops, [&](const isa::RegisterOp& op) {
    return is_store(op.timing) && op.address < address.offset + bytes && address.offset < op.address + op.bytes;
  });
  if (needs_results || !core.function.printing.empty())
    state_limit("this dump in a vector function shows UB as the function leaves it", line);
  const std::string_view position = address.space == Space::Bt   ? "BIAS"
                                    : address.space == Space::Fb ? "FIXBUF"
                                                                 : name_of(address.space);
  print_in_turn(Dump{tensor, tag, count, row_length, position, line}, needs_results, line);
}

// As on the chip, it goes through the reserved part of UB.
void dump_register(uint32_t& lanes, DType type, uint32_t tag, uint32_t count, Line line) {
  CoreState& core = state();
  if (core.skips(CoreKind::Vector) || !core.fits("dump_size", count, repeat_bytes * 8 / bits_of(type), line)) return;
  const Address slot{.offset = core.core.capacity(Space::Ub) + std::ssize(core.function.printing) * repeat_bytes,
                     .space = Space::Ub};
  if (slot.offset >= core.addressable(Space::Ub)) {
    return state_limit("a vector function's dumps of registers end when the reserved part of UB is full", line);
  }
  // NOLINTNEXTLINE(performance-no-int-to-ptr): registers take an address as the chip has it
  reg::store(reinterpret_cast<const void*>(slot.offset), {&lanes}, {}, reg::absent, line);
  print_in_turn(Dump{{slot, type}, tag, count, 0, "REG", line}, true, line);
}

Address locate_anywhere(const void* pointer) {
  const CoreState& core = state();
  for (std::size_t space = index_of(Space::Ub); space < space_count; ++space) {
    const uint8_t* begin = core.pointed_into[space];
    const auto offset = reinterpret_cast<std::intptr_t>(pointer) - reinterpret_cast<std::intptr_t>(begin);
    if (begin != nullptr && offset >= 0 && offset < core.addressable(static_cast<Space>(space))) {
      return {.offset = offset, .space = static_cast<Space>(space)};
    }
  }
  return locate(pointer);
}

void trap(const char* reason, Line line) { state().abort(FaultKind::Crash, line, "{}", reason); }

}  // namespace npusim::api
