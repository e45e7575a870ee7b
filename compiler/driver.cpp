#include "compiler/driver.h"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <regex>

#include "base/files.h"
#include "compiler/compile_errors.h"
#include "compiler/rewrite.h"
#include "compiler/sdk.h"

namespace npusim::compiler {
namespace fs = std::filesystem;
namespace {

constexpr Bytes largest_dependency_list = 64 * mebibyte;
// If npusim's file has been replaced since it started, this is the new one's too.
std::string own_path() {
  constexpr std::string_view replaced = " (deleted)";
  const std::string path = fs::read_symlink("/proc/self/exe");
  return path.ends_with(replaced) ? path.substr(0, path.size() - replaced.size()) : path;
}

constexpr auto executable = fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec;

bool says(const CompileError& error, std::string_view words) {
  return std::string_view(error.what()).find(words) != std::string_view::npos;
}

// One source, on its way to an object for the host that carries the device's code.
class Compilation {
 public:
  Compilation(const Invocation& invocation, const Invocation::Input& input)
      : invocation_(invocation),
        source_{.file = fs::canonical(input.word),
                .preprocessor_options = invocation.preprocessor_options + invocation.host_options,
                .prelude = invocation.macros,
                .generation = invocation.device.kernels.generation},
        is_ascend_c_(input.language == Invocation::Language::AscendC || source_.file.extension() == ".asc" ||
                     source_.file.extension() == ".cce") {}

  std::string object() {
    try {
      preprocess();
      std::string unit;
      if (is_ascend_c_) {
        const DeviceOptions& options = invocation_.device;
        unit = cached(build_key(options.words(), {device_[0], device_[1], options.kernels.key()}), "unit", [&] {
                 return compile_unit(device_, options);
               }).bytes;
      }
      try {
        return host_object(unit);
      } catch (const CompileError&) {
        if (!is_ascend_c_) throw;
        // Device code may use what it declares only for each kind of core.
        host_ = without_device_bodies(host_);
        return host_object(unit);
      }
    } catch (const CompileError& error) {
      throw InputError(fmt::format("{} does not compile{}", source_.file.filename().string(),
                                   explain_errors(error.what(), Setting::Program)));
    }
  }

  // As rules of a makefile.
  const std::string& dependencies() const { return dependencies_; }

 private:
  void preprocess() {
    try {
      return preprocess_as_found();
    } catch (const CompileError& error) {
      if (!says(error, "aclrtlaunch_") || !add_launch_headers()) throw;
    }
    preprocess_as_found();
  }

  // The vendor's build generates aclrtlaunch_<kernel>.h for each kernel. Ours depend on nothing but the name.
  bool add_launch_headers() {
    const Side side = is_ascend_c_ ? Side::Host : Side::PlainHost;
    const std::string wanted = Clang(preprocessing(source_, side) + Words{"-M", "-MG", "-DNPUSIM_ASCEND_C"}).finish();
    const fs::path folder = cache_entry("launchers-" + sdk_digest());
    const std::regex header(R"(aclrtlaunch_(\w+)\.h)");
    const std::sregex_iterator first(wanted.begin(), wanted.end(), header);
    for (auto match = first; match != std::sregex_iterator(); ++match) {
      write_file(folder / match->str(),
                 fmt::format("#pragma once\n#include <npusim/launcher.h>\nNPUSIM_DECLARE_KERNEL({})\n", match->str(1)));
    }
    source_.preprocessor_options = source_.preprocessor_options + Words{"-idirafter", folder};
    return first != std::sregex_iterator();
  }

  // Kernels are kept in .cpp files too.
  void preprocess_as_found() {
    if (!is_ascend_c_) {
      try {
        source_.standard = invocation_.standard;
        host_ = preprocess({Side::PlainHost}).front();
        if (!looks_like_ascend_c(host_)) return;
      } catch (const CompileError& error) {
        if (!says(error, "this source is Ascend C")) throw;
      }
      is_ascend_c_ = true;
    }
    source_.standard = invocation_.device.standard;
    const Words texts = preprocess({Side::Cube, Side::Vector, Side::Host});
    device_ = {as_standard_cpp(texts[0], Side::Cube), as_standard_cpp(texts[1], Side::Vector)};
    host_ = as_standard_cpp(texts[2], Side::Host);
  }

  Words preprocess(const std::vector<Side>& sides) {
    const Scratch scratch;
    const std::string& target =
        invocation_.dependency_target.empty() ? invocation_.output : invocation_.dependency_target;
    std::list<Clang> runs;
    for (const Side side : sides) {
      const fs::path list = scratch / std::to_string(runs.size());
      runs.emplace_back(preprocessing(source_, side) +
                        Words{"-MMD", "-MP", "-MF", list, "-MT", target.empty() ? "a" : target});
    }
    Words texts;
    dependencies_.clear();
    for (Clang& run : runs) {
      texts.push_back(run.finish());
      dependencies_ += read_file(scratch / std::to_string(texts.size() - 1), largest_dependency_list);
    }
    return texts;
  }

  std::string host_object(const std::string& unit) const {
    // Lines are kept always, so that a bad call or a crash can be named.
    const Words options =
        compiling(source_.standard) + invocation_.host_options +
        Words{"-c", "-fno-optimize-sibling-calls", invocation_.device.has_debug_info ? "-g" : "-gline-tables-only"};
    const std::string simulator = own_path();
    const std::string config(unit.empty() ? "" : architecture_of(source_.generation).default_config);
    const auto compile = [&] {
      const Scratch scratch;
      write_file(scratch / "unit", unit);
      return Clang(options +
                       with_pass({"unit=" + (scratch / "unit").string(), "simulator=" + simulator, "config=" + config}),
                   host_)
          .finish();
    };
    return cached(build_key(options, {host_, unit, simulator}), "host.o", compile).bytes;
  }

  const Invocation& invocation_;
  Source source_;
  bool is_ascend_c_;
  DeviceTexts device_;
  std::string host_;
  std::string dependencies_;
};

void refuse_to_replace_input(const Invocation& invocation, const fs::path& output) {
  for (const Invocation::Input& input : invocation.inputs) {
    if (std::error_code absent; fs::equivalent(input.word, output, absent)) {
      throw InputError(fmt::format("-o would replace {}, which this command reads", input.word));
    }
  }
}

// One for each source.
Words compile_sources(const Invocation& invocation) {
  Words objects;
  std::string dependencies;
  for (const Invocation::Input& input : invocation.inputs) {
    if (!input.is_source) continue;
    Compilation compilation(invocation, input);
    objects.push_back(compilation.object());
    dependencies += compilation.dependencies();
  }
  if (!invocation.dependency_file.empty() && !objects.empty()) write_file(invocation.dependency_file, dependencies);
  return objects;
}

std::string link(const Invocation& invocation, const Words& objects) {
  const Scratch scratch;
  Words words = invocation.host_options;
  for (auto object = objects.begin(); const Invocation::Input& input : invocation.inputs) {
    const fs::path own = scratch / fmt::format("{}-{}.o", words.size(), fs::path(input.word).stem().string());
    if (input.is_source) write_file(own, *object++);
    words.push_back(input.is_source ? own.string() : input.word);
  }
  try {
    // The library has handlers that outlive a dlclose.
    return Clang(words + Words{sdk_folder() / host_library_file, "-Wl,-z,nodelete"}).finish();
  } catch (const CompileError& error) {
    throw InputError("the program does not link" + explain_errors(error.what(), Setting::Program));
  }
}

}  // namespace

void build(const Invocation& invocation) {
  std::vector<fs::path> outputs;
  for (const Invocation::Input& input : invocation.inputs) {
    if (input.is_source) outputs.push_back(fs::path(input.word).filename().replace_extension(".o"));
  }
  if (invocation.compiles_only ? outputs.empty() : invocation.inputs.empty()) {
    throw InputError("no source is given; see `npusim cc --help`");
  }
  if (invocation.compiles_only && !invocation.output.empty() && outputs.size() > 1) {
    throw InputError(fmt::format("-c with -o takes one source, not {}", outputs.size()));
  }
  if (!invocation.output.empty() || !invocation.compiles_only) {
    outputs = {invocation.output.empty() ? "a.out" : invocation.output};
  }
  for (const fs::path& output : outputs) refuse_to_replace_input(invocation, output);

  const Words objects = compile_sources(invocation);
  const Words files = invocation.compiles_only ? objects : Words{link(invocation, objects)};
  for (std::size_t i = 0; i < outputs.size(); ++i) write_file(outputs[i], files[i]);
  if (!invocation.compiles_only && fs::is_regular_file(outputs.front())) {
    fs::permissions(outputs.front(), executable, fs::perm_options::add);
  }
}

fs::path cached_program(const Invocation& invocation) {
  const Words objects = compile_sources(invocation);
  fs::path program = cached(build_key({"program"}, {objects.begin(), objects.end()}), "program", [&] {
                       return link(invocation, objects);
                     }).path;
  fs::permissions(program, executable, fs::perm_options::add);
  return program;
}

}  // namespace npusim::compiler
