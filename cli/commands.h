// The subcommands of npusan. Each is declared here as data, and main.cc gives them to the parser.
#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/status.h"

namespace npusan::cli {

constexpr int kBadUsage = 2;
constexpr int kIncomplete = 3;

struct Option {
  std::string names;  // Such as "-o,--output", or a bare name for a positional argument.
  std::variant<bool*, uint64_t*, std::string*, std::vector<std::string>*> value;
  std::string help;
  bool required = false;
  std::vector<std::string> choices;
  std::vector<std::string> suggestions;  // For completion, where other values are allowed too.
};

struct Command {
  std::string name;
  std::string help;
  std::vector<Option> options;
  // If set, takes the first word that is not one of the options and all after it, untouched.
  std::vector<std::string>* rest = nullptr;
  std::function<int()> run;
  // If set and true of the rest's first word, more options may follow that word.
  std::function<bool(const std::string& first)> options_may_follow;
  // If set, runs when the command line is refused. Each option that is valid has its value.
  std::function<void()> on_refusal;
};

Command CcCommand();
Command ToolkitCommand();
Command RecordCommand();
Command RunCommand();
Command CheckCommand();
Command MergeCommand();
Command InfoCommand();
Command DumpCommand();
Command MemoryCommand();
Command DiffCommand();
Command ExportCommand();
Command CaseCommand();
Command SweepCommand();
Command DoctorCommand();

// Those that this build has, in the order of --help.
std::vector<Command> AllCommands();

// What the last of `words` could become, one to a line.
std::string Completions(const std::vector<Command>& commands,
                        const std::vector<std::string>& words);

absl::Status Print(std::string_view text);
// Prints the cause on one line, and returns the exit status for it.
int Fail(const absl::Status& status);

}  // namespace npusan::cli
