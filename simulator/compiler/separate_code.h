// Separate compilation (-dc). An object carries its device code as LLVM bitcode, and the link
// makes one image of it all, so that a kernel and what it calls still share one ELF file.
#pragma once

#include "absl/status/statusor.h"
#include "simulator/compiler/toolchain.h"

namespace npusan::compiler {

// Where the host code of such objects expects the image.
constexpr char kLinkedImageSymbol[] = "__npusan_image_linked_by_npusan_cc";

// Returns an object that carries the manifest and the bitcode in ObjectOf each device pass.
absl::StatusOr<std::filesystem::path> PackDeviceCode(const Manifest& manifest,
                                                     const std::filesystem::path& folder);

// Returns an object with the image of the device code in the objects and archives, or nothing if
// they have none.
absl::StatusOr<Words> LinkDeviceCode(const std::vector<std::filesystem::path>& inputs,
                                     const std::filesystem::path& folder);

}  // namespace npusan::compiler
