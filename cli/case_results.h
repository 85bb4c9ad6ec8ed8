// What a run from a case knows beyond its trace.
#pragma once

#include <string>

#include "analyzer/report/results.h"
#include "simulator/cases/operator_run.h"

namespace npusan::cli {

// Saves the outputs, adds those that are wrong or unwritten, and quotes the lines of the case.
// Returns the outputs.
std::vector<operators::OperatorRun::Output> AddCaseResults(const operators::OperatorRun& run,
                                                           Results& results);

// Says how many were saved in `folder`, and how many matched.
void TellOfOutputs(const std::vector<operators::OperatorRun::Output>& outputs,
                   const std::string& folder);

}  // namespace npusan::cli
