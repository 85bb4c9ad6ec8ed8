// Nearly all of the folder is links: to npusan's own files, then to the installation's, and last
// to stand-ins for what is still missing.
#include "simulator/toolkit/toolkit.h"

#include <sys/utsname.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/isa/chip.h"
#include "simulator/chip/chip_choice.h"
#include "simulator/compiler/ascendc_headers.h"
#include "simulator/compiler/link.h"
#include "simulator/compiler/tiling_structs.h"
#include "simulator/compiler/vendor_libraries.h"

namespace npusan::toolkit {
namespace {

namespace fs = std::filesystem;
using compiler::RuntimeFolder;

constexpr char kMark[] = ".npusan-toolkit";
// What an installation shows both at its top and in the folder of the host's architecture.
constexpr const char* kLinkedAtTop[] = {"asc", "bin", "devlib", "include", "lib64", "pkg_inc"};

std::string ArchitectureFolder() {
  utsname system{};
  uname(&system);
  return std::string(system.machine) + "-linux";
}

std::string ShellQuoted(const fs::path& path) {
  return "'" + absl::StrReplaceAll(path.string(), {{"'", R"('\'')"}}) + "'";
}

bool IsThere(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

// Does nothing if the name is taken.
void AddLink(const fs::path& name, const fs::path& target) {
  fs::create_directories(name.parent_path());
  if (!IsThere(name)) fs::create_symlink(target, name);
}

// Links each file of `from` that `to` lacks. Nothing is ever written through a link.
void Merge(const fs::path& from, const fs::path& to) {
  if (!fs::is_directory(from)) return;
  if (fs::is_symlink(to)) {
    const fs::path earlier = fs::read_symlink(to);
    fs::remove(to);
    Merge(earlier, to);
  }
  fs::create_directories(to);
  for (const fs::directory_entry& entry : fs::directory_iterator(from)) {
    const fs::path name = to / entry.path().filename();
    entry.is_directory() && fs::is_directory(name) ? Merge(entry, name) : AddLink(name, entry);
  }
}

absl::Status AddFile(const fs::path& file, std::string_view text) {
  fs::create_directories(file.parent_path());
  return IsThere(file) ? absl::OkStatus() : WriteFile(file, text);
}

class Maker {
 public:
  // `ascendc` holds Ascend C's include/, or is empty.
  Maker(fs::path folder, fs::path ascendc, std::string_view chip)
      : folder_(std::move(folder)), ascendc_(std::move(ascendc)), chip_(chip) {
    if (ascendc_.filename() == "asc") installation_ = ascendc_.parent_path();
  }

  absl::Status Make() const {
    NPUSAN_RETURN_IF_ERROR(
        AddFile(folder_ / kMark, "npusan toolkit made this folder, and may make it again.\n"));
    for (const fs::path& name : {host_, folder_ / "tools", folder_ / "set_env.sh"}) {
      fs::remove_all(name);
    }
    fs::create_directories(host_ / "devlib");
    if (!ascendc_.empty()) AddLink(host_ / "asc", ascendc_);
    NPUSAN_RETURN_IF_ERROR(AddCompiler());
    NPUSAN_RETURN_IF_ERROR(AddHeaders());
    NPUSAN_RETURN_IF_ERROR(AddLibraries());
    NPUSAN_RETURN_IF_ERROR(AddCMakeFiles());
    for (const char* name : kLinkedAtTop) {
      if (fs::is_symlink(folder_ / name)) fs::remove(folder_ / name);
      if (fs::exists(host_ / name)) AddLink(folder_ / name, host_.filename() / name);
    }
    AddLink(folder_ / "compiler", host_.filename());
    AddLink(folder_ / "tools/tikcpp", "../compiler/tikcpp");
    AddLink(folder_ / "tools/ccec_compiler", "../compiler/ccec_compiler");
    AddLink(folder_ / "tools/bisheng_compiler", "ccec_compiler");
    AddLink(host_ / "bin/setenv.bash", "../../set_env.sh");
    return AddFile(folder_ / "set_env.sh", Environment());
  }

  std::string Summary() const {
    const Chip chip = *FindChip(chip_);
    const fs::path tiling = installation_ / "lib64/libtiling_api";
    const bool has_tiling = !installation_.empty() && (fs::exists(tiling.string() + ".a") ||
                                                       fs::exists(tiling.string() + ".so"));
    return absl::StrCat(
        "chip:      ", chip_, ", with ", chip.cube_cores, " cube and ", chip.vector_cores,
        " vector cores\nAscend C:  ",
        ascendc_.empty() ? "missing, so kernels may use only builtins. Give --ascendc a CANN "
                           "installation or a checkout of asc-devkit"
                         : ascendc_.string(),
        "\ntiling:    ",
        has_tiling ? tiling.parent_path().string()
                   : "only the platform queries. For Matmul's tiling and the like, give --ascendc "
                     "an installation of the CANN toolkit, which needs no NPU",
        has_tiling ? "" : "\nCANN is at https://www.hiascend.com/cann/download",
        ascendc_.empty() ? ", and asc-devkit at https://gitcode.com/cann/asc-devkit" : "",
        "\nTo use it: source ", ShellQuoted(folder_ / "set_env.sh"), "\n");
  }

 private:
  absl::Status AddCompiler() const {
    const fs::path tools = host_ / "ccec_compiler/bin", npusan = InstallRoot() / "bin/npusan";
    NPUSAN_RETURN_IF_ERROR(AddFile(
        tools / "bisheng", absl::StrCat("#!/bin/sh\nASCEND_HOME_PATH=", ShellQuoted(folder_),
                                        " exec ", ShellQuoted(npusan), " cc \"$@\"\n")));
    fs::permissions(tools / "bisheng",
                    fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                    fs::perm_options::add);
    AddLink(tools / "ccec", "bisheng");
    for (const char* name : {"ld.lld", "llvm-ar", "llvm-objcopy", "llvm-objdump", "llvm-strip"}) {
      AddLink(tools / name, compiler::LlvmTool(name));
    }
    AddLink(host_ / "bin/bisheng", "../ccec_compiler/bin/bisheng");
    AddLink(host_ / "bin/ccec", "bisheng");
    AddLink(host_ / "bin/npusan", npusan);
    return absl::OkStatus();
  }

  absl::Status AddHeaders() const {
    const fs::path own = RuntimeFolder() / "include", include = host_ / "include";
    for (const char* name : {"acl", "runtime", "mstx", "ms_tools_ext.h", "npusan_watch.h"}) {
      AddLink(include / name, own / name);
    }
    // The real ones compute in libnnopbase, which needs inner functions of the real runtime.
    Merge(own / "stand_ins/opdev", include / "aclnn/opdev");
    if (!installation_.empty()) {
      Merge(installation_ / "include", include);
      for (const char* name : {"pkg_inc", "ascendc", "data", "tikcpp/tikcfw"}) {
        if (fs::exists(installation_ / name)) AddLink(host_ / name, installation_ / name);
      }
      const fs::path version = installation_.parent_path() / "compiler/version.info";
      if (fs::exists(version)) AddLink(host_ / "version.info", version);
    }
    const fs::path advanced_api = ascendc_ / "include/adv_api";
    if (!ascendc_.empty() && !IsThere(include / "tiling")) {
      Merge(advanced_api, include / "tiling");
      Merge(ascendc_ / "include/utils/tiling", include / "tiling");
    }
    if (!ascendc_.empty() && !IsThere(include / "kernel_tiling")) {
      NPUSAN_RETURN_IF_ERROR(AddFile(include / "kernel_tiling/kernel_tiling.h",
                                     compiler::TilingStructs(advanced_api)));
    }
    // A stand-in would clash with a real header of the same folder, or with one in pkg_inc.
    for (const fs::directory_entry& entry : fs::directory_iterator(own / "stand_ins")) {
      const fs::path name = entry.path().filename();
      const fs::path real = host_ / "pkg_inc" / name;
      AddLink(include / name, fs::exists(real) ? real : entry.path());
    }
    return absl::OkStatus();
  }

  absl::Status AddLibraries() const {
    const auto file = [&](std::string_view name, const char* ending) {
      return host_ / "lib64" / ("lib" + std::string(name) + ending);
    };
    for (const char* name : {"ascendcl", "profapi", "npusan_aicore"}) {
      AddLink(file(name, ".so"), RuntimeFolder() / file(name, ".so").filename());
    }
    for (const std::string_view name : compiler::kReplacedLibraries) {
      AddLink(file(name, ".so"), "libascendcl.so");
    }
    AddLink(file(compiler::kLaunchLibrary, ".a"), RuntimeFolder() / "libnpusan_launch.a");
    if (!installation_.empty() && fs::is_directory(installation_ / "lib64")) {
      for (const fs::directory_entry& entry : fs::directory_iterator(installation_ / "lib64")) {
        if (!entry.is_directory()) AddLink(host_ / "lib64" / entry.path().filename(), entry);
      }
    }
    if (!IsThere(file("tiling_api", ".a"))) {
      AddLink(file("tiling_api", ".so"), compiler::StandInFolder() / "libtiling_api.so");
    }
    std::vector<std::string_view> support;
    std::ranges::copy(compiler::kTilingSupport, std::back_inserter(support));
    std::ranges::copy(compiler::kOtherSupport, std::back_inserter(support));
    for (const std::string_view name : support) {
      constexpr char kEmptyArchive[] = "!<arch>\n";
      if (IsThere(file(name, ".so"))) continue;
      NPUSAN_RETURN_IF_ERROR(AddFile(file(name, ".a"), kEmptyArchive));
    }
    return absl::OkStatus();
  }

  // Scripts search for these with find -type f, so they cannot be links.
  absl::Status AddCMakeFiles() const {
    const auto including = [&](const char* name) {
      return absl::StrCat("set(NPUSAN_TOOLKIT [==[", folder_.string(), "]==])\ninclude([==[",
                          (InstallRoot() / "lib/cmake/ASC" / name).string(), "]==])\n");
    };
    const fs::path helpers = host_ / "tikcpp/ascendc_kernel_cmake";
    for (const fs::path& folder : {helpers, host_ / "lib64/cmake"}) {
      NPUSAN_RETURN_IF_ERROR(AddFile(folder / "ASCConfig.cmake", including("ASCConfig.cmake")));
    }
    return AddFile(helpers / "ascendc.cmake", including("ascendc.cmake"));
  }

  std::string Environment() const {
    std::string text = "# Source this file to build for npusan's simulator, and to run on it.\n";
    for (const char* name : {"ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME", "ASCEND_INSTALL_PATH"}) {
      absl::StrAppend(&text, "export ", name, "=", ShellQuoted(folder_), "\n");
    }
    absl::StrAppend(&text, "export ", simulator::kChipVariable, "=", chip_, "\n");
    for (const auto& [name, below] : {std::pair{"PATH", "bin"},
                                      {"LD_LIBRARY_PATH", "lib64"},
                                      {"CMAKE_PREFIX_PATH", "lib64/cmake"}}) {
      absl::StrAppend(&text, "export ", name, "=\"$ASCEND_HOME_PATH/", below, "${", name, ":+:$",
                      name, "}\"\n");
    }
    return text;
  }

  fs::path folder_;
  fs::path host_ = folder_ / ArchitectureFolder();
  fs::path ascendc_;
  fs::path installation_;  // Its folder of the host's architecture. Empty for a checkout.
  std::string chip_;
};

absl::Status CheckFolder(const fs::path& folder, const fs::path& ascendc) {
  if (folder.string().find(':') != std::string::npos) {
    return absl::InvalidArgumentError(folder.string() + " has a colon, which PATH cannot hold");
  }
  if (fs::exists(folder) &&
      (!fs::is_directory(folder) || (!fs::is_empty(folder) && !fs::exists(folder / kMark)))) {
    return absl::InvalidArgumentError(
        folder.string() + " is neither an empty folder nor one that npusan toolkit made");
  }
  for (const char* remade : {"tools", "compiler"}) {
    if (ascendc.string().starts_with((fs::weakly_canonical(folder / remade) / "").string())) {
      return absl::InvalidArgumentError("move " + ascendc.string() + " out of the toolkit's files");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> MakeToolkit(const Request& request) {
  const char* chosen = std::getenv(simulator::kChipVariable);
  const std::string name = !request.chip.empty()                  ? request.chip
                           : chosen != nullptr && *chosen != '\0' ? chosen
                                                                  : simulator::kModels[0];
  const std::string_view chip = simulator::ModelNamed(name);
  if (chip.empty()) {
    return absl::InvalidArgumentError("the simulator lacks " + simulator::UnknownModel(name));
  }
  absl::StatusOr<fs::path> ascendc = fs::path();
  if (!request.ascendc.empty()) {
    ascendc = compiler::FindAscendc(request.ascendc);
  } else if (const char* home = std::getenv("ASCEND_HOME_PATH"); home != nullptr && *home != '\0') {
    ascendc = compiler::FindAscendc(home).value_or(fs::path());
  }
  if (!ascendc.ok()) return ascendc.status();
  fs::path folder = fs::weakly_canonical(fs::absolute(request.folder));
  if (!folder.has_filename()) folder = folder.parent_path();
  NPUSAN_RETURN_IF_ERROR(CheckFolder(folder, *ascendc));
  const Maker maker(folder, *ascendc, chip);
  NPUSAN_RETURN_IF_ERROR(maker.Make());
  return maker.Summary();
}

}  // namespace npusan::toolkit
