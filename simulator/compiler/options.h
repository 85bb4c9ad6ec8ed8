// The command line of `npusan cc`, which follows a C++ compiler's.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace npusan::compiler {

struct Options {
  std::vector<std::filesystem::path> sources;
  std::filesystem::path output;
  bool compile_only = false;
  bool auto_sync = true;
  bool simt = false;                    // For dav-3510, of which the simulator has the SIMT unit.
  bool separate_device_code = false;    // -dc: device functions may be called across files.
  bool all_are_device_sources = false;  // Whatever their suffixes and contents.
  bool debug_types = false;
  bool print_link_flags = false;
  // The cores in a block of a kernel that does not say. Both are zero to infer them.
  uint32_t default_cubes = 0;
  uint32_t default_vectors = 0;
  std::filesystem::path ascendc;  // Empty if no Ascend C headers were named.
  std::vector<std::filesystem::path> include_folders;
  std::vector<std::filesystem::path> forced_includes;
  std::vector<std::string> compile_flags;
  std::vector<std::string> host_flags;
  std::vector<std::string> device_flags;
  std::vector<std::string> dependency_flags;  // -MD and its kin, but for -MF.
  std::filesystem::path dependency_file;
  std::vector<std::string> link_words;  // Objects, libraries and flags, in their order.
};

absl::StatusOr<Options> ParseOptions(const std::vector<std::string>& words);

}  // namespace npusan::compiler
