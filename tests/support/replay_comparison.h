// Holds the ways to check one trace against each other.
#pragma once

#include "analyzer/report/report.h"

namespace npusan::testing {

// Expects that the speculative replay on three threads gives the JSON report of the full replay,
// and that the sample plug-in pipecheck finds just the pairs of places that replay finds to race
// within a core. Both runs have the plug-in. Returns the report of the speculative one.
Report CompareReplays(const std::shared_ptr<const Trace>& trace);

}  // namespace npusan::testing
