// Parses the command line. Only this file includes the parser, which is slow to compile.
#include <CLI/CLI.hpp>
#include <iostream>

#include "analyzer/text.h"
#include "cli/commands.h"
#include "common/system/files.h"

namespace npusan::cli {
namespace {

void Declare(const Option& option, CLI::App& parser) {
  CLI::Option* declared = std::visit(
      [&]<typename Value>(Value* value) {
        if constexpr (std::is_same_v<Value, bool>) {
          return parser.add_flag(option.names, *value, option.help);
        } else {
          return parser.add_option(option.names, *value, option.help);
        }
      },
      option.value);
  declared->required(option.required);
  if (option.names.starts_with('-')) declared->allow_extra_args(false);
  // The parser would take -1 for the largest number.
  if (std::holds_alternative<uint64_t*>(option.value)) {
    const auto is_count = [](const std::string& word) -> std::string {
      return word.starts_with('-') ? word + " is negative" : "";
    };
    declared->check(is_count);
  }
  if (!option.choices.empty()) declared->check(CLI::IsMember(option.choices));
}

// Where the words for `command` end and the untouched rest begins.
size_t EndOfOptions(const Command& command, const CLI::App& parser,
                    const std::vector<std::string>& words, size_t end) {
  for (; end < words.size() && words[end] != "--" && words[end].starts_with('-'); ++end) {
    const CLI::Option* option = parser.get_option_no_throw(words[end]);
    if (option == nullptr && command.options.empty()) break;
    if (option != nullptr && option->get_expected_min() > 0) ++end;
  }
  return std::min(end, words.size());
}

// Takes the rest out of `words`.
std::vector<std::string> TakeRest(const Command& command, const CLI::App& parser,
                                  std::vector<std::string>& words) {
  size_t end = EndOfOptions(command, parser, words, 1);
  const bool has_dashes = end < words.size() && words[end] == "--";
  if (!has_dashes && end < words.size() && command.options_may_follow &&
      command.options_may_follow(words[end])) {
    const size_t next = EndOfOptions(command, parser, words, end + 1);
    std::rotate(words.begin() + end, words.begin() + end + 1, words.begin() + next);
    end = next - 1;
  }
  std::vector<std::string> rest(words.begin() + end + (has_dashes ? 1 : 0), words.end());
  words.resize(end);
  if (has_dashes || command.options.empty()) return rest;
  // The program may have an option of the same name, so this is no error.
  for (size_t index = 1; index < rest.size() && rest[index] != "--"; ++index) {
    const std::string name = rest[index].substr(0, rest[index].find('='));
    if (!name.starts_with('-') || parser.get_option_no_throw(name) == nullptr) continue;
    std::cerr << Printable(Cat("npusan: ", name, " goes to ", rest[0],
                               ", not to npusan. Put it before ", rest[0],
                               ", or put -- there if it is the program's"))
              << '\n';
  }
  return rest;
}

// The parser stops at the first error, before it has stored the values of other options.
void Refuse(const Command& command, CLI::App& parser) {
  if (!command.on_refusal) return;
  for (CLI::Option* option : parser.get_options()) {
    try {
      if (!option->empty()) option->run_callback();
    } catch (const CLI::ParseError&) {
      continue;
    }
  }
  command.on_refusal();
}

int Main(std::vector<std::string> words) {
  CLI::App app(
      "Records Ascend NPU programs, and checks the traces for memory errors, races,\n"
      "uninitialized reads and broken synchronization.",
      "npusan");
  app.set_version_flag("--version", "npusan " NPUSAN_VERSION);
  app.require_subcommand(1);
  const Command* chosen = nullptr;
  const std::vector<Command> commands = AllCommands();
  if (!words.empty() && words[0] == "--complete") {
    return Print(Completions(commands, {words.begin() + 1, words.end()})).ok() ? 0 : kBadUsage;
  }
  for (const Command& command : commands) {
    CLI::App& parser = *app.add_subcommand(command.name, command.help);
    if (words.empty() || words[0] != command.name) continue;
    chosen = &command;
    for (const Option& option : command.options) Declare(option, parser);
    if (command.rest != nullptr) *command.rest = TakeRest(command, parser, words);
  }
  if (chosen == nullptr && !words.empty() && !words[0].starts_with('-')) {
    return Fail(absl::InvalidArgumentError("there is no command '" + words[0] + "'; see --help"));
  }
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    if (chosen != nullptr) Refuse(*chosen, *app.get_subcommand(chosen->name));
    const bool may_be_the_programs = dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr &&
                                     chosen != nullptr && chosen->options_may_follow;
    return Fail(absl::InvalidArgumentError(
        Cat(error.what(), may_be_the_programs ? "; the program's arguments go after --" : "",
            "; see --help")));
  }
  return chosen->run();
}

}  // namespace

absl::Status Print(std::string_view text) {
  return (std::cout << text).flush() ? absl::OkStatus() : FileError("write", "the output");
}

int Fail(const absl::Status& status) {
  std::cerr << "npusan: " << Printable(std::string(status.message())) << '\n';
  return kBadUsage;
}

}  // namespace npusan::cli

int main(int argc, char** argv) {
  // An exception may also leave a thread or a destructor, where nothing can catch it.
  std::set_terminate([] {
    const char* cause = "internal error";
    try {
      if (std::current_exception() != nullptr) throw;
    } catch (const std::bad_alloc&) {
      cause = "out of memory";
    } catch (const std::system_error& error) {
      const bool lacks_room = error.code() == std::errc::resource_unavailable_try_again;
      cause = lacks_room ? "out of memory or threads; use fewer --jobs" : error.what();
    } catch (const std::exception& error) {
      cause = error.what();
    } catch (...) {
      cause = "a plug-in threw something that is no std::exception";
    }
    std::fprintf(stderr, "npusan: %s\n", cause);
    std::_Exit(npusan::cli::kBadUsage);
  });
  try {
    return npusan::cli::Main({argv + 1, argv + argc});
  } catch (const std::bad_alloc&) {
    return npusan::cli::Fail(absl::ResourceExhaustedError("out of memory"));
  } catch (const std::exception& error) {
    return npusan::cli::Fail(absl::InternalError(error.what()));
  }
}
