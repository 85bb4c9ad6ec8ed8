// Plants one fault at a time in a trace, and asks the analyzer and the naive model about each.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/trace/trace.h"

namespace npusan::testing {

struct MutantCounts {
  uint64_t mutants = 0;
  uint64_t faulty = 0;  // By the naive model.
  uint64_t missed = 0;  // Faulty, and not reported.
  uint64_t false_alarms = 0;
  uint64_t differing = 0;  // Reported, but with other kinds or pairs of sites.
};

struct MutationResult {
  std::map<std::string, MutantCounts> by_mutation;
  std::vector<std::string> disagreements;
};

// Tries up to `most` mutants of each kind, spread over the trace. Returns false if the trace is
// beyond the naive model, or is not clean to begin with.
bool Mutate(const Trace& trace, size_t most, MutationResult& result);

}  // namespace npusan::testing
