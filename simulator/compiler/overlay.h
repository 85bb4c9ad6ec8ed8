// Serves rewritten sources to clang under their own names, so that the files on disk stay as they
// are and debug information points at them.
#pragma once

#include <filesystem>
#include <vector>

#include "absl/status/statusor.h"

namespace npusan::compiler {

struct Overlay {
  std::filesystem::path description;  // For -ivfsoverlay.
  bool has_device_code = false;
};

// Rewrites `source` and the headers that it reaches in `include_folders` or beside itself.
absl::StatusOr<Overlay> MakeOverlay(const std::filesystem::path& source,
                                    const std::vector<std::filesystem::path>& include_folders,
                                    const std::filesystem::path& scratch);

}  // namespace npusan::compiler
