// Checks a trace with all that it says of operators: Analyze, the watch checker, and for each
// finding its operators, ranges and steps.
#pragma once

#include "analyzer/analyze.h"

namespace npusan {

class Operators;

// `operators` are those of the trace, if the caller has them.
Report Examine(const std::shared_ptr<const Trace>& trace, std::string name,
               CheckOptions options = {}, const Operators* operators = nullptr);

}  // namespace npusan
