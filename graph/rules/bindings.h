#pragma once

// Operator types that run as the user's own kernels.

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "graph/rules/table.h"

namespace npusim::rules {

class Bindings {
 public:
  Bindings() = default;
  // Each is TYPE=PATH, of a case file or an operator folder. Throws InputError.
  Bindings(const std::vector<std::string>& options, Generation generation);

  // Only those of types that the table lacks.
  static Bindings of_unknown_types(std::vector<std::string> options, Generation generation);

  bool has(const std::string& type) const;

  // By the user's kernel if the call's type has one that fits it, else by `rule`, which may be null.
  Values map(Call& call, const Rule* rule);

  // Says what each binding ran, and what it did not fit. Throws InputError if one ran nothing.
  std::vector<std::string> finish() const;

 private:
  class Target;
  struct Binding {
    std::string option;
    std::shared_ptr<Target> target;
    std::int64_t fitted = 0;
    std::int64_t misfits = 0;
    std::string first_misfit;
  };

  std::map<std::string, Binding> bindings_;  // by type, in lower case
};

}  // namespace npusim::rules
