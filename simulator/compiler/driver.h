// `npusan cc`: builds Ascend C sources for the simulator with stock clang.
#pragma once

#include "absl/status/status.h"
#include "simulator/compiler/options.h"

namespace npusan::compiler {

// kAborted means that a tool failed and has printed why.
absl::Status Build(const Options& options);

// These take one device source. They write its text as a core's compiler sees it, and the image of
// its kernels without any host code.
absl::Status Preprocess(const Options& options);
absl::Status BuildKernels(const Options& options);

}  // namespace npusan::compiler
