#include "simulator/compiler/options.h"

#include <cstdlib>
#include <iomanip>
#include <optional>
#include <sstream>
#include <string_view>

#include "common/system/files.h"
#include "simulator/compiler/ascendc_headers.h"
#include "simulator/compiler/source_files.h"
#include "simulator/compiler/vendor_options.h"

namespace npusan::compiler {
namespace {

// Build tools put the words of a long command in a file, and give its name after "@".
absl::StatusOr<Words> WithResponseFiles(const Words& words) {
  Words all;
  for (const std::string& word : words) {
    if (!word.starts_with('@')) {
      all.push_back(word);
      continue;
    }
    const auto text = ReadFile(word.substr(1));
    if (!text.ok()) return text.status();
    std::istringstream in(*text);
    for (std::string part; in >> std::quoted(part, (in >> std::ws).peek() == '\'' ? '\'' : '"');) {
      all.push_back(part);
    }
  }
  return all;
}

// Gives options that take a value in two words their one-word form.
absl::StatusOr<Words> JoinValues(const Words& words) {
  Words joined;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    std::string start;
    if (IsOneOf(word, {"--ascendc", "--launchers", "--npu-arch", "--npu-soc", "--kernel-type",
                       "--sysroot", "--param", "-mllvm", "-Xclang"})) {
      start = word + "=";
    } else if (IsOneOf(word, {"-o", "-I", "-D", "-U", "-l", "-L", "-x", "-isystem", "-iquote",
                              "-idirafter", "-include", "-imacros", "-MF", "-MT", "-MQ"})) {
      start = word;
    } else if (IsOneOf(word, {"-Xlinker", "-z", "-u", "-T", "-rpath"})) {
      start = word == "-Xlinker" ? "-Wl," : "-Wl," + word + ",";
    }
    if (!start.empty() && ++i == words.size()) {
      return absl::InvalidArgumentError(word + " needs a value");
    }
    joined.push_back(start + words[i]);
  }
  return joined;
}

// Reports need the driver's own choice of optimization and linker, and its line tables.
bool IsIgnored(std::string_view word) {
  return StartsWithOneOf(word, {"-O", "-g", "-flto", "-fno-fat-lto", "-fuse-ld="}) ||
         IsOneOf(word, {"-s", "-Wl,-s", "-Wl,--strip-all", "-Wl,-S", "-Wl,--strip-debug"});
}

bool IsForLinker(std::string_view word) {
  return !word.starts_with('-') ||
         IsOneOf(word, {"-shared", "--shared", "-rdynamic", "-pie", "-no-pie"}) ||
         StartsWithOneOf(word, {"-l", "-L", "-Wl,", "-static-"});
}

bool IsForBoth(std::string_view word) {
  return IsOneOf(word, {"-v", "-pthread", "--coverage"}) ||
         StartsWithOneOf(word, {"-fopenmp", "-stdlib=", "--sysroot=", "--gcc-toolchain="});
}

bool IsQuestion(std::string_view word) {
  return IsOneOf(word, {"--version", "-help", "-dumpversion", "-dumpmachine", "-"}) ||
         (StartsWithOneOf(word, {"-print-", "--print-"}) && word != "--print-link-flags");
}

class Parser {
 public:
  Parser() {
    // The variable may name a package that has only the runtime, which is no reason to stop.
    const char* home = std::getenv("ASCEND_HOME_PATH");
    if (home != nullptr && FindAscendc(home).ok()) options_.ascendc = home;
  }

  absl::Status Take(const std::string& word) {
    if (TakeGoal(word) || TakeSetting(word) || TakeSource(word)) return absl::OkStatus();
    if (word.starts_with("-x")) return SetLanguage(word.substr(2));
    const auto is_vendors = TakeVendorOption(word, options_);
    if (!is_vendors.ok()) return is_vendors.status();
    if (*is_vendors || IsIgnored(word)) return absl::OkStatus();
    if (IsForLinker(word) || IsForBoth(word)) options_.link_words.push_back(word);
    if (!IsForLinker(word)) AddCompileFlag(word);
    return absl::OkStatus();
  }

  absl::StatusOr<Options> Finish() {
    if (options_.simt) {
      options_.default_cubes = 0;
      options_.default_vectors = 1;
    }
    Goal& goal = options_.goal;
    // To the vendor's compiler, -dc alone asks for an object.
    if (goal == Goal::kLinked && options_.separate_device_code &&
        HasEnding(options_.output, {".o"})) {
      goal = Goal::kObjects;
    }
    const bool links = goal == Goal::kLinked || goal == Goal::kArchive ||
                       (goal == Goal::kImage && options_.sources.empty());
    if (options_.sources.empty() && goal != Goal::kLinkFlags &&
        (!links || options_.link_words.empty())) {
      return absl::InvalidArgumentError("no input files");
    }
    if (!links && options_.sources.size() > 1 && !options_.output.empty()) {
      return absl::InvalidArgumentError("-c with -o takes one source file");
    }
    for (Source& source : options_.sources) {
      if (source.language == Language::kByContents && has_device_language_) {
        source.language = Language::kDevice;
      }
      if (std::error_code absent;
          std::filesystem::equivalent(source.path, options_.output, absent)) {
        return absl::InvalidArgumentError("the output would overwrite the source " +
                                          source.path.string());
      }
    }
    return options_;
  }

 private:
  bool TakeGoal(const std::string& word) {
    if (word == "-c") {
      if (options_.goal == Goal::kLinked) options_.goal = Goal::kObjects;
    } else if (word == "-lib") {
      options_.goal = Goal::kArchive;
    } else if (word == "--print-link-flags") {
      options_.goal = Goal::kLinkFlags;
    } else if (IsOneOf(word, {"-E", "-M", "-MM", "-fsyntax-only"})) {
      options_.goal = Goal::kText;
      options_.text_flags.push_back(word);
    } else {
      return false;
    }
    return true;
  }

  bool TakeSetting(const std::string& word) {
    const std::string value = word.substr(word.find('=') + 1);
    if (word.starts_with("--ascendc=")) {
      options_.ascendc = value;
    } else if (word.starts_with("--launchers=")) {
      options_.launchers = value;
    } else if (word.starts_with("-o")) {
      options_.output = word.substr(2);
    } else if (word == "-dc") {
      options_.separate_device_code = true;
    } else if (word == "-g") {
      options_.debug_types = true;
    } else if (IsOneOf(word, {"--asc-aicore-lang", "--cce-aicore-lang"})) {
      has_device_language_ = true;
    } else if (word == "-Xhost-start") {
      flags_ = &Options::host_flags;
    } else if (word == "-Xaicore-start") {
      flags_ = &Options::device_flags;
    } else if (word == "-Xhost-end" || word == "-Xaicore-end") {
      flags_ = &Options::compile_flags;
    } else if (word.starts_with("-MF")) {
      options_.dependency_file = word.substr(3);
    } else if (IsOneOf(word, {"-MD", "-MMD", "-MP"}) || StartsWithOneOf(word, {"-MT", "-MQ"})) {
      options_.dependency_flags.push_back(word);
    } else {
      return false;
    }
    return true;
  }

  absl::Status SetLanguage(const std::string& name) {
    language_.reset();
    if (IsOneOf(name, {"asc", "cce"})) {
      language_ = Language::kDevice;
      has_device_language_ = true;
    } else if (name == "c++") {
      language_ = Language::kCpp;
    } else if (name == "c") {
      language_ = Language::kC;
    } else if (name != "none") {
      return absl::InvalidArgumentError("-x takes asc, cce, c++, c or none, not " + name);
    }
    return absl::OkStatus();
  }

  bool TakeSource(const std::string& word) {
    if (word.starts_with('-')) return false;
    Language language = Language::kByContents;
    if (HasEnding(word, {".asc", ".cce"})) {
      language = Language::kDevice;
    } else if (word.ends_with(".c")) {
      language = Language::kC;
    } else if (HasEnding(word, {".s"})) {
      language = Language::kAssembly;
    } else if (!IsSourceFile(word) && !word.ends_with(".C") &&
               (!language_ || HasEnding(word, {".o", ".a", ".so"}))) {
      return false;
    }
    options_.sources.push_back({word, language_.value_or(language)});
    return true;
  }

  void AddCompileFlag(const std::string& word) {
    for (const std::string_view flag : {"-I", "-isystem", "-iquote", "-idirafter"}) {
      if (word.starts_with(flag)) options_.include_folders.emplace_back(word.substr(flag.size()));
    }
    if (word.starts_with("-include")) options_.forced_includes.emplace_back(word.substr(8));
    (options_.*flags_).push_back(word);
  }

  Options options_;
  Words Options::* flags_ = &Options::compile_flags;
  std::optional<Language> language_;  // As the last -x gave it.
  bool has_device_language_ = false;  // Even for the sources before the option.
};

}  // namespace

absl::StatusOr<Options> ParseOptions(const Words& words) {
  if (std::ranges::any_of(words, IsQuestion) || words == Words{"-v"}) {
    return Options{.goal = Goal::kAnswer, .text_flags = words};
  }
  const auto all = WithResponseFiles(words);
  if (!all.ok()) return all.status();
  const auto joined = JoinValues(*all);
  if (!joined.ok()) return joined.status();
  Parser parser;
  for (const std::string& word : *joined) NPUSAN_RETURN_IF_ERROR(parser.Take(word));
  return parser.Finish();
}

}  // namespace npusan::compiler
