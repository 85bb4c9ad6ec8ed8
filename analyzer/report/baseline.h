// Tells new findings from those that an earlier report has.
#pragma once

#include "analyzer/report/results.h"

namespace npusan {

void ApplyBaseline(const Results& baseline, Results& results);

}  // namespace npusan
