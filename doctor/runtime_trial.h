// The program that `npusan doctor` records. It uses a runtime as PyTorch does, through dlopen and
// dlsym, and does so in a process of its own, because a broken installation may crash it.
#pragma once

#include <cstdint>
#include <string>

namespace npusan::doctor {

constexpr uint64_t kTrialBytes = 100;

// Writes lines to the file `notes`, each a key, a space and a value: arrangement, chip, and then
// either done, or one of unloadable, deviceless and failed with its cause.
void TryRuntime(const std::string& library, const std::string& notes);

}  // namespace npusan::doctor
