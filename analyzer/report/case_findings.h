// What running an operator from a case adds to the results of its trace.
#pragma once

#include <functional>
#include <string>

#include "analyzer/report/results.h"

namespace npusan {

struct WrongOutput {
  std::string kernel;
  std::string name;
  std::string difference;  // One sentence.
  uint32_t line = 0;       // In the case.
  uint32_t column = 0;
};

void AddWrongOutput(const WrongOutput& output, const std::string& case_file, Results& results);

// The column of a frame in the case tells which tensor its call is about. Empty if none.
using TensorAt = std::function<std::string(uint32_t column)>;

// A program may copy padding to the host, but a case copies only what it declares as an output. So
// the warning of partly unwritten bytes becomes an error. Call it before QuoteCase.
void RequireWrittenOutputs(const TensorAt& tensor_at, Results& results);

// A trace can make a report quote only sources. The user named this file, so it is quoted too.
void QuoteCase(const std::string& case_file, const TensorAt& tensor_at, Results& results);

// npusan has guessed `what` of the run, such as "the shapes". The errors that invalid inputs could
// cause become warnings, and the run is no pass.
void DoubtFindings(const std::string& what, Results& results);

}  // namespace npusan
