#include "sim/config/config.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <filesystem>
#include <map>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "base/yaml.h"
#include "sim/config/keys.h"

namespace npusim {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t newest_version = 1;
constexpr int max_extends = 16;
constexpr std::int64_t max_sectors_per_line = 4;
// Version 1 of the format has these. No two sources of measurements needed them, so they may be set to no effect.
constexpr std::array<std::string_view, 4> retired_keys = {"launch.mixed_start_ns", "launch.cold_mixed_start_ns",
                                                          "memory.hbm.same_line_bytes", "dma.fixpipe_request_bytes"};

const std::map<std::string, std::string_view>& shipped() {
  static const std::map<std::string, std::string_view> texts = {
#include "shipped_configs.inc"
  };
  return texts;
}

bool is_retired(const std::string& key) { return std::ranges::find(retired_keys, key) != retired_keys.end(); }

bool is_integer(const ConfigKey& key) { return std::holds_alternative<std::int64_t*>(key.field); }

bool accepts(const ConfigKey& key, double value) {
  if (value < key.min || value > key.max) return false;
  if (!is_integer(key)) return true;
  const auto whole = static_cast<std::uint64_t>(value);
  if (key.rule == ConfigKey::Rule::PowerOfTwo && !std::has_single_bit(whole)) return false;
  if (key.rule == ConfigKey::Rule::WholeKibibytes && whole % kibibyte != 0) return false;
  return value == std::floor(value);
}

std::string range_text(const ConfigKey& key) {
  std::string_view kind = is_integer(key) ? "a whole number" : "a number";
  if (key.rule == ConfigKey::Rule::PowerOfTwo) kind = "a power of two";
  if (key.rule == ConfigKey::Rule::WholeKibibytes) kind = "a multiple of 1024";
  return fmt::format("{} from {} to {}", kind, key.min, key.max);
}

// Lays files and overrides over one another, remembering where each key was last set.
class Loader {
 public:
  Loader() : keys_(config_keys(machine_, *timing_)) {}

  // `folder` is where a relative name is looked for; a shipped config has none, and extends only shipped ones.
  void read(const std::string& name, const std::optional<fs::path>& folder, const YamlNode* extended_by, int depth) {
    if (depth > max_extends) {
      extended_by->fail(fmt::format("'extends' goes round in a circle, or deeper than {} files", max_extends));
    }
    std::error_code unreadable;
    const fs::path path = folder.value_or("") / name;
    // A user's ascend.yaml may extend the shipped one of that name.
    const bool is_itself = extended_by != nullptr && fs::equivalent(path, reading_, unreadable);
    const auto text = shipped().find(lower_case(name) + (fs::path(name).has_extension() ? "" : ".yaml"));
    const bool means_shipped = text != shipped().end() && (is_itself || fs::is_directory(path, unreadable));
    if (folder && fs::exists(path, unreadable) && !means_shipped) {
      reading_ = path;
      apply_file(read_yaml_text(path), path.string(), path.parent_path(), depth);
      if (!named_) machine_.name = path.stem();
    } else if (text != shipped().end()) {
      apply_file(text->second, text->first, std::nullopt, depth);
    } else {
      const std::string message = fmt::format("config {} is neither a file nor a shipped config; {}", in_quotes(name),
                                              suggestion(name, shipped_configs()));
      if (extended_by != nullptr) extended_by->fail(message);
      throw InputError(message);
    }
  }

  void override_with(const std::string& assignment) {
    const auto equals = assignment.find('=');
    if (equals == std::string::npos) throw InputError(fmt::format("--set: {} is not key=value", in_quotes(assignment)));
    const std::string key = lower_case(trimmed(assignment.substr(0, equals)));
    if (is_retired(key)) return timing_->retired_keys.push_back(key);
    set(key, assignment.substr(equals + 1), "--set");
  }

  Machine finish() {
    for (const ConfigKey& key : keys_) require_right_architecture(key);
    const Bytes line = machine_.l2_line_bytes;
    const Bytes sector = timing_->memory.sector_bytes;
    require(machine_.vector_cores >= 2 * machine_.cube_cores, "chip.vector_cores", "chip.cube_cores",
            fmt::format("{} cube cores need at least twice as many vector cores, not {}", machine_.cube_cores,
                        machine_.vector_cores));
    require(sector <= line && line <= max_sectors_per_line * sector, "memory.l2.sector_bytes", "memory.l2.line_bytes",
            fmt::format("a line of {} B must hold 1 to {} sectors of {} B", line, max_sectors_per_line, sector));
    require(timing_->cube.min_latency_cycles <= timing_->cube.max_latency_cycles, "cube.min_latency_cycles",
            "cube.max_latency_cycles",
            fmt::format("{} exceeds {}", timing_->cube.min_latency_cycles, timing_->cube.max_latency_cycles));
    machine_.timing = timing_;
    return machine_;
  }

 private:
  void apply_file(std::string_view text, const std::string& name, const std::optional<fs::path>& folder, int depth) {
    const YamlNode root = YamlNode::parse(text, name);
    if (root.is_null()) root.fail("the config is empty; start with 'extends: ascend.yaml'");
    root.format_version(newest_version);
    // Without `extends` the default fills the gaps, so that a config stays whole when a later release adds keys.
    if (const YamlNode* base = root.find("extends")) {
      read(base->text(), folder, base, depth + 1);
    } else if (folder) {
      read(default_config, std::nullopt, &root, 0);
    }
    set_before_file_ = assignments_;
    lines_ = split(text, '\n');
    named_ = root.find("name") != nullptr;
    if (const YamlNode* chosen = root.find("architecture")) choose_architecture(*chosen);
    for (const YamlNode& entry : root.entries()) {
      const std::string key = lower_case(entry.key());
      if (key == "name") {
        machine_.name = entry.text();
      } else if (key != "version" && key != "extends" && key != "architecture") {
        apply_entry(entry, key);
      }
    }
  }

  void choose_architecture(const YamlNode& name) {
    const Architecture& chosen = parse_architecture(name.text(), name.place() + ": 'architecture'");
    if (chosen.generation == machine_.generation) return;
    architecture_place_ = name.place();
    machine_.generation = chosen.generation;
    set_before_architecture_ = assignments_;
  }

  void require_right_architecture(const ConfigKey& key) {
    const auto& [order, place] = origins_[key.name];
    if (key.applies_to(machine_) && key.only_on && order <= set_before_architecture_) {
      const Architecture& chosen = machine_.architecture();
      throw InputError(fmt::format("{}: 'architecture' is {}, whose '{}' is not set; write 'extends: {}'",
                                   architecture_place_, chosen.name, key.name, chosen.default_config));
    }
    if (key.applies_to(machine_) || order <= set_before_architecture_) return;
    const Architecture& owner = architecture_of(key.only_on.value_or(machine_.generation));
    throw InputError(fmt::format("{}: '{}' is for {} ({}); {} has no such part", place, key.name, owner.chip,
                                 owner.default_config, machine_.architecture().chip));
  }

  void apply_entry(const YamlNode& node, const std::string& key) {
    const auto is_inside = [&](const ConfigKey& known) { return known.name.starts_with(key + "."); };
    if (std::ranges::any_of(keys_, is_inside)) {
      for (const YamlNode& entry : node.entries()) apply_entry(entry, key + "." + lower_case(entry.key()));
    } else if (is_retired(key)) {
      timing_->retired_keys.push_back(key);
    } else {
      find_key(key, node.place());
      // Once nested and once with dots, which YAML takes for two keys.
      if (const auto& [order, place] = origins_[key]; order > set_before_file_)
        node.fail(fmt::format("'{}' is given twice; the first is at {}", key, place));
      set(key, node.text(), node.place());
      if (node.line() <= std::ssize(lines_) && lines_[node.line() - 1].find("# [assumed]") != std::string::npos)
        timing_->assumed_keys.push_back(key);
    }
  }

  const ConfigKey& find_key(const std::string& name, const std::string& place) const {
    const auto found = std::ranges::find(keys_, name, &ConfigKey::name);
    if (found != keys_.end()) return *found;
    // Suggest among the names at the first level that does not match.
    std::string prefix;
    std::vector<std::string> siblings;
    for (const std::string& part : split(name + ".?", '.')) {
      std::vector<std::string> level = names_under(prefix);
      if (level.empty()) break;
      siblings = std::move(level);
      if (std::ranges::find(siblings, part) == siblings.end()) {
        throw InputError(fmt::format("{}: unknown key {}; {}{}", place, in_quotes(name),
                                     prefix.empty() ? "" : fmt::format("under '{}' ", prefix),
                                     suggestion(part, siblings)));
      }
      prefix += part + ".";
    }
    throw InputError(fmt::format("{}: unknown key {}; '{}' takes a value, not keys", place, in_quotes(name),
                                 prefix.substr(0, prefix.size() - 1)));
  }

  std::vector<std::string> names_under(const std::string& prefix) const {
    std::vector<std::string> names;
    for (const ConfigKey& key : keys_) {
      if (!key.name.starts_with(prefix)) continue;
      std::string part = split(key.name.substr(prefix.size()), '.').front();
      if (std::ranges::find(names, part) == names.end()) names.push_back(std::move(part));
    }
    return names;
  }

  void set(const std::string& name, const std::string& text, const std::string& place) {
    const ConfigKey& key = find_key(name, place);
    const auto value = parse_real(text);
    if (!value || !accepts(key, *value)) {
      throw InputError(fmt::format("{}: '{}' is {}; expected {}", place, name, in_quotes(text), range_text(key)));
    }
    std::visit([&]<class T>(T* field) { *field = static_cast<T>(*value); }, key.field);
    origins_[name] = {++assignments_, place};
    std::erase(timing_->assumed_keys, name);
  }

  // Blames whichever of the two keys was set last.
  void require(bool holds, const std::string& first, const std::string& second, const std::string& reason) {
    if (holds) return;
    const std::string& place = std::max(origins_[first], origins_[second]).second;
    throw InputError(fmt::format("{}: '{}' and '{}' disagree: {}", place, first, second, reason));
  }

  Machine machine_;
  std::shared_ptr<Timing> timing_ = std::make_shared<Timing>();
  std::vector<ConfigKey> keys_;
  std::map<std::string, std::pair<int, std::string>> origins_;
  int assignments_ = 0;
  int set_before_file_ = 0;
  int set_before_architecture_ = 0;
  std::string architecture_place_;
  fs::path reading_;
  std::vector<std::string> lines_;  // of the file being applied
  bool named_ = false;
};

}  // namespace

Machine load_machine(const std::string& name, const std::vector<std::string>& overrides) {
  Loader loader;
  loader.read(name, fs::path(), nullptr, 0);
  for (const std::string& assignment : overrides) loader.override_with(assignment);
  return loader.finish();
}

std::vector<std::string> shipped_configs() {
  std::vector<std::string> names;
  for (const auto& [name, text] : shipped()) names.push_back(name);
  return names;
}

std::vector<ConfigValue> config_values(const Machine& machine) {
  Machine copy = machine;
  Timing timing = *machine.timing;
  std::vector<ConfigValue> values;
  for (const ConfigKey& key : config_keys(copy, timing)) {
    if (!key.applies_to(machine)) continue;
    const double value = std::visit([](const auto* field) { return static_cast<double>(*field); }, key.field);
    values.push_back({key.name, value, key.min, key.max, is_integer(key)});
  }
  return values;
}

}  // namespace npusim
