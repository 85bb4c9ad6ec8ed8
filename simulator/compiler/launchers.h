// The aclrtlaunch_NAME functions, through which plain C++ launches the kernels of a library.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace npusan::compiler {

struct Launcher {
  std::string kernel;
  std::string header;      // The text of aclrtlaunch_NAME.h.
  std::string definition;  // For the end of the kernel's source.
};

// One for each kernel that a preprocessed source defines, unless it is a template. A launcher takes
// the blocks and the stream, then void* for each pointer and a pointer for each struct.
std::vector<Launcher> FindLaunchers(std::string_view preprocessed);

// Leaves a header alone if it has the same text, so that nothing is rebuilt for it.
absl::Status WriteLaunchers(const std::vector<Launcher>& launchers,
                            const std::filesystem::path& header_folder,
                            const std::filesystem::path& definitions);

}  // namespace npusan::compiler
