// What an operator's own build files say about compiling it for Atlas A2.
#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "simulator/compiler/words.h"

namespace npusan::operators {

struct BuildSettings {
  // Has one entry if the files agree, and none if they are silent.
  std::set<bool> auto_sync;
  compiler::Words macros;          // Each as -DNAME or -DNAME=VALUE.
  compiler::Words kernel_folders;  // Each as -IFOLDER.
  std::string kernel_source;       // Below op_kernel. Empty if the files name none.
  compiler::Words host_flags;      // The -D and -I of op_host.
  // The folders of the library that its host code may take functions from.
  std::vector<std::filesystem::path> dependencies;
};

// `type` is the operator's name in its definition, such as AddRmsNorm, or empty if it has none.
// `kernel` need not exist.
BuildSettings ReadBuildSettings(const std::filesystem::path& kernel, const std::string& type);

}  // namespace npusan::operators
