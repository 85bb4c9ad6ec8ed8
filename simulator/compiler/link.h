// Links a program or a shared library with the simulator in place of the vendor's runtime.
#pragma once

#include "simulator/compiler/toolchain.h"

namespace npusan::compiler {

// What any linker needs after the objects of `npusan cc`.
Words SimulatorLinkFlags();

// Holds the stand-in for the tiling library, and the runtime under the name that it is opened by.
std::filesystem::path StandInFolder();

// Makes a static library of the objects among `words`.
absl::Status Archive(const Words& words, const std::filesystem::path& output,
                     const std::filesystem::path& scratch);

// Makes an image of the device code that the objects among `words` got from -dc.
absl::Status LinkImage(const Words& words, const std::filesystem::path& output,
                       const std::filesystem::path& scratch);

// `words` are objects, libraries and linker flags. `host_libraries` may be empty.
absl::Status Link(const Words& words, const std::filesystem::path& output,
                  const std::filesystem::path& host_libraries,
                  const std::filesystem::path& scratch);

}  // namespace npusan::compiler
