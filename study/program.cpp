#include "study/program.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "compiler/driver.h"
#include "compiler/tokens.h"
#include "host/server.h"
#include "kernels/common/planning.h"
#include "study/digest.h"
#include "tiling/knobs.h"

namespace npusim {
namespace {

namespace fs = std::filesystem;

constexpr double host_seconds = 600;
constexpr Bytes largest_program = 4 * gibibyte;
constexpr std::string_view blocks_suffix = ".blocks";

const std::string* value_in(const Assignments& assignments, const std::string& key) {
  const auto found = std::ranges::find(assignments, key, &Assignments::value_type::first);
  return found != assignments.end() ? &found->second : nullptr;
}

// What a study's programs print would be mixed with its results, and with each other's.
class NoStandardStreams {
 public:
  NoStandardStreams() {
    std::fflush(nullptr);
    const int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int stream = 0; int& kept : kept_) {
      kept = fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
      dup2(nowhere, stream++);
    }
    close(nowhere);
  }
  NoStandardStreams(const NoStandardStreams&) = delete;
  NoStandardStreams& operator=(const NoStandardStreams&) = delete;
  ~NoStandardStreams() {
    for (int stream = 0; const int kept : kept_) {
      dup2(kept, stream++);
      close(kept);
    }
  }

 private:
  std::array<int, 3> kept_{};
};

class Nobody : public Observer {
 public:
  bool wants_every_step() const override { return false; }
};

// Copies from tensors of one name follow each other.
void keep_copy(Runtime& runtime, const Address& address, Bytes size, RunResult& copies) {
  const std::string name(runtime.memory().name(address.tensor));
  std::string& bytes = copies.outputs[name];
  std::vector<bool>& missing = copies.never_stored[name];
  if (const std::vector<bool> more = runtime.never_stored(address, size); !more.empty()) {
    missing.resize(bytes.size());
    missing.insert(missing.end(), more.begin(), more.end());
  }
  bytes.append(reinterpret_cast<const char*>(runtime.memory().bytes(address.tensor).data()) + address.offset, size);
  if (!missing.empty()) missing.resize(bytes.size());
}

// Without template arguments, which a tiling's text could not hold.
std::string blocks_key_of(const std::string& kernel) {
  return kernel.substr(0, kernel.find('<')).append(blocks_suffix);
}

std::string shell_word(const std::string& word) {
  const auto is_plain = [](char letter) {
    return compiler::is_word_letter(letter) || std::string_view("+-./:=,").find(letter) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string text = "'";
  for (const char letter : word) text += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return text + "'";
}

}  // namespace

std::string executable_of(const std::string& program, const std::vector<std::string>& defines, const Machine& machine) {
  std::error_code absent;
  const bool is_file = fs::is_regular_file(program, absent);
  if (is_file) protect_input(program);
  if (compiler::is_source_name(program)) {
    compiler::Words words = {"-O2", fmt::format("--npu-arch={}", machine.architecture().name), program};
    for (const std::string& define : defines) words.push_back("-D" + define);
    return compiler::cached_program(compiler::parse_arguments(words));
  }
  if (!defines.empty()) throw InputError("--define needs a source; give -D to `npusim cc` instead");
  return is_file ? fs::absolute(program).string() : program;
}

Program::Program(ProgramCall call, const Assignments& named)
    : call_(std::move(call)), info_{.name = fs::path(call_.program).filename(), .tiling_keys = {blocks_key()}} {
  info_.summary = digest_of(read_file(call_.program, largest_program)) + joined(call_.arguments, "\n");
  info_.dtypes = {DType::Uint8, DType::Fp16, DType::Bf16, DType::Fp32};
  std::set<std::string, std::less<>> words;
  if (compiler::is_source_name(call_.program)) scan_ = cases::scan_sources({call_.program}, {});
  for (const fs::path& file : scan_.files) {
    std::string text = read_file(file, largest_program);
    std::ranges::replace(text, '#', ' ');  // so that directives have tokens too
    for (const std::string_view token : compiler::tokenize(text)) words.emplace(token);
  }
  const auto stands_in_arguments = [&](const std::string& name) {
    return std::ranges::any_of(call_.arguments,
                               [&](const std::string& word) { return word.find('{' + name + '}') != word.npos; });
  };
  for (const auto& [name, value] : call_.defines) add_key(name, value, stands_in_arguments(name));
  for (const auto& [name, value] : named) {
    if (name.ends_with(blocks_suffix)) {
      info_.tiling_keys.push_back(blocks_key());
      info_.tiling_keys.back().name = name;
    } else if (value_in(call_.defines, name) != nullptr) {
      continue;
    } else if (stands_in_arguments(name) ||
               (words.contains(name) && !names_blocks(name) && value_in(scan_.open_macros, name) == nullptr)) {
      add_key(name, call_.defines.emplace_back(name, value).second, stands_in_arguments(name));
    } else if (scan_.files.empty() && !names_blocks(name)) {
      throw InputError(
          fmt::format("an executable has no macros; give its source, or write {{{}}} in its arguments", name));
    }
  }
  for (const auto& [name, value] : scan_.open_macros) {
    if (value_in(call_.defines, name) == nullptr) add_key(name, value, false);
  }
  info_.summary += assignments_text(call_.defines);
}

void Program::add_key(const std::string& name, const std::string& value, bool is_placeholder) {
  if (!is_placeholder && scan_.fixed_macros.contains(name)) {
    throw InputError(fmt::format(
        "{0} defines {1} itself, so no other value reaches it; put that #define under #ifndef {1}", info_.name, name));
  }
  (is_placeholder ? placeholders_ : macros_).emplace_back(name, value);
  std::erase_if(info_.tiling_keys, [&](const KeySpec& key) { return key.name == name; });
  info_.tiling_keys.push_back(
      {.name = name, .type = KeySpec::Type::Text, .default_value = is_placeholder ? value : ""});
}

std::vector<KeySpec> Program::tiling_keys_for(const Problem& /*problem*/) const {
  std::vector<KeySpec> keys = info_.tiling_keys;
  for (const TilingAxis& axis : block_axes_.value_or(TilingSpace())) {
    if (std::ranges::count(keys, axis.key, &KeySpec::name) == 0) keys.emplace_back(blocks_key()).name = axis.key;
  }
  return keys;
}

// A macro that has the source's own value is left to the source.
std::vector<std::string> Program::defines(const Settings& tiling) const {
  const Assignments given = tiling.assignments();
  std::vector<std::string> texts;
  for (const auto& [name, usual] : macros_) {
    const std::string& value = value_in(given, name) != nullptr ? *value_in(given, name) : usual;
    if (value != usual || value_in(call_.defines, name) != nullptr) texts.push_back(fmt::format("{}={}", name, value));
  }
  return texts;
}

const std::string& Program::executable(const Machine& machine, const Settings& tiling) const {
  std::string& path = executables_[{machine.generation, defines(tiling)}];
  if (path.empty()) path = executable_of(call_.program, defines(tiling), machine);
  return path;
}

std::vector<std::string> Program::arguments(const Settings& tiling) const {
  std::vector<std::string> words = call_.arguments;
  for (const auto& [name, value] : tiling.assignments()) {
    if (value_in(placeholders_, name) == nullptr) continue;
    for (std::string& word : words) {
      for (std::size_t at = 0; (at = word.find('{' + name + '}', at)) != word.npos; at += value.size())
        word.replace(at, name.size() + 2, value);
    }
  }
  return words;
}

Plan Program::plan(const Problem& problem, Settings tiling) const {
  executable(problem.machine, tiling);
  return {.tiling = std::move(tiling), .needs_data = true};
}

TilingSpace Program::tiling_space(const Problem& problem) const {
  if (!block_axes_) {
    const Settings usual = Settings::resolve(info_.tiling_keys, {}, "tiling key");
    const RunResult result = execute(problem.machine, usual, {.l2 = L2State::Warm});
    block_axes_.emplace();
    for (const LaunchLog::Group& group : result.launches.groups()) {
      const LaunchResult& launch = group.result;
      if (launch.blocks < 1 || std::ranges::count(*block_axes_, blocks_key_of(launch.name), &TilingAxis::key) > 0)
        continue;
      const bool has_cube = launch.statistics.cores_used(CoreKind::Cube) > 0;
      block_axes_->push_back(block_counts(blocks_key_of(launch.name), launch.blocks,
                                          has_cube ? problem.machine.cube_cores : problem.machine.vector_cores));
    }
    if (block_axes_->size() == 1) block_axes_->front().key = "blocks";
  }
  TilingSpace space = value_in(placeholders_, "blocks") == nullptr ? *block_axes_ : TilingSpace();
  for (const Assignments& values : {macros_, placeholders_})
    std::ranges::move(knobs_among(values), std::back_inserter(space));
  return space;
}

RunResult Program::execute(const Machine& machine, const Settings& tiling, const RunRequest& request) const {
  std::vector<std::string> command = arguments(tiling);
  command.insert(command.begin(), executable(machine, tiling));
  RunResult result;
  Nobody nobody;
  std::vector<std::string> launched;
  const auto blocks = [&](const CompiledKernel& kernel, std::int64_t asked) {
    const std::string key = blocks_key_of(kernel.facts().name);
    if (std::ranges::count(launched, key) == 0) launched.push_back(key);
    return tiling.integer_or(key,
                             value_in(placeholders_, "blocks") != nullptr ? asked : tiling.integer_or("blocks", asked));
  };
  host::Session session(machine, {.checks = request.check,
                                  .empties_l2 = request.l2 == L2State::Cold,
                                  .observers = request.observers,
                                  .onlooker = &nobody,
                                  .blocks = blocks,
                                  .read_back = [&](Runtime& runtime, const Address& address, Bytes size) {
                                    keep_copy(runtime, address, size, result);
                                  }});
  {
    const NoStandardStreams quiet;
    result.exit_status = host::run_served(command, session, host_seconds);
  }
  static_cast<Record&>(result) = session.runtime().take_record();
  if (!result.passed()) return result;
  if (launched.empty()) throw InputError(fmt::format("{} launches no kernel, so there is nothing to time", info_.name));
  for (const auto& [key, value] : tiling.entries()) {
    if (key.ends_with(blocks_suffix) && std::ranges::count(launched, key) == 0)
      throw InputError(
          fmt::format("{} names no kernel that is launched; {}", in_quotes(key), suggestion(key, launched)));
  }
  return result;
}

RunResult Program::run(const Machine& machine, const RunRequest& request) const {
  const Settings tiling = plan_of(machine, request).tiling;
  RunResult result = execute(machine, tiling, request);
  result.kernel = info_.name;
  result.tiling = tiling;
  result.l2 = request.l2;
  if (request.check) result.check = {.passed = result.passed()};
  for (const auto& [name, bytes] : result.outputs) {
    const DType type = request.dtype && bytes.size() % bytes_of(*request.dtype) == 0 ? *request.dtype : DType::Uint8;
    result.output_types[name] = {type, {std::ssize(bytes) / bytes_of(type)}};
  }
  return result;
}

std::string Program::recipe(const Settings& tiling) const {
  std::string text = "npusim exec " + shell_word(call_.program);
  for (const std::string& define : defines(tiling)) text += " --define " + shell_word(define);
  if (!call_.arguments.empty()) text += " --";
  for (const std::string& word : arguments(tiling)) text += " " + shell_word(word);
  for (const auto& [key, value] : tiling.assignments()) {
    if (!names_blocks(key) || value_in(placeholders_, key) != nullptr) continue;
    text += fmt::format("\n  with its host code changed to launch {} on {} blocks",
                        key == "blocks" ? "each kernel" : key.substr(0, key.rfind('.')), value);
  }
  return text;
}

RunResult run_any(const Machine& machine, const RunRequest& request) {
  const auto* program = dynamic_cast<const Program*>(request.kernel.get());
  return program != nullptr ? program->run(machine, request) : run(machine, request);
}

}  // namespace npusim
