// `npusan cc`: builds Ascend C sources for the simulator with stock clang.
#pragma once

#include "absl/status/status.h"
#include "simulator/compiler/options.h"

namespace npusan::compiler {

// kAborted means that a tool failed and has printed why.
absl::Status Build(const Options& options);

}  // namespace npusan::compiler
