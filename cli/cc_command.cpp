#include "cli/command.h"
#include "compiler/driver.h"

namespace npusim::cli {
namespace {

class CcCommand : public Command {
 public:
  std::string summary() const override { return "Compile an Ascend C program, as the vendor's compiler would"; }

  void declare(Options& options) override {
    options.own_words(
        words_,
        "Usage: npusim cc SOURCE... [-o PROGRAM] [OPTIONS]\n\n"
        "Sources are .asc, .cce and .cpp files; objects and libraries go to the linker.\n\n"
        "  --npu-arch=NAME          dav-2201 for Atlas A2 (the default), or dav-3510 for Ascend 950\n"
        "  -c, -shared              Write objects, or a shared library\n"
        "  -D, -U, -I, -include     As any compiler takes them; also -isystem, -iquote, -MD, -MF and -MT\n"
        "  -l, -L, -Wl,             For the linker. The toolkit's libraries need not be named\n"
        "  -g                       Debug information for variables too; lines are always kept\n"
        "  -O, -f, -m, -std         For the host's code. They change no simulated time\n"
        "  -x asc|c++               The language of the sources that follow\n"
        "  --cce-auto-sync=off      Leave out the barriers and flags that the chip's compiler adds\n"
        "  -dc, -W, other --cce-*   Accepted, to no effect\n");
  }

  ExitStatus run() override {
    compiler::build(compiler::parse_arguments(words_));
    return ExitStatus::Success;
  }

 private:
  std::vector<std::string> words_;
};

}  // namespace

std::unique_ptr<Command> make_cc_command() { return std::make_unique<CcCommand>(); }

}  // namespace npusim::cli
