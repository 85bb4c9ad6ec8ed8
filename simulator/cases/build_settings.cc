#include "simulator/cases/build_settings.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/system/files.h"
#include "simulator/cases/library.h"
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
                                      "OP_NAME", "KERNEL_SRC", "SIMPLIFIED_KEY", "IMPL_MODE",
                                      "OPTYPE", "ACLNNTYPE", "TILING_DIR", "DISABLE_IN_OPP"});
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

void TakeHostMacros(const CmakeCommand& command, BuildSettings& settings) {
  for (size_t i = command.name.starts_with("target") ? 1 : 0; i < command.words.size(); ++i) {
    const std::string& word = command.words[i];
    // A value in quotes has been split off.
    if (word.ends_with('=') || word.ends_with('\\')) {
      ++i;
    } else if (!absl::StrContains(word, "$") &&
               !compiler::IsOneOf(word, {"PRIVATE", "PUBLIC", "INTERFACE"})) {
      settings.host_flags.push_back(word.starts_with('-') ? word : "-D" + word);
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
    if (conditions == 0 &&
        compiler::IsOneOf(command.name, {"add_definitions", "add_compile_definitions",
                                         "target_compile_definitions"})) {
      TakeHostMacros(command, settings);
    }
    if (command.name != "add_kernel_sources") continue;
    for (const std::string& source : command.After("KERNEL_SRC")) settings.kernel_source = source;
    // The vendor's function knows only this one value.
    for (const std::string& value : command.After("AUTO_SYNC")) {
      if (absl::EqualsIgnoreCase(value, "false")) settings.auto_sync.insert(false);
    }
  }
}

// Follows the variables that hold folders, to find those that a file's commands name.
class FolderReader {
 public:
  FolderReader(const fs::path& root, const fs::path& folder) : root_(root), folder_(folder) {
    for (const char* name : {"CMAKE_SOURCE_DIR", "PROJECT_SOURCE_DIR", "OPS_MATH_DIR", "OPS_NN_DIR",
                             "OPS_TRANSFORMER_DIR", "OPS_CV_DIR", "OPS_ADV_DIR"}) {
      variables_[std::string("${") + name + "}"] = root;
    }
    variables_["${CMAKE_CURRENT_SOURCE_DIR}"] = variables_["${CMAKE_CURRENT_LIST_DIR}"] = folder;
  }

  void Read(const CmakeCommand& command, BuildSettings& settings) {
    const auto& [name, words] = command;
    if (words.empty()) return;
    const bool is_set = name == "set";
    if (words.size() > 1 &&
        (is_set || (name == "get_filename_component" &&
                    compiler::IsOneOf(words.back(), {"ABSOLUTE", "REALPATH"})))) {
      variables_["${" + words[0] + "}"] = absl::StrReplaceAll(words[1], variables_);
    }
    for (const std::string& word : words) {
      if (compiler::IsOneOf(name, {"add_kernel_sources", "add_ops_compile_options"})) {
        if (word.starts_with("-I")) AddFolder(word.substr(2), settings.kernel_folders);
      } else if (name.ends_with("include_directories") || words[0] == "OP_TILING_INCLUDE") {
        AddFolder(word, settings.host_flags);
      } else if (is_set && words[0].ends_with("_depends")) {
        AddDependency(word, settings);
      }
    }
    for (const std::string& word : command.After("DEPENDENCIES")) AddDependency(word, settings);
  }

 private:
  void AddFolder(const std::string& word, Words& flags) const {
    const fs::path folder = (folder_ / absl::StrReplaceAll(word, variables_)).lexically_normal();
    if (std::error_code absent; fs::is_directory(folder, absent)) {
      flags.push_back("-I" + folder.string());
    }
  }

  void AddDependency(const std::string& name, BuildSettings& settings) const {
    const fs::path folder = FindInLibrary(root_, name);
    if (!folder.empty() && std::ranges::count(settings.dependencies, folder) == 0) {
      settings.dependencies.push_back(folder);
    }
  }

  fs::path root_;
  fs::path folder_;
  std::map<std::string, std::string> variables_;
};

void ReadFolders(const fs::path& root, const fs::path& project, BuildSettings& settings) {
  for (const fs::path& folder : {project, project / "op_kernel", project / "op_host"}) {
    FolderReader reader(root, folder);
    for (const CmakeCommand& command : ReadCommands(folder / "CMakeLists.txt")) {
      reader.Read(command, settings);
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

BuildSettings ReadBuildSettings(const fs::path& kernel, const std::string& type) {
  BuildSettings settings;
  const fs::path project = KernelFolder(kernel).parent_path();
  if (project.empty()) return settings;
  for (const char* folder : {".", "op_kernel", "op_host"}) {
    ReadCmakeFile(project / folder / "CMakeLists.txt", type, settings);
  }
  const fs::path library = LibraryRoot(project);
  ReadFolders(library, project, settings);
  // A library builds its host code as one target, so each part has the others' folders too.
  for (size_t next = 0; next < settings.dependencies.size(); ++next) {
    const Words own = settings.kernel_folders;
    ReadFolders(library, fs::path(settings.dependencies[next]), settings);
    settings.kernel_folders = own;
  }
  FolderReader reader(library, library);
  for (const CmakeCommand& command : ReadCommands(library / "cmake/variables.cmake")) {
    if (command.name == "set" && command.words.size() > 1 &&
        command.words[0] == "OP_TILING_INCLUDE") {
      reader.Read(command, settings);
    }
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
