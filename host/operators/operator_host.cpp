#include "host/operators/operator_host.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "base/files.h"
#include "base/text.h"
#include "host/operators/encoding.h"
#include "runtime/code_lines.h"

namespace npusim::operators {
namespace fs = std::filesystem;
namespace {

constexpr Bytes largest_reply = 64 * mebibyte;
constexpr std::size_t log_lines_shown = 20;
constexpr std::size_t longest_log_line = 600;
// A tiling function takes microseconds, so its limits can be far below a launch's.
constexpr double processor_share = 1.0 / 6;
constexpr double least_clock_seconds = 5;
constexpr std::uint64_t missing_object_bytes = 32;

// Its end, where the reason for a failure is.
std::string log_text(const std::string& output) {
  const std::size_t most = log_lines_shown * longest_log_line;
  std::vector<std::string> lines = split(std::string_view(output).substr(std::max(output.size(), most) - most), '\n');
  std::erase(lines, "");
  std::string text;
  for (std::string line : std::span(lines).last(std::min(lines.size(), log_lines_shown))) {
    std::ranges::replace_if(line, [](unsigned char letter) { return letter < ' '; }, ' ');
    text += "\n  " + line.substr(0, longest_log_line);
  }
  return text.empty() ? "" : "; it logged:" + text;
}

std::string lines_text(const Crash& crash, const fs::path& program) {
  std::vector<CodeAddress> frames;
  for (const std::uint64_t frame : crash.frames) {
    if (frame != 0) frames.push_back({program, frame});
  }
  std::string text;
  for (const Location& line : users_lines(frames)) {
    text += fmt::format("{} {}:{}", text.empty() ? " at" : ", from", line.file, line.line);
  }
  return text;
}

}  // namespace

OperatorHost::OperatorHost(Folder folder, const std::string& type, const compiler::Words& preprocessor_options,
                           double patience)
    : folder_(std::move(folder)), patience_(patience) {
  // For a type that no source names, they all run, to say which there are.
  const bool is_named = std::ranges::any_of(folder_.host_sources(type), [&](const fs::path& source) {
    return read_file(source, largest_source).find("OP_ADD") != std::string::npos;
  });
  HostBuild build(folder_, is_named ? type : "", preprocessor_options);
  program_ = build.link();
  describe(type);
  // Families of operators keep their functions with one member.
  bool grew = !definition_.has_tiling && build.add_registration(definition_.type, {"IMPL_OP_OPTILING", "IMPL_OP"});
  inference_errors_ = build.inference_errors();
  try {
    if (!definition_.infers_shapes && build.add_registration(definition_.type, {"IMPL_OP_INFERSHAPE"})) grew = true;
  } catch (const InputError& error) {
    inference_errors_ = error.what();
  }
  if (grew) {
    program_ = build.link();
    describe(type);
  }
  if (!definition_.has_tiling) {
    throw InputError(
        fmt::format("{} has no tiling function for {}; no source in op_host/ registers one with "
                    "SetTiling or IMPL_OP_OPTILING",
                    definition_.type, architecture_of(folder_.generation()).chip));
  }
}

void OperatorHost::describe(const std::string& type) {
  const std::vector<Definition> all = ask({}, Call::Task::Describe).definitions;
  std::vector<std::string> types(all.size());
  std::ranges::transform(all, types.begin(), &Definition::type);
  const std::string folder = folder_.path().string();
  if (all.empty()) throw InputError(fmt::format("{}/op_host defines no operator: no source has OP_ADD", folder));
  if (type.empty() && all.size() > 1) {
    throw InputError(fmt::format("{} defines several operators; give 'type', one of {}", folder, joined(types, ", ")));
  }
  const auto found = type.empty() ? all.begin() : std::ranges::find(all, type, &Definition::type);
  if (found == all.end()) {
    throw InputError(fmt::format("'type' is {}, but {} defines only {}", in_quotes(type), folder, joined(types, ", ")));
  }
  definition_ = *found;
  if (definition_.other_chips.empty()) return;
  std::string advice;
  for (const Architecture& other : architectures) {
    if (std::ranges::count(definition_.other_chips, names_of(other.generation).configs[0]) == 0) continue;
    advice = fmt::format("; use --config {}", other.default_config);
  }
  throw InputError(fmt::format("{} is not defined for {} ({}), only for {}{}", definition_.type,
                               architecture_of(folder_.generation()).chip, names_of(folder_.generation()).configs[0],
                               joined(definition_.other_chips, ", "), advice));
}

CallTensors OperatorHost::infer_types(Call call) const { return ask(std::move(call), Call::Task::InferTypes).outputs; }

CallTensors OperatorHost::infer_shapes(Call call) const {
  if (!definition_.infers_shapes && !inference_errors_.empty()) {
    throw InputError("give the outputs' shapes, since the operator's inference is not usable: " + inference_errors_);
  }
  return ask(std::move(call), Call::Task::InferShapes).outputs;
}

Tiling OperatorHost::tile(Call call) const { return ask(std::move(call), Call::Task::Tile).tiling; }

Reply OperatorHost::ask(Call call, Call::Task task) const {
  call.task = task;
  call.type = definition_.type;
  const auto& configs = names_of(folder_.generation()).configs;
  call.configs = {configs.begin(), configs.end()};
  const compiler::Scratch scratch;
  write_file(scratch / "call", encode(call));
  Process::Outcome outcome;
  try {
    outcome = Process({program_.path, scratch / "call", scratch / "reply", scratch / "crash",
                       fmt::format("{:.0f}", std::ceil(patience_ * processor_share * 1e3)),
                       fmt::format("{:.0f}", std::max(patience_, least_clock_seconds))})
                  .wait();
  } catch (const std::system_error& error) {
    throw InputError(
        fmt::format("cannot start the operator's host code: {}; set NPUSIM_CACHE_DIR to a folder in "
                    "which programs may run",
                    error.what()));
  }

  const std::string name = call.type.empty() ? "the operator" : call.type;
  if (std::error_code absent; outcome.succeeded && exists(scratch / "reply", absent)) {
    // As on the real host.
    if (std::getenv("ASCEND_SLOG_PRINT_TO_STDOUT") != nullptr) std::fputs(outcome.output.c_str(), stderr);
    try {
      Reply reply = decode<Reply>(read_file(scratch / "reply", largest_reply));
      if (reply.failure.empty()) return reply;
      throw InputError(fmt::format("{} refuses this input: {}{}", name, reply.failure,
                                   outcome.output.empty() ? ", and logged nothing" : log_text(outcome.output)));
    } catch (const nlohmann::json::exception&) {  // NOLINT(bugprone-empty-catch): it ended without an answer
    }
  }
  std::string ending = "ended without an answer";
  if (std::error_code absent; fs::file_size(scratch / "crash", absent) == sizeof(Crash)) {
    Crash crash;
    std::memcpy(&crash, read_file(scratch / "crash", sizeof(crash)).data(), sizeof(crash));
    ending = explain(crash);
  }
  constexpr std::array tasks = {"definition", "inference of types", "inference of shapes", "tiling function"};
  throw InputError(fmt::format("the {} of {} {}{}", tasks.at(index_of(task)), name, ending, log_text(outcome.output)));
}

std::string OperatorHost::explain(const Crash& crash) const {
  const std::string lines = lines_text(crash, program_.path);
  const auto missing = program_.missing.find(crash.address - crash.address % missing_object_bytes);
  if (missing != program_.missing.end()) return fmt::format("needs{} {}", lines, missing->second);
  switch (crash.signal) {
    case 0:
      return "called exit" + lines;
    case SIGPROF:
      return fmt::format("did not return within {:.3g} s of processor time, a sixth of timeout_s; it was{}",
                         patience_ * processor_share, lines.empty() ? " in a library" : lines);
    case SIGALRM:
      return fmt::format("did not return within timeout_s; it was waiting{}", lines);
    case SIGXFSZ:
      return "printed without end" + lines;
    case SIGFPE:
      return "divided by zero" + lines;
    default:
      return fmt::format("crashed ({}){}", lower_case(strsignal(crash.signal)), lines);
  }
}

}  // namespace npusim::operators
