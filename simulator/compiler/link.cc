#include "simulator/compiler/link.h"

#include "simulator/compiler/separate_code.h"

namespace npusan::compiler {
namespace {

namespace fs = std::filesystem;

// The vendor's libraries that reach a device or a model of one.
bool IsReplaced(std::string_view flag) {
  return IsOneOf(flag, {"-lacl_rt", "-lascendc_runtime", "-lruntime", "-lruntime_camodel",
                        "-lnpu_drv_camodel", "-lascend_hal"});
}

// Those that projects list because the vendor's other libraries need them. A checkout has none.
bool IsSupport(std::string_view flag) {
  return IsOneOf(flag, {"-lregister", "-lplatform", "-lgraph_base", "-lunified_dlog",
                        "-lascendalog", "-lc_sec", "-lnnopbase", "-lmmpa", "-lerror_manager",
                        "-lprofapi", "-lge_common_base", "-lascend_dump"});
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

absl::Status Link(const Words& words, const fs::path& output, const fs::path& host_libraries,
                  const fs::path& scratch) {
  Words all = Words{"-Wl,-rpath," + RuntimeFolder().string()} + words;
  if (!host_libraries.empty()) {
    all = all + Words{"-L" + host_libraries.string(), "-Wl,-rpath," + host_libraries.string()};
  }
  std::vector<fs::path> folders;
  for (const std::string& word : all) {
    if (word.starts_with("-L")) folders.emplace_back(word.substr(2));
  }
  Words kept;
  std::vector<fs::path> objects;
  for (const std::string& word : all) {
    const fs::path file = word.starts_with("-l") ? FindLibrary(word, folders) : fs::path(word);
    if (IsReplaced(word) || (IsSupport(word) && file.empty())) continue;
    kept.push_back(word);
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
  return RunTool(Linker(output) + kept + *image + SimulatorLinkFlags(), scratch);
}

}  // namespace npusan::compiler
