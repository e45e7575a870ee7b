#include "cases/steps.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "cases/case_file.h"
#include "compiler/tokens.h"

namespace npusim::cases {
namespace fs = std::filesystem;
namespace {

constexpr std::int64_t newest_version = 1;
constexpr std::size_t max_steps = 256;

std::string default_name(const YamlNode& step) {
  if (step.find("operator") == nullptr) return CaseFile{.entry = step.at("entry").text()}.entry_name();
  if (const YamlNode* type = step.find("type")) return std::string(trimmed(type->text()));
  std::string folder = (fs::path(step.at("operator").text()) / "").parent_path().filename();
  std::ranges::replace_if(folder, std::not_fn(compiler::is_word_letter), '_');
  return folder;
}

}  // namespace

std::vector<Step> steps_in(const YamlNode& root) {
  root.format_version(newest_version);
  const YamlNode* list = root.find("steps");
  if (list == nullptr) {
    root.allow_keys(launch_keys(root, {"version", "params", "tune", "steps"}));
    return {{root}};
  }
  root.allow_keys({"version", "params", "tune", "steps"});
  if (list->items().empty() || list->items().size() > max_steps) {
    list->fail(fmt::format("'steps' has {} items; expected 1 to {}", list->items().size(), max_steps));
  }
  std::vector<Step> steps;
  for (const YamlNode& node : list->items()) {
    node.allow_keys(launch_keys(node, {"name"}));
    const YamlNode* given = node.find("name");
    const std::string name = given != nullptr ? std::string(trimmed(given->text())) : default_name(node);
    if (given != nullptr && !compiler::is_identifier(name))
      given->fail(fmt::format("{} is not a step's name", in_quotes(name)));
    if (std::ranges::count(steps, name + ".", &Step::prefix) > 0) {
      node.fail(fmt::format("two steps are named '{}'; give one another 'name'", name));
    }
    steps.push_back({node, name + "."});
  }
  return steps;
}

}  // namespace npusim::cases
