#include "compiler/compile_errors.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "base/text.h"

namespace npusim::compiler {
namespace {

constexpr std::size_t errors_shown = 3;
constexpr std::size_t lines_shown = 40;
constexpr std::size_t causes_shown = 8;
constexpr std::size_t longest_line = 400;

struct Family {
  std::string_view name;
  std::string_view prefixes;  // of its calls and types; a $ ends a whole name
  std::string_view headers;   // how folders or files in their paths begin
};

constexpr Family unsupported_families[] = {
    {"what only earlier chips have",
     "RpSort16 MrgSort4 Proposal VectorPadding LoadData3DParamsV1 LoadDataUnzip LoadUnzipIndex"},
    {"communication between chips (HCCL), which is out of scope", "Hccl HCCL_ GetHccl Mc2", "hccl shmem"},
    {"the convolution classes, which are out of scope",
     "Conv2D Conv3D Conv2d Conv3d ConvType ConvFormat ConvApi ConvBackprop ConvCommonApi",
     "conv2d conv3d conv_backprop kernel_operator_conv2d"},
    {"the inner modules of the Matmul class, so a policy cannot replace them", "MATMUL_USE_MODULE MATMUL_MODULE"},
    {"the vendor's operator libraries", "aclnn aclop aclmdl aclCreate"},
    {"SIMT, which is not modelled",
     "Simt __simt_ LAUNCH_BOUND __launch_bounds__ threadIdx blockDim gridDim dim3 asc_syncthreads", "simt_api/"},
    {"the tensor API, which is not modelled", "Te$", "tensor_api/"},
    {"the C API (asc_*), which is not modelled", "asc_", "c_api/"},
    {"raw CCE data intrinsics and PTO, which is built on them; both are out of scope",
     "copy_gm_ copy_ubuf_ copy_cbuf_ copy_matrix_ load_cbuf_ img2col vadd vmul vsub vdiv vmax vmin vexp vconv vcadd "
     "vcmax vbrcb vgather vreducev2 mad$ vector_dup __tf__ __cce_get_tile_ptr",
     "pto/"},
};

// They are declared only when compiling for that chip.
constexpr std::string_view ascend950_prefixes =
    "MicroAPI Reg$ RegTensor MaskReg __VEC_SCOPE__ __simd_ asc_vf_call Mutex FixpipeParamsArch3510 FixpipeParamsC310 "
    "NdDma MultiCopy GetVecLen$";

bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

bool starts_with_any(std::string_view name, std::string_view prefixes) {
  return std::ranges::any_of(split(prefixes, ' '), [whole = std::string(name) + '$'](const std::string& prefix) {
    return whole.starts_with(prefix);
  });
}

const Family* family_of_header(std::string_view header) {
  for (const Family& family : unsupported_families) {
    for (const std::string& part : split(family.headers, ' ')) {
      if (has("/" + std::string(header), "/" + part)) return &family;
    }
  }
  return nullptr;
}

// The name that an error of Clang says is unknown, or nothing.
std::string_view unknown_name(std::string_view message) {
  const auto quoted_after = [&](std::string_view words) {
    const std::string_view rest =
        message.substr(std::min(message.find('\'', message.find(words)), message.size() - 1) + 1);
    return rest.substr(0, rest.find('\''));
  };
  for (const char* words : {"member named", "undeclared identifier", "unknown type name", "template named",
                            "no type named", "no namespace named"}) {
    if (has(message, words)) return quoted_after(words);
  }
  return "";
}

// Empty if the compiler's own words say it best.
std::string cause_of(std::string_view message, Setting setting) {
  const bool is_case = setting == Setting::Case;
  if (has(message, "file not found")) {
    if (const Family* family = family_of_header(message.substr(1)))
      return fmt::format("npusim leaves out {}", family->name);
    return fmt::format("a header is missing; name its folder {}",
                       setting == Setting::Program ? "with -I" : "under 'include' in the case file");
  }
  const std::string_view qualified = unknown_name(message);
  const std::string_view name = qualified.substr(qualified.rfind(':') + 1);
  if (name.empty()) return "";
  if (name == "NpusimTiling") {
    return fmt::format("GET_TILING_DATA needs a type; {}", is_case
                                                               ? "give the tiling argument 'struct' in the case file"
                                                               : "name it with REGISTER_TILING_DEFAULT");
  }
  if (is_case && name.starts_with("DTYPE_")) {
    return fmt::format("{} comes from the argument of that name; rename one, or set it under 'defines'", name);
  }
  if (starts_with_any(name, ascend950_prefixes)) {
    return fmt::format("'{}' belongs to Ascend 950, which {} selects", name,
                       setting == Setting::Program ? "--npu-arch=dav-3510" : "--config ascend950pr");
  }
  for (const Family& family : unsupported_families) {
    if (starts_with_any(name, family.prefixes)) {
      return fmt::format("'{}' is not supported: npusim leaves out {}", name, family.name);
    }
  }
  if (is_case && has(name, "Tiling")) {
    return fmt::format("'{}' is unknown; if the host code declares it, name that header as 'tiling_header'", name);
  }
  if (has(message, "AscendC")) return fmt::format("'{}' is not supported: npusim's Ascend C has no such name", name);
  return fmt::format("'{}' is neither declared in the source nor supported by npusim{}", name,
                     setting == Setting::Operator ? "" : "'s Ascend C");
}

// The compiler would quote its line with the macros expanded. `place` is "file:line".
std::string source_line(const std::string& place) {
  const std::string file = place.substr(0, place.rfind(':'));
  if (std::error_code absent; !std::filesystem::is_regular_file(file, absent)) return "";
  std::ifstream source(file);
  std::string line;
  for (auto left = parse_integer(place.substr(place.rfind(':') + 1)).value_or(0); left > 0; --left) {
    if (!std::getline(source, line)) return "";
  }
  return "\n      " + std::string(trimmed(line).substr(0, longest_line));
}

}  // namespace

bool is_left_out(std::string_view header) { return family_of_header(header) != nullptr; }

std::string explain_errors(std::string_view compiler_output, Setting setting) {
  std::string causes;
  std::string shown;
  std::set<std::string> known_causes = {""};
  std::size_t errors = 0;
  std::size_t lines = 0;
  std::istringstream output{std::string(compiler_output)};
  for (std::string line; std::getline(output, line);) {
    std::string quoted;
    constexpr std::string_view label = " error: ";
    if (const std::size_t at = line.find(label); at != std::string::npos && !line.starts_with(' ')) {
      ++errors;
      const std::string place = line.substr(0, line.rfind(':', at));
      if (errors <= errors_shown) quoted = source_line(place);
      const std::string cause = cause_of(std::string_view(line).substr(at + label.size()), setting);
      if (known_causes.size() <= causes_shown && known_causes.insert(cause).second) {
        causes += fmt::format("\n  {}: {}", place, cause);
      }
    }
    if (errors <= errors_shown && lines++ < lines_shown) shown += "\n  " + line.substr(0, longest_line) + quoted;
  }
  return causes + "\nThe compiler says:" + shown;
}

}  // namespace npusim::compiler
