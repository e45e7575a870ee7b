#include "base/yaml.h"

#include <fmt/format.h>
#include <yaml-cpp/emitter.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <sstream>

#include <span>
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace npusim {
namespace {

// The parser's messages do not name what editors and web pages leave unseen.
std::string likely_cause(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> causes = {{
      {"```", "a Markdown fence; delete it"},
      {"\u00A0", "a no-break space; type a plain one"},
      {"\t", "a tab; indent with spaces"},
  }};
  for (const auto& [mark, cause] : causes) {
    const std::size_t at = text.find(mark);
    if (at != std::string_view::npos) {
      return fmt::format(" (line {} has {})", std::ranges::count(text.substr(0, at), '\n') + 1, cause);
    }
  }
  return "";
}

// Such a file would otherwise get the parser's complaint about its first colon.
void refuse_other_formats(const std::filesystem::path& path) {
  constexpr std::string_view source =
      "source code; name it as 'source' in a case file, or run a whole program with `npusim exec`";
  static const std::map<std::string, std::string_view> formats = {
      {".asc", source},
      {".cpp", source},
      {".cc", source},
      {".cce", source},
      {".h", source},
      {".onnx", "a model; run it with `npusim onnx`"},
      {".csv", "a table; `npusim validate` and `npusim replay` read those"}};
  const auto found = formats.find(lower_case(path.extension().string()));
  if (found == formats.end()) return;
  throw InputError(fmt::format("{}: expected a YAML file, but this is {}", path.string(), found->second));
}

}  // namespace

// Builds the tree from the parser's events, so that the limits apply before the memory is spent.
class YamlNode::Builder : public YAML::EventHandler {
 public:
  explicit Builder(const std::string& file_name) { root_.file_ = std::make_shared<const std::string>(file_name); }

  YamlNode take_root() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { attach(make(Kind::Null, mark), anchor); }

  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    YamlNode node = make(Kind::Scalar, mark);
    node.text_ = value;
    attach(std::move(node), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const YamlNode alias = make(Kind::Null, mark);
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) alias.fail("an alias cannot refer to a node that contains it");
    attach(counted_copy(found->second, alias, open_.size()), YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(make(Kind::List, mark), anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(make(Kind::Map, mark), anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    YamlNode node;
    YAML::anchor_t anchor;
    std::optional<YamlNode> pending_key;
    std::map<std::string, int> key_lines;
  };

  YamlNode make(Kind kind, const YAML::Mark& mark) {
    YamlNode node;
    node.kind_ = kind;
    node.line_ = mark.line + 1;
    node.file_ = root_.file_;
    count(node, node, open_.size());
    return node;
  }

  void count(const YamlNode& node, const YamlNode& blamed, std::size_t depth) {
    if (depth > max_yaml_depth) blamed.fail(fmt::format("nested deeper than the limit of {}", max_yaml_depth));
    if (++nodes_ > max_yaml_nodes) blamed.fail(fmt::format("more than the limit of {} values", max_yaml_nodes));
    copied_text_ += std::ssize(node.text_) + std::ssize(node.key_);
    if (copied_text_ > max_yaml_bytes)
      blamed.fail(fmt::format("aliases expand past the limit of {} B", max_yaml_bytes));
  }

  void count_tree(const YamlNode& node, const YamlNode& blamed, std::size_t depth) {
    count(node, blamed, depth);
    for (const YamlNode& child : node.children_) count_tree(child, blamed, depth + 1);
  }

  YamlNode counted_copy(const YamlNode& node, const YamlNode& blamed, std::size_t depth) {
    count_tree(node, blamed, depth);
    return node;
  }

  void open(YamlNode node, YAML::anchor_t anchor) { open_.push_back({std::move(node), anchor, {}, {}}); }

  void close() {
    Open finished = std::move(open_.back());
    open_.pop_back();
    if (finished.node.is_map()) merge(finished);
    attach(std::move(finished.node), finished.anchor);
  }

  // `<<` brings in the entries of other maps. The map's own keys win, then those of the earlier map.
  static void merge(Open& map) {
    std::vector<YamlNode>& entries = map.node.children_;
    const auto found = std::ranges::find(entries, "<<", &YamlNode::key_);
    if (found == entries.end()) return;
    YamlNode merged = std::move(*found);
    auto place = entries.erase(found) - entries.begin();
    for (YamlNode& source : merged.is_list() ? std::span(merged.children_) : std::span(&merged, 1)) {
      if (!source.is_map()) source.fail_expecting("a map, or a list of maps");
      std::erase_if(source.children_, [&](const YamlNode& entry) {
        return !map.key_lines.emplace(lower_case(entry.key_), entry.line_).second;
      });
      entries.insert(entries.begin() + place, source.children_.begin(), source.children_.end());
      place += std::ssize(source.children_);
    }
  }

  void attach(YamlNode node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = counted_copy(node, node, 0);
    if (open_.empty()) {
      if (!root_.is_null() && !node.is_null()) node.fail("a second YAML document begins here; keep one");
      if (!node.is_null()) root_ = std::move(node);
    } else if (open_.back().node.is_list()) {
      open_.back().node.children_.push_back(std::move(node));
    } else {
      attach_to_map(open_.back(), std::move(node));
    }
  }

  static void attach_to_map(Open& map, YamlNode node) {
    if (!map.pending_key) {
      if (!node.is_scalar()) node.fail("a key must be a word");
      const auto [first, is_new] = map.key_lines.emplace(lower_case(node.text_), node.line_);
      if (!is_new) node.fail(fmt::format("key {} repeats line {}", in_quotes(node.text_), first->second));
      map.pending_key = std::move(node);
      return;
    }
    node.key_ = std::move(map.pending_key->text_);
    node.line_ = map.pending_key->line_;
    if (node.is_list()) {
      for (YamlNode& item : node.children_) item.key_ = node.key_.substr(0, longest_inherited_key);
    }
    map.pending_key.reset();
    map.node.children_.push_back(std::move(node));
  }

  static constexpr std::size_t longest_inherited_key = 64;

  YamlNode root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, YamlNode> anchors_;
  std::int64_t nodes_ = 0;
  Bytes copied_text_ = 0;
};

std::string read_yaml_text(const std::filesystem::path& path) {
  refuse_other_formats(path);
  std::string text = read_file(path, max_yaml_bytes);
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return text;
}

YamlNode YamlNode::load(const std::filesystem::path& path) { return parse(read_yaml_text(path), path.string()); }

YamlNode YamlNode::parse(std::string_view text, const std::string& file_name) {
  std::istringstream stream{std::string(text)};
  Builder builder(file_name);
  try {
    YAML::Parser parser(stream);
    // The parser can yield empty documents for ever on a stray comma, so only a few more are looked for.
    for (int documents = 0; documents < 16 && parser.HandleNextDocument(builder);) ++documents;
  } catch (const YAML::Exception& error) {
    throw InputError(
        fmt::format("{}:{}: not valid YAML: {}{}", file_name, error.mark.line + 1, error.msg, likely_cause(text)));
  }
  return builder.take_root();
}

std::string YamlNode::place() const { return fmt::format("{}:{}", *file_, line_); }

void YamlNode::fail(std::string_view message) const { throw InputError(fmt::format("{}: {}", place(), message)); }

void YamlNode::fail_expecting(std::string_view expected) const {
  std::string found = in_quotes(text_);
  if (is_null()) found = "empty";
  if (is_list()) found = "a list";
  if (is_map()) found = "a map";
  fail(fmt::format("{} is {}; expected {}", key_.empty() ? "the content" : in_quotes(key_), found, expected));
}

YamlNode YamlNode::with_text(std::string text) const {
  YamlNode copy = *this;
  copy.text_ = std::move(text);
  return copy;
}

YamlNode YamlNode::with_children(std::vector<YamlNode> children) const {
  YamlNode copy = *this;
  copy.children_ = std::move(children);
  return copy;
}

const std::string& YamlNode::text() const {
  if (!is_scalar()) fail_expecting("a single value");
  return text_;
}

std::int64_t YamlNode::integer(std::int64_t min, std::int64_t max) const {
  const auto value = parse_integer(text_);
  if (!value || *value < min || *value > max) fail_expecting(fmt::format("a whole number from {} to {}", min, max));
  return *value;
}

double YamlNode::real(double min, double max) const {
  const auto value = parse_real(text_);
  if (!value || *value < min || *value > max) fail_expecting(fmt::format("a number from {} to {}", min, max));
  return *value;
}

bool YamlNode::flag() const {
  const auto value = parse_flag(text_);
  if (!value) fail_expecting("true or false");
  return *value;
}

std::size_t YamlNode::choice(const std::vector<std::string>& choices) const {
  const auto found = std::ranges::find(choices, lower_case(trimmed(text_)));
  if (found == choices.end()) fail_expecting("one of " + joined(choices, ", "));
  return static_cast<std::size_t>(found - choices.begin());
}

const std::vector<YamlNode>& YamlNode::items() const {
  if (!is_list() && !is_null()) fail_expecting("a list");
  return children_;
}

const std::vector<YamlNode>& YamlNode::entries() const {
  if (!is_map() && !is_null()) fail_expecting("a map of 'key: value' entries");
  return children_;
}

const YamlNode* YamlNode::find(std::string_view key) const {
  for (const YamlNode& entry : entries()) {
    if (lower_case(entry.key_) == key) return &entry;
  }
  return nullptr;
}

const YamlNode& YamlNode::at(std::string_view key) const {
  const YamlNode* entry = find(key);
  if (entry == nullptr) fail(fmt::format("key '{}' is missing", key));
  return *entry;
}

void YamlNode::allow_keys(const std::vector<std::string>& known) const {
  for (const YamlNode& entry : entries()) {
    if (std::ranges::find(known, lower_case(entry.key_)) == known.end()) {
      entry.fail(fmt::format("unknown key {}; {}", in_quotes(entry.key_), suggestion(entry.key_, known)));
    }
  }
}

std::int64_t YamlNode::format_version(std::int64_t newest) const {
  const YamlNode* version = find("version");
  if (version == nullptr) return 1;
  if (parse_integer(version->text_) > newest) {
    version->fail(
        fmt::format("'version' is {}, but this npusim reads up to {}; upgrade npusim", version->text_, newest));
  }
  return version->integer(1, newest);
}

std::string yaml_scalar(const std::string& text) {
  YAML::Emitter emitter;
  emitter << text;
  return emitter.c_str();
}

}  // namespace npusim
