// Turns the report of one replay into results that no longer need its trace.
#pragma once

#include <filesystem>
#include <vector>

#include "analyzer/report/results.h"

namespace npusan {

class LaneBook;

// With `drawings`, findings also get their lanes and the lines around their own.
Results Detach(const Report& report, const std::vector<std::filesystem::path>& source_roots,
               const LaneBook* drawings = nullptr);

}  // namespace npusan
