#include "compiler/headers.h"

#include <vector>

#include "base/files.h"
#include "compiler/cache.h"

namespace npusim::source {
namespace fs = std::filesystem;
namespace {

struct Header {
  std::string path;
  std::string_view text;
};

// They are empty: the whole API comes before any source, and host code is dropped.
constexpr std::string_view toolkit_headers[] = {
    "kernel_operator.h",
    "kernel_operator_intf.h",
    "kernel_operator_list_tensor_intf.h",
    "kernel_basic_intf.h",
    "kernel_vec_intf.h",
    "kernel_cube_intf.h",
    "kernel_common.h",
    "kernel_event.h",
    "kernel_log.h",
    "kernel_macros.h",
    "kernel_tensor.h",
    "kernel_tpipe.h",
    "kernel_tpipe_impl.h",
    "kernel_type.h",
    "kernel_utils.h",
    "kernel_tiling/kernel_tiling.h",
    "basic_api/kernel_basic_intf.h",
    "basic_api/kernel_operator_block_sync_intf.h",
    "adv_api/pad/broadcast.h",
    "adv_api/reduce/reduce.h",
    "adv_api/reduce/sum.h",
    "lib/matmul_intf.h",
    "lib/matrix/matmul/matmul.h",
    "lib/matrix/matmul/tiling.h",
    "utils/debug/asc_dump.h",
    "utils/debug/asc_printf.h",
    "ascendc/host_api/tiling/template_argument.h",
    "cassert",  // the device's assert takes a message
    "acl/acl.h",
    "acl/acl_rt.h",
    "register/op_def_registry.h",
    "register/tilingdata_base.h",
    "tiling/platform/platform_ascendc.h",
    "tiling/tiling_api.h",
};

std::vector<Header> all_headers() {
  std::vector<Header> headers = {
#include "api_headers.inc"
  };
  for (const std::string_view path : toolkit_headers) headers.push_back({"toolkit/" + std::string(path), ""});
  return headers;
}

}  // namespace

std::string headers_digest() {
  std::string contents;
  for (const Header& header : all_headers()) contents.append(header.path).append(header.text);
  return content_digest(contents);
}

fs::path unpacked_headers() {
  fs::path folder = cache_entry("headers-" + headers_digest());
  std::error_code absent;
  if (exists(folder, absent)) return folder;
  const Draft draft;
  for (const Header& header : all_headers()) {
    fs::create_directories((draft.path() / header.path).parent_path());
    write_file(draft.path() / header.path, header.text);
  }
  draft.publish(folder);
  return folder;
}

}  // namespace npusim::source
