// `npusan toolkit`: a folder that stands in for a CANN installation.
#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"

namespace npusan::toolkit {

struct Request {
  std::filesystem::path folder;   // New, empty, or an earlier toolkit, which is made again.
  std::filesystem::path ascendc;  // An installation or a checkout. Empty for ASCEND_HOME_PATH's.
  std::string chip;               // Empty for the one that the simulator would be.
};

// Writes nothing outside the folder. Returns what to tell the user about it.
absl::StatusOr<std::string> MakeToolkit(const Request& request);

}  // namespace npusan::toolkit
