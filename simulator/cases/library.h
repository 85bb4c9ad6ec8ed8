// Where an operator's files lie: in its own folder, in its library and in the CANN installation.
#pragma once

#include <filesystem>
#include <string>

#include "simulator/compiler/words.h"

namespace npusan::operators {

// The nearest folder op_kernel that holds `kernel`, or an empty path.
std::filesystem::path KernelFolder(const std::filesystem::path& kernel);

// The top of the library that holds an operator's folder, or that folder if it stands alone.
std::filesystem::path LibraryRoot(const std::filesystem::path& project);
// The folder `name`, at the top of a library or in one of its groups. Empty if there is none.
std::filesystem::path FindInLibrary(const std::filesystem::path& root, const std::string& name);

// The installation's folder with include/ and lib64/, as the flags of `npusan cc` or the
// environment name it. Empty if they name none, or only a checkout of Ascend C.
std::filesystem::path InstallationOf(const compiler::Words& flags);

}  // namespace npusan::operators
