// The checker behind --check-nan.
#pragma once

#include <memory>

#include "analyzer/checker.h"

namespace npusan {

// Null unless `trace` was recorded with --check-nan. It needs all launches, in their order.
std::unique_ptr<Checker> MakeNancheck(Findings& findings, const Trace& trace);

}  // namespace npusan
