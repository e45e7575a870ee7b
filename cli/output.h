#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <string_view>

#include "base/files.h"
#include "cli/command.h"
#include "report/json.h"

namespace npusim::cli {

// An option that names a file to write, such as --report. Open it before the long work, so that a bad path is found
// at once; the file appears only when it is written or committed.
class OutputOption {
 public:
  void declare(Options& options, std::string name, std::string value_name, std::string help);

  bool given() const { return !path_.empty(); }
  const std::string& path() const { return path_; }
  void open();                            // does nothing unless given
  void write(std::string_view contents);  // the same; commits
  std::ostream& stream() { return file_->stream(); }
  void commit();
  void commit(const std::function<void(std::ostream&)>& write);  // as OutputFile's

 private:
  void spare_inputs() const;

  std::string name_;
  std::string path_;
  std::optional<OutputFile> file_;
};

// --json, and the text for people that `--json -` keeps off standard output.
class ResultOutput {
 public:
  void declare(Options& options);

  bool wants_json() const { return json_.given(); }
  void open();
  void print(std::string_view text) const;
  // Neither does anything unless wanted.
  void write(const Json& json);
  void write(const std::function<void(const TextSink&)>& produce);

 private:
  bool json_on_standard_output() const { return json_.path() == "-"; }

  OutputOption json_;
  std::FILE* standard_output_ = stdout;
};

// Throws InputError if another output of this process has the same path. OutputOption::open() calls it.
void claim_output_path(const std::string& option, const std::filesystem::path& path);

// A message on standard error, with a line end.
void print_message(std::string_view text);

}  // namespace npusim::cli
