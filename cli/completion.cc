// `npusan --complete WORD...`, which the scripts in completion/ call.
#include <algorithm>

#include "absl/strings/str_split.h"
#include "cli/commands.h"

namespace npusan::cli {
namespace {

std::vector<std::string> Candidates(const std::vector<Command>& commands,
                                    const std::vector<std::string>& words) {
  std::vector<std::string> candidates;
  if (words.size() == 1) {
    for (const Command& command : commands) candidates.push_back(command.name);
    return candidates;
  }
  const auto command = std::ranges::find(commands, words[0], &Command::name);
  if (command == commands.end()) return {};
  for (const Option& option : command->options) {
    std::vector<std::string> values = option.choices.empty() ? option.suggestions : option.choices;
    for (const std::string& name : std::vector<std::string>(absl::StrSplit(option.names, ','))) {
      if (!name.starts_with('-')) continue;
      if (name == words[words.size() - 2] && !std::holds_alternative<bool*>(option.value)) {
        return values;
      }
      if (words.back().starts_with(name + "=")) {
        for (std::string& value : values) value.insert(0, name + "=");
        return values;
      }
      if (words.back().starts_with('-')) candidates.push_back(name);
    }
  }
  return candidates;
}

}  // namespace

std::string Completions(const std::vector<Command>& commands,
                        const std::vector<std::string>& words) {
  std::string lines;
  if (words.empty()) return lines;
  for (const std::string& candidate : Candidates(commands, words)) {
    if (candidate.starts_with(words.back())) lines += candidate + '\n';
  }
  return lines;
}

}  // namespace npusan::cli
