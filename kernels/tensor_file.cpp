#include "kernels/tensor_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/yaml.h"
#include "kernels/common/box.h"

namespace npusim {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view magic = "\x93NUMPY";
constexpr Bytes longest_header = 4096;
constexpr Bytes header_alignment = 64;
// NumPy saves the bfloat16 of ml_dtypes as two opaque bytes.
constexpr std::array<std::pair<std::string_view, DType>, 12> type_codes = {{{"f2", DType::Fp16},
                                                                            {"V2", DType::Bf16},
                                                                            {"f4", DType::Fp32},
                                                                            {"b1", DType::Bool},
                                                                            {"i1", DType::Int8},
                                                                            {"u1", DType::Uint8},
                                                                            {"i2", DType::Int16},
                                                                            {"u2", DType::Uint16},
                                                                            {"i4", DType::Int32},
                                                                            {"u4", DType::Uint32},
                                                                            {"i8", DType::Int64},
                                                                            {"u8", DType::Uint64}}};

struct Header {
  TensorType type;
  bool is_big_endian = false;
  bool is_column_major = false;
  std::size_t bytes = 0;
};

bool is_npy(const fs::path& path) { return lower_case(path.extension().string()) == ".npy"; }

[[noreturn]] void fail(const fs::path& path, std::string_view reason) {
  throw InputError(fmt::format("{}: {}", path.string(), reason));
}

Header parse_header(std::string_view start, const fs::path& path) {
  const std::size_t text_at = start.size() > magic.size() && start[magic.size()] == 1 ? 10 : 12;
  if (!start.starts_with(magic) || start.size() < text_at)
    fail(path, "this is no .npy file; give raw elements another extension, such as .bin");
  std::uint32_t length = 0;
  std::memcpy(&length, &start[8], text_at - 8);
  if (length > longest_header || text_at + length > start.size())
    fail(path, fmt::format("its header is cut short, or longer than the limit of {} B", longest_header));

  // Python's dictionary is YAML too, once its tuple is a list.
  std::string text(start.substr(text_at, length));
  std::ranges::replace(text, '(', '[');
  std::ranges::replace(text, ')', ']');
  const YamlNode fields = YamlNode::parse(text, path.string());
  const std::string code = fields.at("descr").is_scalar() ? fields.at("descr").text() : "a record";
  const auto* known =
      std::ranges::find(type_codes, code.substr(code.empty() ? 0 : 1), [](auto& row) { return row.first; });
  if (known == type_codes.end()) {
    fail(path, fmt::format("its type is {}, which the chip lacks; convert it, as with array.astype('float32')",
                           code.ends_with("f8") ? "float64" : in_quotes(code)));
  }
  Header header{{known->second, {}}, code.front() == '>', fields.at("fortran_order").flag(), text_at + length};
  for (const YamlNode& axis : fields.at("shape").items()) header.type.shape.push_back(axis.integer(0, max_elements));
  try {
    header.type.elements();
  } catch (const InputError& error) {
    fail(path, error.what());
  }
  return header;
}

void require_length(const Header& header, Bytes file_bytes, const fs::path& path) {
  const Bytes bytes = file_bytes - static_cast<Bytes>(header.bytes);
  if (bytes == header.type.bytes()) return;
  fail(path, fmt::format("it has {} B of elements, but {} needs {} B", bytes, header.type.text(), header.type.bytes()));
}

std::string in_row_major_order(const std::string& bytes, const TensorType& type) {
  Axes view = dense_axes({type.shape.rbegin(), type.shape.rend()});
  std::ranges::reverse(view);
  const Bytes size = bytes_of(type.dtype);
  std::string ordered;
  for (std::int64_t i = 0; i * size < std::ssize(bytes); ++i) ordered.append(bytes, offset_of(view, i) * size, size);
  return ordered;
}

}  // namespace

std::optional<TensorType> stated_type(const fs::path& path) {
  std::string start(2 * longest_header, '\0');
  std::ifstream file(path, std::ios::binary);
  start.resize(file.read(start.data(), std::ssize(start)).gcount());
  if (!is_npy(path) && !start.starts_with(magic)) return std::nullopt;
  const Header header = parse_header(start, path);
  require_length(header, static_cast<Bytes>(fs::file_size(path)), path);
  return header.type;
}

TensorFile read_tensor_file(const fs::path& path, Bytes limit) {
  std::string bytes = read_file(path, limit + 2 * longest_header);
  if (!is_npy(path) && !bytes.starts_with(magic)) return {std::nullopt, std::move(bytes)};
  const Header header = parse_header(bytes, path);
  require_length(header, std::ssize(bytes), path);
  bytes.erase(0, header.bytes);
  const Bytes size = bytes_of(header.type.dtype);
  for (auto at = bytes.begin(); header.is_big_endian && at != bytes.end(); at += size) std::reverse(at, at + size);
  return {header.type, header.is_column_major ? in_row_major_order(bytes, header.type) : std::move(bytes)};
}

bool stands_for(const TensorType& stated, const TensorType& wanted) {
  const auto long_axes = [](Shape shape) {
    std::erase(shape, 1);
    return shape;
  };
  const bool is_bits = wanted.dtype == DType::Bf16 && (stated.dtype == DType::Uint16 || stated.dtype == DType::Int16);
  return (stated.dtype == wanted.dtype || is_bits) && long_axes(stated.shape) == long_axes(wanted.shape);
}

std::string tensor_file_header(const fs::path& path, const TensorType& type) {
  if (!is_npy(path)) return "";
  const auto* known = std::ranges::find(type_codes, type.dtype, [](auto& row) { return row.second; });
  if (known == type_codes.end()) fail(path, fmt::format("NumPy has no {}; write a .bin file", name_of(type.dtype)));
  std::string text = fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}{}), }}", known->first,
                                 fmt::join(type.shape, ", "), type.rank() == 1 ? "," : "");
  constexpr Bytes around_text = 11;
  text.resize(round_up(std::ssize(text) + around_text, header_alignment) - around_text, ' ');
  text += '\n';
  return std::string(magic) + std::string{1, 0, static_cast<char>(text.size()), static_cast<char>(text.size() >> 8)} +
         text;
}

}  // namespace npusim
