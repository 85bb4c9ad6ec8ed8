// Checks a trace, and adds what it says of operators: for each finding its operators, ranges and
// steps, and what the profiler saw that the hooks did not.
#pragma once

#include "analyzer/driver/analyze.h"

namespace npusan {

Report Examine(const std::shared_ptr<const Trace>& trace, std::string name,
               CheckOptions options = {});

}  // namespace npusan
