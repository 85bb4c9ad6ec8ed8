// Finds where a kernel's own sources call the builtins that the vendor has no probes for. Such a
// call leaves no sign in the kernel's image but its line.
#pragma once

#include <cstdint>
#include <set>
#include <string>

namespace npusan::recorder {

// Each place as its file and line. A macro that holds such a call counts where it is used. A file
// that cannot be read has none.
std::set<std::pair<std::string, uint32_t>> FindUnprobedBuiltins(const std::set<std::string>& files);

}  // namespace npusan::recorder
