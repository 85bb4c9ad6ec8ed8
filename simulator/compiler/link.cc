#include "simulator/compiler/link.h"

#include <span>

#include "absl/strings/match.h"
#include "common/system/files.h"
#include "simulator/compiler/separate_code.h"
#include "simulator/compiler/vendor_libraries.h"

namespace npusan::compiler {
namespace {

namespace fs = std::filesystem;

bool IsAmong(std::string_view flag, std::span<const std::string_view> libraries) {
  return flag.starts_with("-l") && std::ranges::count(libraries, flag.substr(2)) != 0;
}

bool IsReplaced(std::string_view flag) {
  return IsAmong(flag, kReplacedLibraries) || IsAmong(flag, {&kLaunchLibrary, 1});
}

// Only an installation has these.
bool IsSupport(std::string_view flag) {
  return IsAmong(flag, kTilingSupport) || IsAmong(flag, kOtherSupport);
}

// The file that the linker will take for -lNAME, or an empty path if it is in none of `folders`.
fs::path FindLibrary(const std::string& flag, const std::vector<fs::path>& folders) {
  for (const fs::path& folder : folders) {
    for (const char* suffix : {".so", ".a"}) {
      fs::path file = folder / ("lib" + flag.substr(2) + suffix);
      if (fs::exists(file)) return file;
    }
  }
  return {};
}

bool Mentions(const fs::path& binary, const char* symbol) {
  return absl::StrContains(ReadFile(binary).value_or(""), symbol);
}

// The linker cannot tell that two classes of one name differ, and the program would crash.
absl::Status RefuseMixedLayouts(const fs::path& output, const fs::path& tiling) {
  if (!Mentions(output, "npusan_uses_stand_in_classes") ||
      !Mentions(tiling, "_ZN8optiling9TilingDef")) {
    return absl::OkStatus();
  }
  fs::remove(output);
  return absl::FailedPreconditionError(
      tiling.string() +
      " was built with CANN's graph/ and register/ headers, but this program with npusan's "
      "stand-ins for them; give --ascendc the installation that the library is from");
}

}  // namespace

Words SimulatorLinkFlags() {
  const std::string folder = RuntimeFolder();
  // The old kind of run path comes before LD_LIBRARY_PATH, where CANN puts the real libascendcl.
  return {"-L" + folder,
          "-Wl,--disable-new-dtags",
          "-Wl,-rpath," + folder,
          "-lnpusan_launch",
          "-lascendcl",
          "-lprofapi",
          "-lnpusan_aicore",
          "-ldl",
          "-pthread"};
}

fs::path StandInFolder() { return RuntimeFolder() / "stand_ins"; }

absl::Status Archive(const Words& words, const fs::path& output, const fs::path& scratch) {
  const fs::path archive = scratch / "archive.a";
  Words command{LlvmTool("llvm-ar"), "qcs", archive};
  std::ranges::copy_if(words, std::back_inserter(command),
                       [](const std::string& word) { return word.ends_with(".o"); });
  NPUSAN_RETURN_IF_ERROR(RunTool(command, scratch));
  fs::copy_file(archive, output, fs::copy_options::overwrite_existing);
  return absl::OkStatus();
}

absl::Status LinkImage(const Words& words, const fs::path& output, const fs::path& scratch) {
  std::vector<fs::path> objects;
  std::ranges::copy_if(words, std::back_inserter(objects),
                       [](const std::string& word) { return word.ends_with(".o"); });
  const auto image = LinkDeviceCode(objects, scratch);
  if (!image.ok()) return image.status();
  if (image->empty()) return absl::InvalidArgumentError("no object was compiled with -dc");
  fs::copy_file(scratch / "image", output, fs::copy_options::overwrite_existing);
  return absl::OkStatus();
}

absl::Status Link(const Words& words, const fs::path& output, const fs::path& host_libraries,
                  const fs::path& scratch) {
  Words all = Words{"-Wl,-rpath," + RuntimeFolder().string()} + words;
  // The installation's tiling library must win, but must open the simulator's libruntime.so.
  all.push_back("-Wl,-rpath," + StandInFolder().string());
  if (!host_libraries.empty()) {
    all = all + Words{"-L" + host_libraries.string(), "-Wl,-rpath," + host_libraries.string(),
                      "-Wl,--allow-shlib-undefined"};
  }
  all = all + Words{"-L" + StandInFolder().string(), "-ltiling_api"};
  for (const std::string_view name : kTilingSupport) all.push_back("-l" + std::string(name));
  std::vector<fs::path> folders;
  for (const std::string& word : all) {
    if (word.starts_with("-L")) folders.emplace_back(word.substr(2));
  }
  Words kept;
  std::vector<fs::path> objects;
  for (const std::string& word : all) {
    const fs::path file = word.starts_with("-l") ? FindLibrary(word, folders) : fs::path(word);
    if (IsReplaced(word) || (IsSupport(word) && file.empty())) continue;
    // Loading one that nothing calls could fail, for want of the real runtime's inner functions.
    kept = kept + (IsSupport(word) || word == "-ltiling_api"
                       ? Words{"-Wl,--push-state,--as-needed", word, "-Wl,--pop-state"}
                       : Words{word});
    if (!file.string().starts_with('-') && IsOneOf(file.extension().string(), {".o", ".a"})) {
      objects.push_back(file);
    }
  }
  const auto image = LinkDeviceCode(objects, scratch);
  if (!image.ok()) return image.status();
#ifdef NPUSAN_SANITIZE_FLAG
  // The simulator's libraries were built with a sanitizer, whose runtime must be in the program.
  kept.emplace_back(NPUSAN_SANITIZE_FLAG);
#endif
  Job link({Linker(output) + kept + *image + SimulatorLinkFlags()}, scratch / "log");
  absl::Status status = link.Finish(true);
  const fs::path tiling = fs::weakly_canonical(FindLibrary("-ltiling_api", folders));
  if (tiling.parent_path() != StandInFolder()) {
    return status.ok() ? RefuseMixedLayouts(output, tiling) : status;
  }
  if (!status.ok() && absl::StrContains(link.messages(), "undefined symbol")) {
    std::cerr << "npusan: without a CANN installation for --ascendc, the tiling library has only "
                 "the platform queries\n";
  }
  return status;
}

}  // namespace npusan::compiler
