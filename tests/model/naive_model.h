// A deliberately slow second opinion on a trace. It shares the instruction table with the
// analyzer and nothing else: memory is single bytes, and order is the closure of a graph.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "analyzer/report/report.h"

namespace npusan::testing {

// A kind, with "(w)" for a warning, and the places of its sites in ascending order.
using Fault = std::tuple<std::string, uint32_t, uint32_t>;
using Faults = std::set<Fault>;

// Takes the host's calls as happening one after another. Gives nothing for a trace that is too
// large for it, or that uses graphs, notifies, pools, mapped or imported memory, hset_flag,
// mstx annotations, polls of other tasks or of reused flags, or that clears the unit flags.
std::optional<Faults> NaiveFaults(const Trace& trace);

// The findings of the kinds that the model knows, in its form.
Faults FaultsOf(const Report& report);

// Drops what the two sides may rightly differ on. What a race, a deadlock or an overrun leaves
// undefined is not determined, and flags that are in use at a deadlock mean nothing.
Faults Comparable(Faults faults);

}  // namespace npusan::testing
