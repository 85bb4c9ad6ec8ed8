// Makes the user's Ascend C headers usable, from a CANN installation or a source checkout.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace npusan::compiler {

struct AscendcHeaders {
  std::vector<std::string> flags;
  std::vector<std::string> library_roots;
};

// Writes into `scratch` what an installation has and a checkout lacks.
absl::StatusOr<AscendcHeaders> PrepareAscendc(const std::filesystem::path& folder,
                                              const std::filesystem::path& scratch);

}  // namespace npusan::compiler
