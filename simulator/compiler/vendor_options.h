// The options that only the vendor's compiler has. One that changes what a kernel does is honoured
// or refused, and so is one that is unknown.
#pragma once

#include "simulator/compiler/options.h"

namespace npusan::compiler {

// Returns false for a word that is not such an option. A value follows "=" in the same word.
absl::StatusOr<bool> TakeVendorOption(const std::string& word, Options& options);

}  // namespace npusan::compiler
