// An operator's definition for a case that has its own tiling. Such a case runs with no CANN
// installation, without which op_host does not compile, so that is only preprocessed.
#pragma once

#include <filesystem>

#include "simulator/cases/definition.h"

namespace npusan::operators {

// Has no attributes, and is empty unless `kernel` lies in a folder op_kernel.
Definition ReadHostSide(const std::filesystem::path& kernel, const std::filesystem::path& scratch);

}  // namespace npusan::operators
