#include "simulator/cases/build_settings.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "common/system/files.h"
#include "simulator/cases/refusal.h"
#include "simulator/compiler/options.h"
#include "simulator/compiler/source_files.h"

namespace npusan::operators {
namespace {

namespace fs = std::filesystem;
using compiler::Words;

constexpr const char* kComputeUnit = "ascend910b";

struct CmakeCommand {
  std::string name;
  Words words;

  // The words after `keyword`, up to the next keyword.
  Words After(const std::string& keyword) const {
    const auto is_keyword = [](const std::string& word) {
      return compiler::IsOneOf(word, {"COMPUTE_UNITS", "COMPUTE_UNIT", "AUTO_SYNC", "OPTIONS",
                                      "OP_NAME", "KERNEL_SRC", "SIMPLIFIED_KEY", "IMPL_MODE"});
    };
    const auto first = std::ranges::find(words, keyword);
    if (first == words.end()) return {};
    return {first + 1, std::find_if(first + 1, words.end(), is_keyword)};
  }
};

// The files call functions of the library's build, so CMake itself cannot run them alone.
std::vector<CmakeCommand> ReadCommands(const fs::path& file) {
  std::string code;
  const std::string text = compiler::WithLineFeeds(ReadFile(file).value_or(""));
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '#') at = text.find(text.compare(at, 3, "#[[") == 0 ? "]]" : "\n", at);
    if (at == std::string::npos) break;
    code += text[at];
  }
  std::vector<CmakeCommand> commands;
  for (const absl::string_view call : absl::StrSplit(code, ')')) {
    const size_t open = call.find('(');
    if (open == absl::string_view::npos) continue;
    const auto split = [](absl::string_view part) -> Words {
      return absl::StrSplit(part, absl::ByAnyChar(" \t\n\";]"), absl::SkipEmpty());
    };
    if (const Words before = split(call.substr(0, open)); !before.empty()) {
      commands.push_back({absl::AsciiStrToLower(before.back()), split(call.substr(open + 1))});
    }
  }
  return commands;
}

// Whether a command is meant for this operator on this chip. A variable may name either.
bool Applies(const CmakeCommand& command, const std::string& type) {
  const auto admits = [](const Words& names, const std::string& own) {
    return names.empty() || own.empty() || std::ranges::any_of(names, [&](const std::string& name) {
             return name == "ALL" || absl::StrContains(name, "${") ||
                    absl::EqualsIgnoreCase(name, own);
           });
  };
  Words types = command.After("OP_NAME");
  if (command.name == "add_ops_compile_options" && types.empty() && !command.words.empty()) {
    types = {command.words[0]};
  }
  const Words units = command.After("COMPUTE_UNITS"), unit = command.After("COMPUTE_UNIT");
  const auto is_a2_model = [](const std::string& name) {
    return absl::StartsWithIgnoreCase(name, kComputeUnit);
  };
  return admits(types, type) && admits(units, kComputeUnit) &&
         (admits(unit, kComputeUnit) || std::ranges::any_of(unit, is_a2_model));
}

void TakeOptions(const Words& options, bool with_macros, BuildSettings& settings) {
  for (const std::string& option : options) {
    if (absl::StrContains(option, "${")) continue;
    if (option.starts_with("--cce-auto-sync")) {
      settings.auto_sync.insert(
          Must(compiler::ParseOptions({option, "--print-link-flags"})).auto_sync);
    } else if (with_macros && option.starts_with("-D")) {
      settings.macros.push_back(option);
    }
  }
}

void ReadCmakeFile(const fs::path& file, const std::string& type, BuildSettings& settings) {
  int conditions = 0;
  for (const CmakeCommand& command : ReadCommands(file)) {
    conditions += command.name == "if" ? 1 : command.name == "endif" ? -1 : 0;
    if (!Applies(command, type)) continue;
    // A macro under a condition may be meant for a debug build or for another chip.
    const bool is_for_kernels =
        compiler::IsOneOf(command.name, {"add_kernel_sources", "add_ops_compile_options"});
    TakeOptions(command.words, is_for_kernels && conditions == 0, settings);
    if (command.name != "add_kernel_sources") continue;
    // The vendor's function knows only this one value.
    for (const std::string& value : command.After("AUTO_SYNC")) {
      if (absl::EqualsIgnoreCase(value, "false")) settings.auto_sync.insert(false);
    }
  }
}

// The vendor's operator libraries keep the settings of all their operators in one file.
void ReadLibraryFile(const fs::path& file, const std::string& type, BuildSettings& settings) {
  using Json = nlohmann::json;
  try {
    for (const Json& entry : Json::parse(Must(ReadFile(file)))) {
      const Words units = entry.value("compute_units", Words());
      if (entry.value("name", "") != type || std::ranges::count(units, kComputeUnit) == 0) continue;
      Json on = entry.value("auto_sync", Json());
      if (on.is_object()) on = on.value(kComputeUnit, Json());
      if (on.is_boolean() && settings.auto_sync.empty()) settings.auto_sync.insert(on.get<bool>());
      const Json options = entry.value("compile_options", Json::object());
      TakeOptions(options.value(kComputeUnit, Words()), true, settings);
    }
  } catch (const Json::exception& error) {
    throw Refusal("cannot read the operator's settings in " + file.string() + ": " + error.what());
  }
}

}  // namespace

fs::path KernelFolder(const fs::path& kernel) {
  fs::path folder = fs::absolute(kernel).lexically_normal().parent_path();
  while (folder.has_relative_path() && folder.filename() != "op_kernel")
    folder = folder.parent_path();
  return folder.has_relative_path() ? folder : fs::path();
}

BuildSettings ReadBuildSettings(const fs::path& kernel, const std::string& type) {
  BuildSettings settings;
  const fs::path project = KernelFolder(kernel).parent_path();
  if (project.empty()) return settings;
  for (const char* folder : {".", "op_kernel", "op_host"}) {
    ReadCmakeFile(project / folder / "CMakeLists.txt", type, settings);
  }
  for (fs::path root = project; root.has_relative_path(); root = root.parent_path()) {
    const fs::path file = root / "scripts/kernel/binary_config/ascendc_config.json";
    if (std::error_code absent; !fs::is_regular_file(file, absent)) continue;
    ReadLibraryFile(file, type, settings);
    break;
  }
  return settings;
}

}  // namespace npusan::operators
