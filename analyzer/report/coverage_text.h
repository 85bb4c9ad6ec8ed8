// What a check covered and what it left out, in the words that every format shows.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "analyzer/report/results.h"

namespace npusan {

// "a, b, c and 2 more".
template <typename Value>
std::string Some(const std::vector<Value>& values, size_t most = 3) {
  const size_t shown = std::min(values.size(), most);
  return absl::StrJoin(values.begin(), values.begin() + shown, ", ") +
         (shown == values.size() ? "" : " and " + std::to_string(values.size() - shown) + " more");
}

// The counts, the kernels, the filters, the kinds of bounds, the assumptions and the caveats.
std::vector<std::string> CoverageLines(std::span<const TraceResult> traces);

// Stands beside the verdict, as in "filters left out 1 launch". Empty if they left out nothing.
std::string LeftOutClause(std::span<const TraceResult> traces);

}  // namespace npusan
