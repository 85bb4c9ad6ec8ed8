// The command line of `npusan cc`, which follows the vendor's compiler.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace npusan::compiler {

enum class Language {
  kByContents,  // Device code if it shows any sign of that, and else C++.
  kDevice,
  kCpp,
  kC,
  kAssembly,
};

struct Source {
  std::filesystem::path path;
  Language language = Language::kByContents;
};

enum class Goal {
  kLinked,
  kArchive,
  kObjects,
  kImage,   // The kernels of a source or of -dc objects, for aclrtBinaryLoadFromFile.
  kText,    // What `text_flags` make clang write, such as the preprocessed source.
  kAnswer,  // `text_flags` are the whole of a question to clang, such as --version.
  kLinkFlags,
};

struct Options {
  Goal goal = Goal::kLinked;
  std::vector<Source> sources;
  std::filesystem::path output;
  bool auto_sync = true;
  bool simt = false;                  // For dav-3510, of which the simulator has the SIMT unit.
  bool separate_device_code = false;  // -dc: device functions may be called across files.
  bool debug_types = false;
  // The cores in a block of a kernel that does not say. Both are zero to infer them.
  uint32_t default_cubes = 0;
  uint32_t default_vectors = 0;
  std::filesystem::path ascendc;    // Empty if no Ascend C headers were named.
  std::filesystem::path launchers;  // The folder for aclrtlaunch_*.h. Empty to make no launchers.
  std::vector<std::filesystem::path> include_folders;
  std::vector<std::filesystem::path> forced_includes;
  std::vector<std::string> compile_flags;
  std::vector<std::string> host_flags;
  std::vector<std::string> device_flags;
  std::vector<std::string> text_flags;
  std::vector<std::string> dependency_flags;  // -MD and its kin, but for -MF.
  std::filesystem::path dependency_file;
  std::vector<std::string> link_words;  // Objects, libraries and flags, in their order.
};

absl::StatusOr<Options> ParseOptions(const std::vector<std::string>& words);

}  // namespace npusan::compiler
