#include "study/baseline.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "base/yaml.h"
#include "sim/config/config.h"
#include "study/assignments.h"

namespace npusim {
namespace {

constexpr std::int64_t newest_version = 1;
constexpr std::int64_t largest_figure = std::int64_t{1} << 62;
constexpr std::int64_t largest_share = std::int64_t{1} << 44;  // they are summed
constexpr double largest_tolerance_percent = 1000;
constexpr std::size_t longest_name = 200;

std::string text_or(const YamlNode& map, std::string_view key, const std::string& fallback = "") {
  const YamlNode* node = map.find(key);
  return node == nullptr || node->is_null() ? fallback : node->text();
}

double tolerance_of(const YamlNode& map, double fallback) {
  const YamlNode* node = map.find("tolerance_percent");
  if (node == nullptr) return fallback;
  const std::string& text = node->text();
  const auto value = parse_real(trimmed(text.ends_with('%') ? text.substr(0, text.size() - 1) : text));
  return value && *value >= 0 && *value <= largest_tolerance_percent ? *value
                                                                     : node->real(0, largest_tolerance_percent);
}

std::map<std::string, std::int64_t> figures_of(const YamlNode* node) {
  std::map<std::string, std::int64_t> figures;
  if (node == nullptr) return figures;
  for (const YamlNode& entry : node->entries()) figures[lower_case(entry.key())] = entry.integer(0, largest_figure);
  return figures;
}

// "file:line"; without one, the time that belongs to no line.
Place place_in(const YamlNode& entry) {
  const std::string text = text_or(entry, "at");
  if (text.empty()) return {};
  const std::size_t colon = text.rfind(':');
  const std::int64_t line = colon == std::string::npos ? -1 : parse_integer(text.substr(colon + 1)).value_or(-1);
  if (line < 0 || line > UINT32_MAX)
    entry.at("at").fail(fmt::format("'at' is {}; expected FILE:LINE", in_quotes(text)));
  return {text.substr(0, colon), line};
}

Profile profile_of(const YamlNode& node) {
  Profile profile{.cycles = node.at("cycles").integer(1, largest_figure),
                  .busy_cycles = figures_of(node.find("busy_cycles")),
                  .traffic_bytes = figures_of(node.find("traffic_bytes")),
                  .lost_cycles = figures_of(node.find("lost_cycles"))};
  const auto items = [&](std::string_view key) {
    return node.find(key) ? node.at(key).items() : std::vector<YamlNode>();
  };
  for (const YamlNode& line : items("lines")) {
    line.allow_keys({"at", "cycles", "code"});
    profile.lines[place_in(line)] = line.at("cycles").integer(0, largest_share);
    if (line.find("code") != nullptr) profile.code[place_in(line)] = text_or(line, "code");
  }
  for (const YamlNode& wait : items("waits")) {
    wait.allow_keys({"pipe", "cause", "for", "at", "cycles"});
    profile.waits[{wait.at("pipe").text(), wait.at("cause").text(), wait.at("for").text(), place_in(wait)}] =
        wait.at("cycles").integer(0, largest_share);
  }
  return profile;
}

Recording recording_of(const YamlNode& node) {
  node.allow_keys(
      {"cycles", "busy_cycles", "traffic_bytes", "tiling", "with", "lost_cycles", "sources", "lines", "waits"});
  Recording recording{.profile = profile_of(node), .tiling = text_or(node, "tiling")};
  for (const auto& [file, digest] : read_assignments(node.find("sources")))
    recording.sources[file] = lower_case(digest);
  if (!recording.tiling.empty()) read_assignments(node.find("tiling"));
  if (const YamlNode* with = node.find("with")) {
    with->allow_keys({"npusim", "clock_mhz", "config", "problem"});
    if (const YamlNode* clock = with->find("clock_mhz")) recording.profile.clock_mhz = clock->real(1, 1e6);
    recording.config_digest = lower_case(text_or(*with, "config"));
    recording.problem_digest = lower_case(text_or(*with, "problem"));
    recording.npusim_version = text_or(*with, "npusim");
  }
  return recording;
}

BaselineCase case_of(const YamlNode& node, const YamlNode& root, const std::filesystem::path& folder) {
  node.allow_keys({"name", "kernel", "case", "program", "arguments", "defines", "config", "dtype", "params", "tiling",
                   "l2", "tolerance_percent"});
  const std::string program = text_or(node, "program");
  const auto place_of = [&](std::string_view key) { return node.find(key) ? node.at(key).place() : node.place(); };
  BaselineCase result{
      .name = node.at("name").text(),
      .workload =
          Workload{.place = node.place(),
                   .config = locate_config(text_or(node, "config", text_or(root, "config", default_config)), folder),
                   .kernel = lower_case(trimmed(text_or(node, "kernel"))),
                   .params = read_assignments(node.find("params")),
                   .tiling = read_assignments(node.find("tiling")),
                   .l2 = l2_state_at(text_or(node, "l2", program.empty() ? "cold" : "warm"), place_of("l2")),
                   .defines = read_assignments(node.find("defines"))},
      .tolerance_percent = tolerance_of(node, tolerance_of(root, default_tolerance_percent))};
  const auto is_control = [](char c) { return static_cast<unsigned char>(c) < ' '; };
  if (result.name.empty() || result.name.size() > longest_name || std::ranges::any_of(result.name, is_control)) {
    node.fail(
        fmt::format("'name' is {}; expected one line of 1 to {} characters", in_quotes(result.name), longest_name));
  }
  Workload& workload = result.workload;
  if (std::ranges::count(std::array{workload.kernel, text_or(node, "case"), program}, "") != 2)
    node.fail("give either a 'kernel' or a 'case' or a 'program'");
  if (!text_or(node, "case").empty()) workload.case_file = folder / text_or(node, "case");
  if (!program.empty()) workload.program = absolute(folder / program);
  if (!workload.kernel.empty() && !workload.defines.empty()) node.at("defines").fail("a built-in kernel has no macros");
  if (const YamlNode* arguments = node.find("arguments")) {
    if (program.empty()) arguments->fail("'arguments' needs a 'program'");
    for (const YamlNode& word : arguments->items()) workload.arguments.push_back(word.text());
  }
  if (!text_or(node, "dtype").empty()) workload.dtype = dtype_at(text_or(node, "dtype"), place_of("dtype"));
  return result;
}

}  // namespace

Baseline load_baseline(const std::filesystem::path& path) { return parse_baseline(read_yaml_text(path), path); }

Baseline parse_baseline(std::string text, const std::filesystem::path& path) {
  const YamlNode root = YamlNode::parse(text, path.string());
  root.format_version(newest_version);
  root.allow_keys({"version", "config", "tolerance_percent", "cases", "recorded"});
  const std::vector<YamlNode>& nodes = root.at("cases").items();
  if (nodes.size() > max_baseline_cases) {
    nodes[max_baseline_cases].fail(fmt::format("more than the limit of {} cases", max_baseline_cases));
  }
  Baseline baseline{path, std::move(text)};
  std::map<std::string, std::size_t> positions;
  for (const YamlNode& node : nodes) {
    const std::string& name = baseline.cases.emplace_back(case_of(node, root, path.parent_path())).name;
    if (const auto [first, is_new] = positions.emplace(lower_case(name), positions.size()); !is_new) {
      node.fail(fmt::format("the name {} repeats line {}", in_quotes(name), nodes[first->second].line()));
    }
  }
  if (const YamlNode* recorded = root.find("recorded")) {
    for (const YamlNode& entry : recorded->entries()) {
      const auto position = positions.find(lower_case(entry.key()));
      if (position != positions.end()) baseline.cases[position->second].recorded = recording_of(entry);
    }
  }
  return baseline;
}

}  // namespace npusim
