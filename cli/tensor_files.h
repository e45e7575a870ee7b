#pragma once

#include <list>
#include <string>
#include <vector>

#include "base/files.h"
#include "cli/command.h"
#include "study/run.h"

namespace npusim::cli {

// --input and --output: tensors, each given as NAME=FILE.
class TensorFiles {
 public:
  void declare(Options& options);
  // Reads the inputs into the request, and opens the outputs.
  void open(const Machine& machine, RunRequest& request);
  void write(const RunResult& result);

 private:
  struct Output {
    Output(std::string name, const std::string& where) : tensor(std::move(name)), path(where), file(where) {}
    std::string tensor;
    std::string path;
    OutputFile file;
  };

  std::vector<std::string> input_options_;
  std::vector<std::string> output_options_;
  std::list<Output> outputs_;
};

}  // namespace npusim::cli
