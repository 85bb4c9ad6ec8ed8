// Declares the function that makes each built-in checker.
#pragma once

#include <memory>

#include "analyzer/checker.h"

namespace npusan {

#define NPUSAN_CHECKER(function, ...) std::unique_ptr<Checker> function(Findings&, const Settings&);
#include "analyzer/checkers/checkers.def"
#undef NPUSAN_CHECKER

}  // namespace npusan
