// `npusan doctor`: says what this machine has, tries it, and says what to do about each failure.
#pragma once

#include "recorder/collector/record.h"

namespace npusan::doctor {

struct Arguments {
  std::string runtime;
  recorder::RecordOptions recording;
  std::vector<std::string> command;
};

// Prints what it finds, and returns the exit status.
absl::StatusOr<int> Run(const Arguments& arguments);

}  // namespace npusan::doctor
