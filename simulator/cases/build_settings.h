// What an operator's own build files say about compiling its kernel for Atlas A2.
#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "simulator/compiler/words.h"

namespace npusan::operators {

struct BuildSettings {
  // Has one entry if the files agree, and none if they are silent.
  std::set<bool> auto_sync;
  compiler::Words macros;  // Each as -DNAME or -DNAME=VALUE.
};

// The nearest folder op_kernel that holds `kernel`, or an empty path.
std::filesystem::path KernelFolder(const std::filesystem::path& kernel);

// `type` is the operator's name in its definition, such as AddRmsNorm, or empty if it has none.
BuildSettings ReadBuildSettings(const std::filesystem::path& kernel, const std::string& type);

}  // namespace npusan::operators
