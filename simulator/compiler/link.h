// Links a program or a shared library with the simulator in place of the vendor's runtime.
#pragma once

#include "simulator/compiler/toolchain.h"

namespace npusan::compiler {

// What any linker needs after the objects of `npusan cc`.
Words SimulatorLinkFlags();

// `words` are objects, libraries and linker flags. `host_libraries` may be empty.
absl::Status Link(const Words& words, const std::filesystem::path& output,
                  const std::filesystem::path& host_libraries,
                  const std::filesystem::path& scratch);

}  // namespace npusan::compiler
