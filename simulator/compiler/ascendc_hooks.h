// Adds the calls of npusan/tensor_hooks.h to Ascend C's buffers, tensors and queues, in the copies
// of its headers that clang is shown. Every line keeps its number.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "absl/status/statusor.h"

namespace npusan::compiler {

// The new text of each header under `root` that has hooks. Some alone would give wrong findings, so
// it is an error if this release of Ascend C lacks the place for any of them.
absl::StatusOr<std::map<std::filesystem::path, std::string>> AddHooks(
    const std::filesystem::path& root);

}  // namespace npusan::compiler
