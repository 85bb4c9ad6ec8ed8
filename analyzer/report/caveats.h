// What a reader of a report should know of its trace, though the verdict does not depend on it.
#pragma once

#include <string>
#include <vector>

#include "common/trace/trace.h"

namespace npusan {

// Each as a clause.
std::vector<std::string> CaveatsOf(const Trace& trace);

}  // namespace npusan
