#include "simulator/compiler/options.h"

#include <cstdlib>
#include <string_view>

#include "common/system/files.h"
#include "simulator/compiler/ascendc_headers.h"
#include "simulator/compiler/source_files.h"

namespace npusan::compiler {
namespace {

// Gives options that take a value in two words their one-word form.
absl::StatusOr<Words> JoinValues(const Words& words) {
  Words joined;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const bool is_long = IsOneOf(word, {"--ascendc", "--npu-arch", "--kernel-type", "-mllvm"});
    const bool is_short =
        IsOneOf(word, {"-o", "-I", "-D", "-U", "-l", "-L", "-x", "-isystem", "-iquote",
                       "-idirafter", "-include", "-MF", "-MT", "-MQ", "-Xlinker"});
    if (!is_long && !is_short) {
      joined.push_back(word);
    } else if (++i == words.size()) {
      return absl::InvalidArgumentError(word + " needs a value");
    } else {
      joined.push_back((word == "-Xlinker" ? "-Wl," : word) + (is_long ? "=" : "") + words[i]);
    }
  }
  return joined;
}

absl::Status SetKernelType(const std::string& word, std::string_view type, Options& options) {
  struct Choice {
    std::string_view name, vendor_name;
    uint32_t cubes, vectors;
  };
  constexpr Choice kChoices[] = {{"vector", "dav-c220-vec", 0, 1},
                                 {"cube", "dav-c220-cube", 1, 0},
                                 {"mix", "dav-c220", 1, 2},
                                 {"mix-1-1", "mix-1-1", 1, 1}};
  for (const Choice& choice : kChoices) {
    if (type != choice.name && type != choice.vendor_name) continue;
    options.default_cubes = choice.cubes;
    options.default_vectors = choice.vectors;
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      word +
      ": the simulator has the kernel types vector "
      "(dav-c220-vec), cube (dav-c220-cube), mix (dav-c220) and mix-1-1");
}

// Options of the form --name=value. Returns false for other words.
absl::StatusOr<bool> TakeSetting(const std::string& word, Options& options) {
  const std::string value = word.substr(word.find('=') + 1);
  if (word.starts_with("--npu-arch=")) {
    options.simt = value == "dav-3510";
    if (value != "dav-2201" && !options.simt) {
      return absl::InvalidArgumentError(
          "the simulator covers --npu-arch=dav-2201 and the SIMT kernels of dav-3510, not " +
          value);
    }
  } else if (word == "--cce-auto-sync" || word.starts_with("--cce-auto-sync=")) {
    options.auto_sync = !IsOneOf(value, {"off", "false"});
    if (options.auto_sync && !IsOneOf(value, {"on", "true", "--cce-auto-sync"})) {
      return absl::InvalidArgumentError("--cce-auto-sync takes on or off, not " + value);
    }
  } else if (StartsWithOneOf(word, {"--kernel-type=", "--cce-aicore-arch="})) {
    NPUSAN_RETURN_IF_ERROR(SetKernelType(word, value, options));
  } else if (word.starts_with("--ascendc=")) {
    options.ascendc = value;
  } else {
    return false;
  }
  return true;
}

// Reports need the driver's own choice of optimization and line tables. The rest tune the
// vendor's code generator or its tools.
bool IsIgnored(std::string_view word) {
  return StartsWithOneOf(
      word, {"-O", "-g", "-x", "--cce-", "-mllvm=-cce-", "--sanitizer", "--enable-simt"});
}

bool IsForLinker(std::string_view word) {
  return !word.starts_with('-') ||
         IsOneOf(word, {"-shared", "-rdynamic", "-pie", "-no-pie", "-s"}) ||
         StartsWithOneOf(word, {"-l", "-L", "-Wl,", "-static-"});
}

void NoteIncludes(const std::string& word, Options& options) {
  for (const std::string_view flag : {"-I", "-isystem", "-iquote", "-idirafter"}) {
    if (word.starts_with(flag)) options.include_folders.emplace_back(word.substr(flag.size()));
  }
  if (word.starts_with("-include")) options.forced_includes.emplace_back(word.substr(8));
}

}  // namespace

absl::StatusOr<Options> ParseOptions(const Words& words) {
  const auto joined = JoinValues(words);
  if (!joined.ok()) return joined.status();
  Options options;
  // The variable may name a package that has only the runtime, which is no reason to stop.
  const char* home = std::getenv("ASCEND_HOME_PATH");
  if (home != nullptr && FindAscendc(home).ok()) options.ascendc = home;
  Words* flags = &options.compile_flags;
  for (const std::string& word : *joined) {
    const auto is_setting = TakeSetting(word, options);
    if (!is_setting.ok()) return is_setting.status();
    if (*is_setting) continue;
    if (word.starts_with("-o")) {
      options.output = word.substr(2);
    } else if (word == "-c") {
      options.compile_only = true;
    } else if (word == "-dc") {
      options.separate_device_code = true;
    } else if (word == "-g") {
      options.debug_types = true;
    } else if (word == "--print-link-flags") {
      options.print_link_flags = true;
    } else if (IsOneOf(word, {"-xasc", "-xcce", "--asc-aicore-lang", "--cce-aicore-lang"})) {
      options.all_are_device_sources = true;
    } else if (word == "-Xhost-start") {
      flags = &options.host_flags;
    } else if (word == "-Xaicore-start") {
      flags = &options.device_flags;
    } else if (word == "-Xhost-end" || word == "-Xaicore-end") {
      flags = &options.compile_flags;
    } else if (word.starts_with("-MF")) {
      options.dependency_file = word.substr(3);
    } else if (IsOneOf(word, {"-MD", "-MMD", "-MP"}) || StartsWithOneOf(word, {"-MT", "-MQ"})) {
      options.dependency_flags.push_back(word);
    } else if (!word.starts_with('-') && IsSourceFile(word)) {
      options.sources.emplace_back(word);
    } else if (IsForLinker(word)) {
      options.link_words.push_back(word);
    } else if (!IsIgnored(word)) {
      NoteIncludes(word, options);
      flags->push_back(word);
    }
  }
  if (options.simt) {
    options.default_cubes = 0;
    options.default_vectors = 1;
  }
  if (options.sources.empty() && !options.print_link_flags &&
      (options.compile_only || options.link_words.empty())) {
    return absl::InvalidArgumentError("no input files");
  }
  if (options.compile_only && options.sources.size() > 1 && !options.output.empty()) {
    return absl::InvalidArgumentError("-c with -o takes one source file");
  }
  for (const std::filesystem::path& source : options.sources) {
    if (std::error_code absent; std::filesystem::equivalent(source, options.output, absent)) {
      return absl::InvalidArgumentError("the output would overwrite the source " + source.string());
    }
  }
  return options;
}

}  // namespace npusan::compiler
