// Serves rewritten sources to clang under their own names, so that the files on disk stay as they
// are and debug information points at them.
#pragma once

#include <filesystem>
#include <vector>

#include "absl/status/statusor.h"
#include "simulator/compiler/ascendc_headers.h"

namespace npusan::compiler {

struct Overlay {
  std::filesystem::path description;  // For -ivfsoverlay.
  bool has_device_code = false;
  bool names_cube_kernels = false;
  bool names_vector_kernels = false;
  // The first sign of SIMD code, as "FILE uses NAME". Empty if there is none.
  std::string simd_evidence;
};

// Rewrites `source`, the headers that it reaches in `include_folders` or beside itself, and those
// of Ascend C that need it.
absl::StatusOr<Overlay> MakeOverlay(const std::filesystem::path& source,
                                    const std::vector<std::filesystem::path>& include_folders,
                                    const std::vector<std::filesystem::path>& forced_includes,
                                    const AscendcHeaders& ascendc,
                                    const std::filesystem::path& scratch);

}  // namespace npusan::compiler
