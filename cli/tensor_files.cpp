#include "cli/tensor_files.h"

#include <fmt/format.h>

#include <map>

#include "base/error.h"
#include "base/text.h"
#include "cli/output.h"
#include "kernels/tensor_file.h"

namespace npusim::cli {
namespace {

std::map<std::string, std::string> paths_by_tensor(std::string_view option, const std::vector<std::string>& given) {
  std::map<std::string, std::string> paths;
  for (const std::string& text : given) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos || equals == 0 || equals + 1 == text.size())
      throw InputError(fmt::format("{} is {}; expected NAME=FILE", option, in_quotes(text)));
    const std::string name = text.substr(0, equals);
    if (!paths.emplace(name, text.substr(equals + 1)).second)
      throw InputError(fmt::format("{} names the tensor {} twice", option, in_quotes(name)));
  }
  return paths;
}

}  // namespace

void TensorFiles::declare(Options& options) {
  options.repeated("--input", "NAME=FILE", input_options_, "Read a tensor from a .npy or raw file; repeatable");
  options.repeated("--output", "NAME=FILE", output_options_, "Write a tensor to a .npy or raw file; repeatable");
}

void TensorFiles::open(const Machine& machine, RunRequest& request) {
  for (const auto& [name, path] : paths_by_tensor("--input", input_options_)) {
    TensorFile file = read_tensor_file(path, machine.hbm_bytes);
    request.inputs[name] = std::move(file.bytes);
    if (file.type) request.input_types[name] = *file.type;
  }
  for (const auto& [name, path] : paths_by_tensor("--output", output_options_)) {
    claim_output_path("--output " + name, path);
    outputs_.emplace_back(name, path);
    request.outputs.push_back(name);
  }
}

void TensorFiles::write(const RunResult& result) {
  if (!result.completed) return;
  for (auto& [tensor, path, file] : outputs_) {
    file.stream() << tensor_file_header(path, result.output_types.at(tensor)) << result.outputs.at(tensor);
    file.commit();
  }
}

}  // namespace npusim::cli
