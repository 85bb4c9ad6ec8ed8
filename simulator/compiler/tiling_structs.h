// The kernel's view of the tiling records that Ascend C declares with macros for the host.
#pragma once

#include <filesystem>
#include <string>

namespace npusan::compiler {

// The text of kernel_tiling.h, given Ascend C's include/adv_api. An installation has that header,
// and the text then includes it.
std::string TilingStructs(const std::filesystem::path& advanced_api);

}  // namespace npusan::compiler
