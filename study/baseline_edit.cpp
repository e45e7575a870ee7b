// Edits a baseline line by line, since a YAML emitter would lose its comments and layout.

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/yaml.h"
#include "study/baseline.h"

namespace npusim {
namespace {

namespace fs = std::filesystem;
using Lines = std::vector<std::string>;

bool is_filler(const std::string& line) {
  const std::string_view content = trimmed(line);
  return content.empty() || content.starts_with('#') || content == "..." || content == "---";
}

std::string indent_of(const std::string& line) { return line.substr(0, line.find_first_not_of(' ')); }

// With the spaces before it; empty if the line has none.
std::string comment_of(const std::string& line) {
  const auto hash = line.find(" #");
  return hash == std::string::npos ? "" : line.substr(line.find_last_not_of(' ', hash) + 1);
}

std::string_view key_of(const std::string& line) { return trimmed(std::string_view(line).substr(0, line.find(':'))); }

struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;
};

class Document {
 public:
  explicit Document(const Baseline& baseline)
      : root_(YamlNode::parse(baseline.text, baseline.path.string())),
        line_end_(baseline.text.find("\r\n") == std::string::npos ? "\n" : "\r\n") {
    for (std::size_t start = 0; start < baseline.text.size();) {
      const std::size_t end = std::min(baseline.text.find('\n', start), baseline.text.size());
      std::string& line = lines_.emplace_back(baseline.text.substr(start, end - start));
      if (line.ends_with('\r')) line.pop_back();
      start = end + 1;
    }
  }

  const YamlNode& root() const { return root_; }
  const Lines& lines() const { return lines_; }
  std::size_t index(const YamlNode& node) const { return std::min<std::size_t>(node.line(), lines_.size()) - 1; }
  Lines part(Span span) const { return {lines_.begin() + span.begin, lines_.begin() + std::max(span.begin, span.end)}; }

  // Comments and empty lines at the end belong to what follows.
  Span content(Span span) const {
    while (span.end > span.begin + 1 && is_filler(lines_[span.end - 1])) --span.end;
    return span;
  }

  Span section(const YamlNode& node) const {
    const YamlNode* next = &node + 1;
    const bool is_last = &node == &root_.entries().back();
    return content({index(node), std::max(index(node) + 1, is_last ? lines_.size() : index(*next))});
  }

  // Whether the node's value stands on the lines below its key, one child after another.
  bool is_block(const YamlNode& node) const {
    const Span span = section(node);
    const auto opens_flow = [](std::string_view text) { return text.starts_with('{') || text.starts_with('['); };
    const std::string& first = lines_[span.begin];
    if (opens_flow(trimmed(std::string_view(first).substr(first.find(':') + 1)))) return false;
    const Lines rest = part({span.begin + 1, span.end});
    const auto child = std::ranges::find_if_not(rest, is_filler);
    return child == rest.end() || !opens_flow(trimmed(*child));
  }

  std::string replaced(Span span, const Lines& replacement) const {
    std::string text;
    for (const Lines& lines : {part({0, span.begin}), replacement, part({span.end, lines_.size()})}) {
      for (const std::string& line : lines) text += line + line_end_;
    }
    return text;
  }

 private:
  YamlNode root_;
  std::string line_end_;
  Lines lines_;
};

std::string flow_map(const std::map<std::string, std::int64_t>& figures) {
  Lines entries;
  for (const auto& [name, value] : figures) entries.push_back(fmt::format("{}: {}", name, value));
  return "{" + joined(entries, ", ") + "}";
}

// With no '#' as such, which comment_of() would take for a comment.
std::string quoted_text(std::string_view text) {
  std::string result = "\"";
  for (const char letter : text) {
    const bool is_plain = static_cast<unsigned char>(letter) >= ' ' && letter != '#';
    if (letter == '"' || letter == '\\') result += '\\';
    result += is_plain ? std::string(1, letter) : fmt::format("\\x{:02x}", letter);
  }
  return result + '"';
}

std::string at_text(const Place& place) {
  return place.file.empty() ? "" : fmt::format("at: {}, ", quoted_text(fmt::format("{}:{}", place.file, place.line)));
}

// What only a user's own code has.
Lines explanation_lines(const Recording& recording, const std::string& indent) {
  const Profile& profile = recording.profile;
  Lines lines;
  if (!profile.lost_cycles.empty()) lines.push_back("lost_cycles: " + flow_map(profile.lost_cycles));
  if (!recording.sources.empty()) lines.emplace_back("sources:");
  for (const auto& [file, digest] : recording.sources)
    lines.push_back(fmt::format(R"(  {}: "{}")", quoted_text(file), digest));
  if (!profile.lines.empty()) lines.emplace_back("lines:");
  for (const auto& [place, cycles] : profile.lines) {
    lines.push_back(fmt::format("  - {{{}cycles: {}{}}}", at_text(place), cycles,
                                profile.code.contains(place) ? ", code: " + quoted_text(profile.code.at(place)) : ""));
  }
  if (!profile.waits.empty()) lines.emplace_back("waits:");
  for (const auto& [wait, cycles] : profile.waits) {
    lines.push_back(fmt::format("  - {{pipe: {}, cause: {}, for: {}, {}cycles: {}}}", wait.pipe, wait.cause,
                                quoted_text(wait.reason), at_text(wait.place), cycles));
  }
  for (std::string& line : lines) line.insert(0, indent);
  return lines;
}

void append(Lines& lines, const Lines& more) { lines.insert(lines.end(), more.begin(), more.end()); }

// Comments in `old` are carried over.
Lines recording_lines(const std::string& name, const Recording& recording, const std::string& indent,
                      const Lines& old) {
  const std::string inner = indent + "  ";
  Lines lines = {
      fmt::format("{}{}:", indent, yaml_scalar(name)),
      fmt::format("{}cycles: {}", inner, recording.profile.cycles),
      fmt::format("{}busy_cycles: {}", inner, flow_map(recording.profile.busy_cycles)),
      fmt::format("{}traffic_bytes: {}", inner, flow_map(recording.profile.traffic_bytes)),
      fmt::format("{}tiling: {}", inner, yaml_scalar(recording.tiling)),
      fmt::format(R"({}with: {{npusim: "{}", clock_mhz: {}, config: "{}", problem: "{}"}})", inner,
                  recording.npusim_version, recording.profile.clock_mhz, recording.config_digest,
                  recording.problem_digest),
  };
  append(lines, explanation_lines(recording, inner));
  Lines comments;
  for (const std::string& line : old) {
    const auto same = std::ranges::find(lines, key_of(line), key_of);
    if (!is_filler(line) && same != lines.end()) {
      if (comment_of(*same).empty()) *same += comment_of(line);
    } else if (trimmed(line).starts_with('#')) {
      comments.push_back(line);
    }
  }
  lines.insert(lines.begin() + 1, comments.begin(), comments.end());
  return lines;
}

// The edits assume block style. This catches any layout that they have misread.
Baseline reread(const std::string& text, const Baseline& old, const std::function<bool(const Baseline&)>& is_right) {
  try {
    if (Baseline edited = parse_baseline(text, old.path); is_right(edited)) return edited;
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): reported below, for the file as it was typed
  }
  throw InputError(
      fmt::format("{}: cannot edit this layout; write the top level, 'cases' and 'recorded' in block "
                  "style, one entry to a line, without aliases",
                  old.path.string()));
}

Lines case_lines(const std::string& name, const Workload& workload, const fs::path& path, const std::string& indent) {
  const auto from_baseline = [&](const fs::path& file) {
    return (fs::is_regular_file(file) ? fs::proximate(file, fs::absolute(path).parent_path()) : file).string();
  };
  const bool is_warm = workload.l2 == L2State::Warm;
  const Assignments fields = {
      {"kernel", workload.kernel},
      {"case", from_baseline(workload.case_file)},
      {"program", from_baseline(workload.program)},
      {"config", from_baseline(workload.config)},
      {"dtype", std::string(workload.dtype ? name_of(*workload.dtype) : "")},
      {"params", assignments_text(workload.params)},
      {"tiling", assignments_text(workload.tiling)},
      {"l2", is_warm == !workload.program.empty() ? ""
             : is_warm                            ? "warm"
                                                  : "cold"},
  };
  Lines lines = {fmt::format("{}- name: {}", indent, yaml_scalar(name))};
  for (const auto& [key, value] : fields) {
    if (!value.empty()) lines.push_back(fmt::format("{}  {}: {}", indent, key, yaml_scalar(value)));
  }
  Lines words(workload.arguments.size());
  std::ranges::transform(workload.arguments, words.begin(), quoted_text);
  if (!words.empty()) lines.push_back(fmt::format("{}  arguments: [{}]", indent, joined(words, ", ")));
  if (!workload.defines.empty()) lines.push_back(indent + "  defines:");
  for (const auto& [macro, value] : workload.defines)
    lines.push_back(fmt::format("{}    {}: {}", indent, yaml_scalar(macro), yaml_scalar(value)));
  return lines;
}

}  // namespace

std::string with_recordings(const Baseline& baseline, const std::map<std::string, Recording>& recordings) {
  const Document document(baseline);
  const YamlNode* section = document.root().find("recorded");
  const std::string margin = indent_of(document.lines()[document.index(document.root().at("cases"))]);
  const std::size_t end = document.section(document.root().entries().back()).end;
  const Span span = section != nullptr ? document.section(*section) : Span{end, end};
  const auto wanted = [&](const BaselineCase& entry) {
    return recordings.contains(entry.name) ? recordings.at(entry.name) : entry.recorded;
  };
  std::map<std::string, const BaselineCase*> unwritten;
  for (const BaselineCase& entry : baseline.cases) unwritten[lower_case(entry.name)] = &entry;

  Lines lines = {margin + "recorded:" + (section != nullptr ? comment_of(document.lines()[span.begin]) : "")};
  std::string indent = margin + "  ";
  if (section == nullptr) lines.insert(lines.begin(), {"", margin + "# Written by npusim regress --update."});
  if (section != nullptr && !section->entries().empty() && document.is_block(*section)) {
    const std::vector<YamlNode>& entries = section->entries();
    lines = document.part({span.begin, document.index(entries.front())});
    indent = indent_of(document.lines()[document.index(entries.front())]);
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const std::size_t next = i + 1 < entries.size() ? document.index(entries[i + 1]) : span.end;
      const Span old = document.content({document.index(entries[i]), next});
      if (const auto found = unwritten.extract(lower_case(entries[i].key()))) {
        const BaselineCase& entry = *found.mapped();
        append(lines, wanted(entry) == entry.recorded
                          ? document.part(old)
                          : recording_lines(entry.name, *wanted(entry), indent, document.part(old)));
      }
      append(lines, document.part({old.end, next}));
    }
  }
  for (const BaselineCase& entry : baseline.cases) {
    if (unwritten.contains(lower_case(entry.name)) && wanted(entry)) {
      append(lines, recording_lines(entry.name, *wanted(entry), indent, {}));
    }
  }
  return reread(document.replaced(span, lines), baseline,
                [&](const Baseline& edited) {
                  return std::ranges::equal(edited.cases, baseline.cases, {}, &BaselineCase::recorded, wanted);
                })
      .text;
}

Baseline with_new_case(const fs::path& path, const std::string& name, const Workload& workload,
                       std::optional<double> tolerance_percent) {
  std::error_code unreadable;
  const Baseline baseline =
      fs::exists(path, unreadable)
          ? load_baseline(path)
          : parse_baseline(fmt::format("version: 1\ntolerance_percent: {}\n\ncases:\n", default_tolerance_percent),
                           path);
  for (const BaselineCase& entry : baseline.cases) {
    if (lower_case(entry.name) != lower_case(name)) continue;
    throw InputError(fmt::format("{}: there is already a case named {}", entry.workload.place, in_quotes(entry.name)));
  }
  const Document document(baseline);
  const YamlNode& cases = document.root().at("cases");
  const Span span = document.section(cases);
  const std::string margin = indent_of(document.lines()[span.begin]);
  Lines lines = baseline.cases.empty() ? Lines{margin + "cases:" + comment_of(document.lines()[span.begin])}
                                       : document.part(span);
  const auto item = std::ranges::find_if(lines, [](const std::string& line) { return trimmed(line).starts_with('-'); });
  const std::string indent = item != lines.end() ? indent_of(*item) : margin + "  ";
  append(lines, case_lines(name, workload, path, indent));
  if (tolerance_percent) lines.push_back(fmt::format("{}  tolerance_percent: {}", indent, *tolerance_percent));
  const std::string text = document.replaced(span, lines);
  if (baseline.cases.empty() || document.is_block(cases)) return parse_baseline(text, path);
  cases.fail("cannot add to this layout; write 'cases' in block style, each case after a dash");
}

}  // namespace npusim
