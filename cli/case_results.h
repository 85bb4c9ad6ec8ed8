// What `npusan run --case` knows beyond the trace.
#pragma once

#include <string>

#include "analyzer/report/results.h"
#include "simulator/cases/operator_run.h"

namespace npusan::cli {

// Saves the outputs in `folder`, adds those that are wrong, and quotes the lines of the case.
void AddCaseResults(const operators::OperatorRun& run, const std::string& case_file,
                    const std::string& folder, Results& results);

}  // namespace npusan::cli
