// `npusan sweep`: checks an operator over many shapes. It throws an exception whose message names
// what is wrong if it cannot start.
#pragma once

#include "simulator/sweep/shape_runner.h"

namespace npusan::sweep {

struct SweepOptions {
  operators::Request request;    // Its source is the operator's folder or its kernel's file.
  std::string case_file;         // Empty to guess.
  std::string reference;         // Overrules the case's, unless empty.
  std::filesystem::path folder;  // For the cases that it saves.
  ChoiceOptions choice;
  uint64_t seconds = 0;  // Or 0 for no limit.
  uint64_t most_elements = 1 << 20;
  std::function<void(const std::string& line)> on_progress;  // One thread at a time calls it.
};

// As the results of one trace that has the operator's name.
Results Sweep(const SweepOptions& options, const Check& check);

}  // namespace npusan::sweep
