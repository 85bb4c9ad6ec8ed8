// The CANN installation that the environment names, and the layout of its sanitizer's probes.
#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"

namespace npusan::recorder {

struct Toolkit {
  // The one of ASCEND_HOME_PATH. Whatever it lacks is empty.
  static Toolkit Find();

  // The name of its probes' layout. The error is a clause that says what to do.
  absl::StatusOr<std::string> ProbeLayout() const;

  std::filesystem::path root;
  std::string version;
  std::string sanitizer_version;
};

}  // namespace npusan::recorder
