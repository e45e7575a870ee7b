#pragma once

// The views of `npusim diff`.

#include "report/json.h"
#include "study/difference.h"
#include "study/saved_run.h"

namespace npusim {

class RunComparison {
 public:
  RunComparison(SavedRun a, SavedRun b);

  std::string text(std::size_t rows) const;
  Json json() const;
  std::string page() const;

 private:
  struct Setting {
    std::string name;
    std::string before;
    std::string after;
  };

  std::string headline() const;
  std::vector<Setting> changed_settings() const;
  std::vector<std::string> changed_sources() const;
  std::vector<std::string> warnings() const;

  SavedRun a_;
  SavedRun b_;
  Difference difference_;
  std::vector<Edit> edits_;
};

}  // namespace npusim
