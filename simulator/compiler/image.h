// Builds the ELF image that holds kernels with all the code that they call.
#pragma once

#include <functional>

#include "absl/status/statusor.h"
#include "simulator/compiler/toolchain.h"

namespace npusan::compiler {

struct ImagePlan {
  // The command that compiles the device code for one kind of core.
  std::function<Words(Pass)> compiler;
  Pass first = Pass::kVector;  // Lists the kernels, which tells whether the other is needed.
  bool start_both = false;     // The other is likely to be needed.
  bool is_source = true;       // The code has yet to be preprocessed.
  Manifest manifest;           // Without kernels.
  std::string symbol;
  std::filesystem::path folder;
};

// Returns an object that embeds the image at the plan's symbol.
absl::StatusOr<std::filesystem::path> BuildImage(const ImagePlan& plan);

// The Matmul library must be told at compile time if a cube core serves only one vector core.
absl::StatusOr<Words> MatmulRatioFlags(const std::vector<plugin::KernelFacts>& kernels);

}  // namespace npusan::compiler
