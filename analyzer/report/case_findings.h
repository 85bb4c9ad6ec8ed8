// What running an operator from a case adds to the results of its trace.
#pragma once

#include <string>

#include "analyzer/report/results.h"

namespace npusan {

struct WrongOutput {
  std::string kernel;
  std::string name;
  std::string difference;  // One sentence.
  uint32_t line = 0;       // In the case.
};

void AddWrongOutput(const WrongOutput& output, const std::string& case_file, Results& results);

// A trace can make a report quote only sources. The user named this file, so it is quoted too.
void QuoteCase(const std::string& case_file, Results& results);

}  // namespace npusan
