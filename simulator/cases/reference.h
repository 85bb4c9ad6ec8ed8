// A script of the user's that computes a case's expected outputs from its inputs.
#pragma once

#include <filesystem>

#include "simulator/cases/case_memory.h"

namespace npusan::operators {

// Runs the case's "reference" on `folder`, which it makes. What the script saves becomes the
// expected contents of the outputs.
void ApplyReference(const Field& root, CaseMemory& memory, const std::filesystem::path& folder);

}  // namespace npusan::operators
